//! Enters many steps at once, on every core. Only values that are new to the store need one thread.

use hypermon_specs::Value;

use super::queue::{grow, prefetch_row};
use super::{Cell, Change, Position, Store, Trace, TraceIndex};
use crate::TraceId;
use crate::cell::Print;
use crate::crew::Crew;
use crate::thresholds::BATCH;

/// Each thread that enters rows looks at the traces of all, so more would gain little.
const MOST_SHARES: usize = 8;

/// The steps of one batch, as rows. They are neither empty nor under a deadline.
#[derive(Default)]
pub(crate) struct Rows {
    /// For each row, or [`TraceIndex::NONE`] to leave it out.
    pub traces: Vec<TraceIndex>,
    cells: Vec<Cell>,
    /// The values that were not interned yet, each with its place in `cells`.
    unknown: Vec<(usize, Value)>,
}

impl Rows {
    #[inline(always)]
    fn push<'a>(&mut self, value: &'a Value, print: Print, long_values: &mut Vec<(usize, &'a Value)>) {
        if !print.is_exact() {
            long_values.push((self.cells.len(), value));
        }
        self.cells.push(print.cell());
    }
}

impl Store {
    /// Takes the [number](super::Sources::number) of a source, and of each step its trace if that is known, its line,
    /// and its values with their prints.
    pub fn rows_of<'a>(
        &self,
        source: usize,
        steps: impl ExactSizeIterator<Item = (TraceId, u64, &'a [Value], &'a [Print])>,
    ) -> Rows {
        let mut rows = Rows::default();
        rows.traces.reserve(steps.len());
        rows.cells.reserve(steps.len() * self.width);
        let mut long_values = Vec::new();
        for (trace, line, values, prints) in steps {
            rows.traces.push(self.find_unseen(trace));
            rows.cells.push(Cell(Position::new(source, line).0));
            for &place in &self.layout.compared {
                rows.push(&values[place], prints[place], &mut long_values);
            }
            for expr in &self.layout.derived {
                let value = expr.evaluate(&|&slot| values[self.layout.compared[slot]].clone());
                let cell = Cell::inline(&value).or_else(|| self.values.find(&value, Print::of(&value)));
                rows.unknown.extend(cell.is_none().then_some((rows.cells.len(), value)));
                rows.cells.push(cell.unwrap_or(Cell::NULL));
            }
        }
        for some in long_values.chunks(BATCH) {
            self.values.find_all(some, &mut rows.cells, &mut rows.unknown);
        }
        rows
    }

    /// [`Store::find`], which need not look at the trace while all ids are consecutive.
    #[inline(always)]
    fn find_unseen(&self, id: TraceId) -> TraceIndex {
        match self.likely_index(id) {
            _ if id == TraceId::NEVER => TraceIndex::NONE,
            index if self.strays.is_empty() && index < self.traces.len() => TraceIndex::new(index),
            _ => self.find(id).unwrap_or(TraceIndex::NONE),
        }
    }

    /// Nothing may be queued. Returns a change for each trace that had none.
    pub fn enter_wave(&mut self, wave: &mut [Rows], time: f64, crew: &Crew) -> Vec<Change> {
        for rows in &mut *wave {
            for (place, value) in rows.unknown.drain(..) {
                rows.cells[place] = self.values.cell(&value);
            }
        }
        let usual_rows = self.usual_rows();
        let width = self.width;
        let mut shares = Vec::new();
        let mut rest = &mut self.traces[..];
        for first in firsts_of_shares(wave, crew.threads().min(MOST_SHARES)).into_iter().rev() {
            let (before, traces) = rest.split_at_mut(first.min(rest.len()));
            shares.push(Share { first: before.len(), traces, changes: Vec::new(), added_cells: 0 });
            rest = before;
        }
        let wave = &*wave;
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
            if trace.rows.capacity() - trace.rows.len() < width {
                self.added_cells += grow(&mut trace.rows, width, usual_rows);
            }
            for &cell in &rows.cells[row as usize * width..][..width] {
                trace.rows.push(cell);
            }
            trace.steps += 1;
            trace.touched = if time > trace.touched { time } else { trace.touched };
        }
    }
}
