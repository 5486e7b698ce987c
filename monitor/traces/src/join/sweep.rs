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
/// A sweep is *crowded* if it finds a match for one arrival in so many.
const CROWDED: usize = 100;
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
    was_crowded: bool,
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
        Self { crew, groups, queue, tuples, lots, held: 0, taken: 0, resifted: 0, was_crowded: false }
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
        let matches_before = matches.held.len();
        // In a crowd one lot involves most traces, and the others need not find those again.
        let alone = if held + listed < WORTH_THREADS { LOTS } else { usize::from(self.was_crowded) };
        let (first, others) = self.lots.split_at_mut(alone);
        for lot in first {
            lot.take(context, matches);
        }
        let forks = self.crew.map(others.iter_mut().collect(), |lot| {
            let mut fork = matches.fork();
            lot.take(context, &mut fork);
            fork
        });
        for fork in &forks {
            for found in &fork.held {
                matches.report(&found.traces, found.step);
            }
        }
        self.was_crowded = (matches.held.len() - matches_before) * CROWDED > held;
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
        self.unlisted.resize(context.groups.len().div_ceil(LOTS), false);
        let mut points = std::mem::take(&mut self.points);
        let mut woken = Vec::new();
        let mut found = Vec::new();
        let mut any_unlisted = false;
        for members in points.chunk_by_mut(|a, b| a.group() == b.group()) {
            let unlisted = &mut self.unlisted[members[0].group() as usize / LOTS];
            let has_list = context.keeps_lists && !*unlisted;
            // A match among these would tell nothing new.
            if has_list && members.iter().all(|point| matches.involves(point.participant.trace())) {
                continue;
            }
            *unlisted = !has_list || !wake_sifted(members, context, &mut found, &mut woken);
            if *unlisted {
                woken.extend(members.iter().filter(|point| !point.is_awake()));
                any_unlisted = true;
            }
            if woken.len() >= READ_AT_ONCE {
                self.put_all_in_trees(&mut woken, context, matches);
            }
        }
        self.put_all_in_trees(&mut woken, context, matches);
        if any_unlisted {
            points.retain(|point| !self.unlisted[point.group() as usize / LOTS]);
            points.shrink_to(LEAST_HELD.max(2 * points.len()));
        }
        self.listed = points.len();
        self.points = points;
    }

    fn put_all_in_trees(&mut self, woken: &mut Vec<Point>, context: Context<'_>, matches: &mut Matches) {
        for batch in woken.chunks(READ_AT_ONCE) {
            self.put_in_trees(batch, context, matches);
        }
        woken.clear();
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

/// Wakes those of a group's members that may have a partner. It wakes none, and returns `false`, if the group is to give
/// up its list. `found` is only room to work in.
fn wake_sifted(members: &mut [Point], context: Context<'_>, found: &mut Vec<u32>, woken: &mut Vec<Point>) -> bool {
    let rest = &context.plan.rests[context.groups.get(members[0].group()).1.rest as usize];
    found.clear();
    if rest.sieve.as_ref().and_then(|sieve| sift(sieve, members, found)).is_none() {
        return false;
    }
    found.sort_unstable();
    found.dedup();
    let awake = found.len() + members.iter().filter(|point| point.is_awake()).count();
    if awake >= MOST_AWAKE.max(members.len() / 2) {
        return false;
    }
    for &place in found.iter() {
        members[place as usize].wake();
        woken.push(members[place as usize]);
    }
    true
}
