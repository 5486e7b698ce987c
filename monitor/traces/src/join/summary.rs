//! Accepting groups of two sides whose rest is at most one `!=`.
//!
//! Two distinct values of a side answer every question about it, and only an arrival that adds to them
//! can be the partner that a waiting trace lacks. So a group's waiters are scanned at most four times.

use super::walker::Arrival;
use crate::engine::Matches;
use crate::plan::atoms::{Mask, members};
use crate::store::{Cell, TraceIndex};
use crate::warm::touch;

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
    /// The trace, with its sides in the two highest bits.
    who: u32,
    next: u32,
}

#[derive(Default)]
pub(crate) struct Summaries {
    summaries: Vec<Summary>,
    waiters: Vec<Waiter>,
}

impl Summary {
    const EMPTY: Self = Self { sides: [[Member { value: Cell::NULL, trace: NONE }; 2]; 2], waiters: NONE };

    /// A pair in side order for a member of `sides`, which must differ in its value if it has one.
    #[inline]
    fn pair(&self, trace: TraceIndex, sides: Mask, value: Option<Cell>) -> Option<[TraceIndex; 2]> {
        members(sides).find_map(|side| {
            let partner =
                self.sides[1 - side].iter().find(|known| known.trace != NONE && Some(known.value) != value)?.trace;
            Some(if side == 0 { [trace, partner] } else { [partner, trace] })
        })
    }
}

impl Summaries {
    pub fn warm(&self, pools: impl Iterator<Item = usize>) {
        touch(
            pools
                .filter_map(|pool| self.summaries.get(pool))
                .map(|summary| (summary.sides[0][0].trace ^ summary.waiters).into()),
        );
    }

    #[inline]
    pub fn arrive(&mut self, arrival: &Arrival<'_, '_>, matches: &mut Matches) {
        if arrival.pool == self.summaries.len() {
            self.summaries.push(Summary::EMPTY);
        }
        let summary = &mut self.summaries[arrival.pool];
        let (trace, differing) = (arrival.trace, arrival.values.first().copied());
        let value = differing.unwrap_or(Cell::NULL);
        let mut grew = false;
        for side in members(arrival.sides) {
            let [first, second] = &mut summary.sides[side];
            let first_value = first.value;
            let vacancy = match (first.trace, second.trace) {
                (NONE, _) => first,
                (_, NONE) if first_value != value => second,
                _ => continue,
            };
            (*vacancy, grew) = (Member { value, trace }, true);
        }
        let pair = summary.pair(trace, arrival.sides, differing);
        if let Some(pair) = pair {
            matches.report(&pair, arrival.step);
        }
        if grew && pair.is_some() {
            let mut next = std::mem::replace(&mut summary.waiters, NONE);
            while let Some(waiter) = self.waiters.get_mut(next as usize) {
                let this = std::mem::replace(&mut next, waiter.next);
                match summary.pair(waiter.who << 2 >> 2, waiter.who >> 30, differing.and(Some(waiter.value))) {
                    Some(pair) => matches.report(&pair, arrival.step),
                    None => waiter.next = std::mem::replace(&mut summary.waiters, this),
                }
            }
        }
        if !matches.involves(trace) {
            let next = std::mem::replace(&mut summary.waiters, self.waiters.len() as u32);
            self.waiters.push(Waiter { value, who: arrival.sides << 30 | trace, next });
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.summaries[..]) + size_of_val(&self.waiters[..])
    }
}
