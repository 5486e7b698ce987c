//! Holds back the arrivals of groups that are searched by trees, and takes them sorted by group and value.
//!
//! Most arrivals have no partner. They stay *asleep* in a sorted list for as long as the sieve can tell so, and only
//! the others are *woken* and put into the trees. A thread takes one *lot* of groups at a time. The number of lots is
//! fixed, so what is found does not depend on the number of cores.

use smallvec::SmallVec;

use super::arrival::{Arrival, Marks, Participant};
use super::boxes::{Boxes, Member};
use super::groups::{GroupKey, Groups};
use super::sieve::{Point, sift};
use crate::cell::{Cell, Tuples};
use crate::crew::Crew;
use crate::matches::Matches;
use crate::plan::join::JoinPlan;
use crate::store::Store;
use crate::thresholds;

const LOTS: usize = 8;
/// Arrivals are held until they are this many, and as many as are listed, which keeps all the sifting linear.
const LEAST_HELD: usize = if thresholds::ARE_TINY { 8 } else { 1 << 18 };
/// A monitor that must answer sooner gives up the lists once it has sifted each arrival this often.
const MOST_SIFTINGS: usize = if thresholds::ARE_TINY { 4 } else { 16 };
/// Fewer arrivals do not pay for starting threads.
const WORTH_THREADS: usize = if thresholds::ARE_TINY { 12 } else { 1 << 13 };
/// A group gives up its list once this many of its members, and half of them, are in its trees.
const MOST_AWAKE: usize = if thresholds::ARE_TINY { 6 } else { 64 };
/// The values of so many points are read from the store before any goes into a tree.
const READ_AT_ONCE: usize = 32;

pub(super) struct Sweep {
    crew: Crew,
    groups: Groups<Origin>,
    queue: Vec<(GroupKey, Queued)>,
    tuples: Tuples,
    lots: [Lot; LOTS],
    /// The arrivals since the last sweep, and those before it.
    held: usize,
    taken: usize,
    /// How many points have been sifted again. It stays at `usize::MAX` once the lists are given up.
    resifted: usize,
}

/// What tells, with the group's step, where in the store a member's values are.
#[derive(Clone, Copy)]
struct Origin {
    rest: u32,
    marks: Marks,
}

#[derive(Clone, Copy)]
struct Queued {
    origin: Origin,
    participant: Participant,
    place: [f64; 2],
}

#[derive(Default)]
struct Lot {
    /// The first `listed` are sorted, and the others have come since.
    points: Vec<Point>,
    listed: usize,
    /// Per group of this lot, whether it has given up its list.
    unlisted: Vec<bool>,
    boxes: Boxes,
    tuples: Tuples,
}

#[derive(Clone, Copy)]
struct Context<'a> {
    groups: &'a Groups<Origin>,
    plan: &'a JoinPlan,
    store: &'a Store,
    keeps_lists: bool,
}

impl Sweep {
    pub fn new(crew: Crew) -> Self {
        let (groups, queue, tuples, lots) = Default::default();
        Self { crew, groups, queue, tuples, lots, held: 0, taken: 0, resifted: 0 }
    }

    #[inline(always)]
    pub fn queue(&mut self, arrival: &Arrival<'_>) {
        let read = |index: usize| arrival.read(&arrival.sources()[index], &mut self.tuples).double();
        let place = arrival.rest.sieve.as_ref().map_or([0.0; 2], |sieve| sieve.place(arrival.side(), read));
        let origin = Origin { rest: arrival.rest.id as u32, marks: arrival.marks };
        self.queue.push((arrival.group.by_field(), Queued { origin, participant: Participant::of(arrival), place }));
    }

    /// Moves the queued arrivals to their lots. Returns whether enough are held for [`Sweep::take`].
    pub fn hold_queued(&mut self) -> bool {
        self.held += self.queue.len();
        self.groups.resolve(
            &mut self.queue,
            |queued| queued.origin,
            |&(_, Queued { participant, place, .. }), group, _| {
                self.lots[group as usize % LOTS].points.push(Point::new(group, participant, place))
            },
        );
        self.held >= LEAST_HELD && self.held >= self.listed()
    }

    fn listed(&self) -> usize {
        self.lots.iter().map(|lot| lot.listed).sum()
    }

