//! Enters many steps at once, on every core.

use super::queue::prefetch_row;
use super::{Change, Rows, Store, Trace, TraceIndex};
use crate::crew::Crew;

/// Each thread that enters rows looks at the traces of all, so more would gain little.
const MOST_SHARES: usize = 8;

impl Store {
    /// Nothing may be queued, and the rows must be whole. Returns a change for each trace that had none.
    pub fn enter_wave(&mut self, wave: &[Rows], time: f64, crew: &Crew) -> Vec<Change> {
        let usual_rows = self.usual_rows();
        let width = self.width;
        let mut shares = Vec::new();
        let mut rest = &mut self.traces[..];
        for first in firsts_of_shares(wave, crew.threads().min(MOST_SHARES)).into_iter().rev() {
            let (before, traces) = rest.split_at_mut(first.min(rest.len()));
            shares.push(Share { first: before.len(), traces, changes: Vec::new(), added_cells: 0 });
            rest = before;
        }
        let shares = crew.map(shares, |mut share| {
            wave.iter().for_each(|rows| share.enter(rows, width, usual_rows, time));
            share
        });
        self.row_cells += shares.iter().map(|share| share.added_cells).sum::<usize>();
        shares.into_iter().flat_map(|share| share.changes).collect()
    }
}

/// Parts the traces so that each share gets about as many of the rows.
fn firsts_of_shares(wave: &[Rows], shares: usize) -> Vec<usize> {
    let sampled = wave.iter().flat_map(|rows| rows.traces.iter().step_by(61));
    let mut sample: Vec<usize> = sampled.map(|trace| trace.index()).collect();
    sample.sort_unstable();
    let later = (1..shares).filter_map(|share| sample.get(share * sample.len() / shares).copied());
    std::iter::once(0).chain(later).collect()
}

/// Some neighbouring traces, which one thread adds to.
struct Share<'a> {
    first: usize,
    traces: &'a mut [Trace],
    changes: Vec<Change>,
    added_cells: usize,
}

impl Share<'_> {
    fn enter(&mut self, rows: &Rows, width: usize, usual_rows: usize, time: f64) {
        // Each of its rows, with the place of its trace. It is filled without a branch, which would be unpredictable.
        let mut own = vec![(0, 0); rows.traces.len()];
        let mut count = 0;
        for (row, trace) in rows.traces.iter().enumerate() {
            let place = trace.index().wrapping_sub(self.first);
            own[count] = (row as u32, place as u32);
            count += usize::from(place < self.traces.len());
        }
        for &(_, place) in &own[..count] {
            prefetch_row(&mut self.traces[place as usize].rows, width);
        }
        for &(row, place) in &own[..count] {
            let trace = &mut self.traces[place as usize];
            if !std::mem::replace(&mut trace.unread, true) {
                let index = TraceIndex::new(self.first + place as usize);
                let from = trace.steps;
                self.changes.push(Change { trace: index, from, to: from, ended: false, recent: Change::NOT_RECENT });
            }
            self.added_cells += trace.append(&rows.cells[row as usize * width..][..width], usual_rows, time);
        }
    }
}
