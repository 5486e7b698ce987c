//! Accepting groups of two sides whose rest is at most one `!=`, and whose members are not all alike.
//!
//! Two distinct values of a side answer every question about it, and only an arrival that adds to them
//! can be the partner that a waiting trace lacks. So a group's waiters are scanned at most four times.

use super::arrival::Participant;
use crate::cell::Cell;
use crate::matches::Matches;
use crate::plan::atoms::{Mask, members};
use crate::store::TraceIndex;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Member {
    value: Cell,
    trace: TraceIndex,
}

#[derive(Clone, Copy)]
struct Summary {
    sides: [[Member; 2]; 2],
    /// The newest waiter.
    waiters: u32,
}

/// A member that is in no match yet.
#[derive(Clone, Copy)]
struct Waiter {
    value: Cell,
    participant: Participant,
    next: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Entrant {
    pub participant: Participant,
    /// What a partner must differ in, if anything.
    pub value: Option<Cell>,
    pub step: u32,
}

#[derive(Default)]
pub(super) struct Summaries {
    summaries: Vec<Summary>,
    waiters: Vec<Waiter>,
}

impl Summary {
    const EMPTY: Self = Self { sides: [[Member { value: Cell::NULL, trace: TraceIndex::NONE }; 2]; 2], waiters: NONE };

    /// A pair in side order for a member of `sides`, which must differ in its value if it has one.
    #[inline]
    fn pair(&self, trace: TraceIndex, sides: Mask, value: Option<Cell>) -> Option<[TraceIndex; 2]> {
        members(sides).find_map(|side| {
            let partner = self.sides[1 - side]
                .iter()
                .find(|known| known.trace != TraceIndex::NONE && Some(known.value) != value)?
                .trace;
            Some(if side == 0 { [trace, partner] } else { [partner, trace] })
        })
    }
}

impl Summaries {
    pub fn add(&mut self) -> u32 {
        self.summaries.push(Summary::EMPTY);
        self.summaries.len() as u32 - 1
    }

    #[inline]
    pub fn arrive(
        &mut self,
        summary: u32,
        Entrant { participant, value: differing, step }: Entrant,
        matches: &mut Matches,
    ) {
        let summary = &mut self.summaries[summary as usize];
        let trace = participant.trace();
        let value = differing.unwrap_or(Cell::NULL);
        let mut grew = false;
        for side in members(participant.sides()) {
            let [first, second] = &mut summary.sides[side];
            let first_value = first.value;
            let vacancy = match (first.trace, second.trace) {
                (TraceIndex::NONE, _) => first,
                (_, TraceIndex::NONE) if first_value != value => second,
                _ => continue,
            };
            *vacancy = Member { value, trace };
            grew = true;
        }
        let pair = summary.pair(trace, participant.sides(), differing);
        if let Some(pair) = pair {
            matches.report(&pair, step);
        }
        if grew && pair.is_some() {
            let mut next = std::mem::replace(&mut summary.waiters, NONE);
            while let Some(waiter) = self.waiters.get_mut(next as usize) {
                let this = std::mem::replace(&mut next, waiter.next);
                match summary.pair(
                    waiter.participant.trace(),
                    waiter.participant.sides(),
                    differing.and(Some(waiter.value)),
                ) {
                    Some(pair) => matches.report(&pair, step),
                    None => waiter.next = std::mem::replace(&mut summary.waiters, this),
                }
            }
        }
        if !matches.involves(trace) {
            let next = std::mem::replace(&mut summary.waiters, self.waiters.len() as u32);
            self.waiters.push(Waiter { value, participant, next });
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.summaries[..]) + size_of_val(&self.waiters[..])
    }
}
