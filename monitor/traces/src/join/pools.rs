//! The accepting groups of one join, which take their arrivals in batches.

use super::boxes::Boxes;
use super::search::Searches;
use super::summary::Summaries;
use super::walker::Arrival;
use crate::engine::Matches;
use crate::plan::rest::Index;
use crate::store::{Cell, Interner};
use crate::warm::BATCH;

/// The way down a tree fills far more of the cache than a look-up does.
const ARRIVALS_AT_ONCE: usize = 32;

#[derive(Default)]
pub(super) struct Pools {
    summaries: Summaries,
    boxes: Boxes,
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
    pub fn take(&mut self, queue: &mut Queue<'_>, values: &Interner, matches: &mut Matches) {
        for batch in queue.arrivals.chunks(ARRIVALS_AT_ONCE) {
            let arrivals =
                || batch.iter().map(|&(arrival, start, end)| Arrival { values: &queue.cells[start..end], ..arrival });
            let with = |index: Index| arrivals().filter(move |arrival| arrival.rest.index == index);
            self.summaries.warm(with(Index::Summary).map(|arrival| arrival.pool));
            self.boxes.warm(with(Index::Boxes), values);
            for arrival in arrivals() {
                match arrival.rest.index {
                    Index::Summary => self.summaries.arrive(&arrival, matches),
                    Index::Boxes => self.boxes.arrive(&arrival, values, matches),
                    Index::Search => self.searches.arrive(&arrival, values, matches),
                }
            }
        }
        queue.arrivals.clear();
        queue.cells.clear();
    }

    pub fn bytes(&self) -> usize {
        self.summaries.bytes() + self.boxes.bytes() + self.searches.bytes()
    }
}
