//! The accepting groups of one join, which take their arrivals in batches.

use super::search::Searches;
use super::summary::Summaries;
use super::sweep::Sweep;
use super::walker::Arrival;
use crate::engine::Matches;
use crate::plan::rest::{Index, Rest};
use crate::store::{Cell, Interner};
use crate::warm::BATCH;

#[derive(Default)]
pub(super) struct Pools {
    summaries: Summaries,
    pub sweep: Sweep,
    searches: Searches,
}

pub(super) struct Queue<'a> {
    /// Each with the range of its values in `cells`.
    arrivals: Vec<(Arrival<'a, 'static>, usize, usize)>,
    cells: Vec<Cell>,
}

impl Default for Queue<'_> {
    fn default() -> Self {
        Self { arrivals: Vec::with_capacity(BATCH), cells: Vec::with_capacity(4 * BATCH) }
    }
}

impl<'a> Queue<'a> {
    /// Returns how many are waiting.
    #[inline]
    pub fn add(&mut self, arrival: Arrival<'a, '_>) -> usize {
        let (Arrival { pool, rest, trace, sides, step, values }, start) = (arrival, self.cells.len());
        values.iter().for_each(|&cell| self.cells.push(cell));
        self.arrivals.push((Arrival { pool, rest, trace, sides, step, values: &[] }, start, self.cells.len()));
        self.arrivals.len()
    }
}

impl Pools {
    pub fn take(&mut self, queue: &mut Queue<'_>, rests: &[Rest], values: &Interner, matches: &mut Matches) {
        let arrivals = || {
            queue.arrivals.iter().map(|&(arrival, start, end)| Arrival { values: &queue.cells[start..end], ..arrival })
        };
        self.summaries
            .warm(arrivals().filter(|arrival| arrival.rest.index == Index::Summary).map(|arrival| arrival.pool));
        for arrival in arrivals() {
            match arrival.rest.index {
                Index::Summary => self.summaries.arrive(&arrival, matches),
                Index::Search => self.searches.arrive(&arrival, values, matches),
                Index::Boxes if self.sweep.hold(&arrival) => self.sweep.take(rests, values, matches),
                Index::Boxes => {}
            }
        }
        queue.arrivals.clear();
        queue.cells.clear();
    }

    pub fn bytes(&self) -> usize {
        self.summaries.bytes() + self.sweep.bytes() + self.searches.bytes()
    }
}
