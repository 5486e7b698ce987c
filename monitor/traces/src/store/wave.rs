//! Enters many steps at once, on every core. Only values that are new to the store need one thread.

use hypermon_specs::Value;

use super::layout::POSITION;
use super::queue::{append_row, prefetch_row};
use super::{Cell, Change, Position, Store, Trace, TraceIndex};
use crate::TraceId;
use crate::cell::Print;
use crate::crew::Crew;
use crate::thresholds::BATCH;

/// Each thread that enters rows looks at the traces of all, so more would gain little.
const MOST_SHARES: usize = 8;

/// The steps of one batch, as rows. They are neither empty nor under a deadline.
pub(crate) struct Rows {
    /// For each row, or [`TraceIndex::NONE`] to leave it out.
    pub traces: Vec<TraceIndex>,
    cells: Vec<Cell>,
    /// The values that were not interned yet, each with its place in `cells`.
    unknown: Vec<(usize, Value)>,
}

impl Store {
    /// Takes the [number](super::Sources::number) of a source, and of each step its trace if that is known and its line.
    /// Each step has `stride` values, and as many prints.
    pub fn rows_of(
        &self,
        source: usize,
        (traces, lines): (&[TraceId], impl Iterator<Item = u64>),
        (values, prints): (&[Value], &[Print]),
        stride: usize,
    ) -> Rows {
        let width = self.width;
        let traces: Vec<TraceIndex> = traces.iter().map(|&trace| self.find_unseen(trace)).collect();
        let mut cells = vec![Cell::NULL; traces.len() * width];
        let mut unknown = Vec::new();
        for (row, line) in cells.chunks_exact_mut(width).zip(lines) {
            row[POSITION] = Cell(Position::new(source, line).0);
        }
        let mut long_values = Vec::new();
        for (&place, column) in self.layout.compared.iter().zip(self.layout.first_value()..) {
            for (step, (row, prints)) in cells.chunks_exact_mut(width).zip(prints.chunks_exact(stride)).enumerate() {
                row[column] = prints[place].cell();
                if !prints[place].is_exact() {
                    long_values.push((step * width + column, &values[step * stride + place]));
                }
            }
        }
        for some in long_values.chunks(BATCH) {
            self.values.find_all(some, &mut cells, &mut unknown);
        }
        for (expr, column) in self.layout.derived.iter().zip(self.layout.first_value() + self.layout.compared.len()..) {
            for (step, values) in values.chunks_exact(stride).enumerate() {
                let value = expr.evaluate(&|&slot| values[self.layout.compared[slot]].clone());
                match Cell::inline(&value).or_else(|| self.values.find(&value, Print::of(&value))) {
                    Some(cell) => cells[step * width + column] = cell,
                    None => unknown.push((step * width + column, value)),
                }
            }
        }
        Rows { traces, cells, unknown }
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
            self.added_cells += append_row(&mut trace.rows, &rows.cells[row as usize * width..][..width], usual_rows);
            trace.steps += 1;
            trace.touched = if time > trace.touched { time } else { trace.touched };
        }
    }
}