    /// Finds the matches of all that is held, on several threads if it is much.
    pub fn take(&mut self, plan: &JoinPlan, store: &Store, matches: &mut Matches) {
        let held = std::mem::take(&mut self.held);
        let listed = self.listed();
        if held == 0 {
            return;
        }
        self.taken += held;
        self.resifted = self.resifted.saturating_add(listed);
        let keeps_lists = self.resifted <= MOST_SIFTINGS * self.taken;
        if !keeps_lists {
            self.resifted = usize::MAX;
        }
        let context = Context { groups: &self.groups, plan, store, keeps_lists };
        if held + listed < WORTH_THREADS {
            for lot in &mut self.lots {
                lot.take(context, matches);
            }
            return;
        }
        let forks = self.crew.map(self.lots.iter_mut().collect(), |lot| {
            let mut fork = matches.fork();
            lot.take(context, &mut fork);
            fork
        });
        for fork in &forks {
            for found in &fork.held {
                matches.report(&found.traces, found.step);
            }
        }
    }

    pub fn group_count(&self) -> usize {
        self.groups.len()
    }

    pub fn bytes(&self) -> usize {
        let bytes = |lot: &Lot| lot.boxes.bytes() + size_of_val(&lot.points[..]) + lot.tuples.bytes();
        self.groups.bytes() + self.lots.iter().map(bytes).sum::<usize>()
    }
}

impl Lot {
    fn take(&mut self, context: Context<'_>, matches: &mut Matches) {
        self.points[self.listed..].sort_unstable_by_key(Point::order);
        // This sort finds the two sorted runs and merges them.
        self.points.sort_by_key(Point::order);
        let woken = self.wake(context);
        self.listed = self.points.len();
        for batch in woken.chunks(READ_AT_ONCE) {
            self.put_in_trees(batch, context, matches);
        }
    }

    /// Returns the points that must go into the trees now.
    fn wake(&mut self, Context { groups, plan, keeps_lists, .. }: Context<'_>) -> Vec<Point> {
        self.unlisted.resize(groups.len().div_ceil(LOTS), false);
        let mut woken = Vec::new();
        let mut found = Vec::new();
        let mut any_unlisted = false;
        for points in self.points.chunk_by_mut(|a, b| a.group() == b.group()) {
            let rest = &plan.rests[groups.get(points[0].group()).1.rest as usize];
            let unlisted = &mut self.unlisted[points[0].group() as usize / LOTS];
            let sieve = rest.sieve.as_ref().filter(|_| keeps_lists && !*unlisted);
            found.clear();
            let is_sifted = sieve.is_some_and(|sieve| sift(sieve, points, &mut found).is_some());
            if is_sifted {
                found.sort_unstable();
                found.dedup();
                let awake = found.len() + points.iter().filter(|point| point.is_awake()).count();
                *unlisted = awake >= MOST_AWAKE.max(points.len() / 2);
            } else {
                *unlisted = true;
            }
            if *unlisted {
                woken.extend(points.iter().filter(|point| !point.is_awake()));
                any_unlisted = true;
            } else {
                for &place in &found {
                    points[place as usize].wake();
                }
                woken.extend(found.iter().map(|&place| points[place as usize]));
            }
        }
        if any_unlisted {
            self.points.retain(|point| !self.unlisted[point.group() as usize / LOTS]);
            self.points.shrink_to(LEAST_HELD.max(2 * self.points.len()));
        }
        woken
    }

    fn put_in_trees(
        &mut self,
        points: &[Point],
        Context { groups, plan, store, .. }: Context<'_>,
        matches: &mut Matches,
    ) {
        let arrival = |point: &Point| {
            let &(group, Origin { rest, marks }) = groups.get(point.group());
            let trace = point.participant.trace();
            let rest = &plan.rests[rest as usize];
            let row = store.row(trace, group.step);
            Arrival { group, rest, trace, sides: point.participant.sides(), marks, store, row }
        };
        let arrivals: SmallVec<[Arrival<'_>; READ_AT_ONCE]> = points.iter().map(arrival).collect();
        let values: SmallVec<[SmallVec<[Cell; 4]>; READ_AT_ONCE]> =
            arrivals.iter().map(|arrival| arrival.values(&mut self.tuples)).collect();
        for ((point, arrival), values) in points.iter().zip(&arrivals).zip(&values) {
            let place_in_lot = point.group() as usize / LOTS;
            let Arrival { rest, trace, sides, group, .. } = *arrival;
            let member = Member { place_in_lot, rest, trace, sides, step: group.step, values };
            self.boxes.arrive(&member, &store.values, matches);
        }
    }
}
