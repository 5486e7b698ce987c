//! Accepting groups of two sides whose rest is at most one `!=`, for as long as all their members are alike.
//!
//! That is how most stay, so such a group is only a list. It gets a summary once two members differ.

use super::arrival::{Arrival, Who};
use super::groups::{GroupKey, Groups};
use super::summary::{Entrant, Summaries};
use crate::cell::{Cell, Tuples};
use crate::matches::Matches;

const NONE: u32 = u32::MAX;
/// What no member is like, so that no member is only listed.
const DIVIDED: Cell = Cell(u64::MAX);

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Group {
    /// What all members have in common, or [`DIVIDED`].
    likeness: Cell,
    /// The newest member in the list, or else the group's summary.
    place: u32,
}

#[derive(Clone, Copy)]
struct Listed {
    who: Who,
    next: u32,
}

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Queued {
    /// Members that agree in this make no pair: the value that must differ, or else the side.
    likeness: Cell,
    who: Who,
    has_value: bool,
}

#[derive(Default)]
pub(super) struct Unanimous {
    groups: Groups<Group>,
    queue: Vec<(GroupKey, Queued)>,
    listed: Vec<Listed>,
    tuples: Tuples,
    summaries: Summaries,
}

impl Unanimous {
    #[inline(always)]
    pub fn queue(&mut self, arrival: &Arrival<'_>) {
        let (likeness, has_value) = match arrival.sources().first() {
            Some(source) => (arrival.read(source, &mut self.tuples), true),
            None => (Cell(arrival.sides.into()), false),
        };
        self.queue.push((arrival.group.by_field(), Queued { likeness, who: Who::of(arrival), has_value }));
    }

    pub fn take_queued(&mut self, matches: &mut Matches) {
        let Self { groups, queue, listed, summaries, .. } = self;
        let empty = |queued: &Queued| Group { likeness: queued.likeness, place: NONE };
        groups.resolve(queue, empty, |&(key, queued), _, group| {
            let pairs_with_itself = !queued.has_value && queued.who.sides() == 0b11;
            if { group.likeness } == { queued.likeness } && !pairs_with_itself {
                let next = std::mem::replace(&mut group.place, listed.len() as u32);
                listed.push(Listed { who: queued.who, next });
            } else {
                join_divided(group, queued, key.step, listed, summaries, matches);
            }
        });
    }

    pub fn group_count(&self) -> usize {
        self.groups.len()
    }

    pub fn bytes(&self) -> usize {
        self.groups.bytes() + size_of_val(&self.listed[..]) + self.tuples.bytes() + self.summaries.bytes()
    }
}

#[inline(never)]
fn join_divided(
    group: &mut Group,
    queued: Queued,
    step: u32,
    listed: &[Listed],
    summaries: &mut Summaries,
    matches: &mut Matches,
) {
    let entrant = |who, likeness| Entrant { who, value: queued.has_value.then_some(likeness), step };
    if { group.likeness } != DIVIDED {
        let member = |place: u32| listed.get(place as usize);
        let members: Vec<Who> =
            std::iter::successors(member(group.place), |one| member(one.next)).map(|one| one.who).collect();
        let summary = summaries.add();
        members.into_iter().rev().for_each(|who| summaries.arrive(summary, entrant(who, group.likeness), matches));
        *group = Group { likeness: DIVIDED, place: summary };
    }
    summaries.arrive(group.place, entrant(queued.who, queued.likeness), matches);
}
