//! Accepting groups of two sides whose rest is at most one `!=`, for as long as all their members are alike.
//!
//! That is how most stay, so such a group is only a list. It gets a summary once two members differ.

use super::arrival::{Arrival, Participant};
use super::groups::{GroupKey, Groups};
use super::summary::{Entrant, Summaries};
use crate::cell::{Cell, Tuples};
use crate::long_list::LongList;
use crate::matches::Matches;

const NONE: u32 = u32::MAX;
/// The likeness of a group whose members differ. No value has these bits, so every arrival goes to the summary.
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
    participant: Participant,
    next: u32,
}

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Queued {
    /// Members that agree in this make no pair: the value that must differ, or else the side.
    likeness: Cell,
    participant: Participant,
    has_value: bool,
}

#[derive(Default)]
pub(super) struct Unanimous {
    groups: Groups<Group>,
    queue: Vec<(GroupKey, Queued)>,
    listed: LongList<Listed>,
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
        self.queue
            .push((arrival.group.by_field(), Queued { likeness, participant: Participant::of(arrival), has_value }));
    }

    #[inline(always)]
    pub fn queue_value(&mut self, group: GroupKey, participant: Participant, value: Cell) {
        self.queue.push((group, Queued { likeness: value, participant, has_value: true }));
    }

    pub fn take_queued(&mut self, matches: &mut Matches) {
        let Self { groups, queue, listed, summaries, .. } = self;
        let empty = |queued: &Queued| Group { likeness: queued.likeness, place: NONE };
        groups.resolve(queue, empty, |&(key, queued), _, group| {
            let pairs_with_itself = !queued.has_value && queued.participant.sides() == 0b11;
            if { group.likeness } == { queued.likeness } && !pairs_with_itself {
                let next = std::mem::replace(&mut group.place, listed.len() as u32);
                listed.push(Listed { participant: queued.participant, next });
            } else {
                join_divided(group, queued, key.step, listed, summaries, matches);
            }
        });
    }

    pub fn make_room_like(&mut self, other: &Self) {
        self.groups.make_room_like(&other.groups);
    }

    pub fn group_count(&self) -> usize {
        self.groups.len()
    }

    pub fn bytes(&self) -> usize {
        self.groups.bytes() + self.listed.bytes() + self.tuples.bytes() + self.summaries.bytes()
    }
}

/// Adds a member to the group's summary, which is first made from the list if there is none yet.
#[inline(never)]
fn join_divided(
    group: &mut Group,
    queued: Queued,
    step: u32,
    listed: &LongList<Listed>,
    summaries: &mut Summaries,
    matches: &mut Matches,
) {
    let entrant = |participant, likeness| Entrant { participant, value: queued.has_value.then_some(likeness), step };
    if { group.likeness } != DIVIDED {
        let mut members = Vec::new();
        let mut place = group.place;
        while let Some(member) = listed.get(place as usize) {
            members.push(member.participant);
            place = member.next;
        }
        let summary = summaries.add();
        for participant in members.into_iter().rev() {
            summaries.arrive(summary, entrant(participant, group.likeness), matches);
        }
        *group = Group { likeness: DIVIDED, place: summary };
    }
    summaries.arrive(group.place, entrant(queued.participant, queued.likeness), matches);
}
