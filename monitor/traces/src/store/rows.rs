//! Makes rows of many steps, a column at a time. Any thread can, but for the values that are new to the store.

use hypermon_specs::Value;

use super::layout::POSITION;
use super::{Cell, Position, Store, TraceIndex};
use crate::TraceId;
use crate::cell::{Print, Unknown};
use crate::thresholds::BATCH;

/// The steps of one batch. They are neither empty nor under a deadline, and no model reads them.
pub(crate) struct Rows {
    /// For each row, or [`TraceIndex::NONE`] to leave it out.
    pub traces: Vec<TraceIndex>,
    pub(super) cells: Vec<Cell>,
    unknown: Vec<Unknown>,
    /// The computed values that were not interned yet, each with its place in `cells`.
    unknown_derived: Vec<(usize, Value)>,
}

impl Store {
    /// Takes the [number](super::Sources::number) of a source, and of each step its trace if that is known and its line.
    /// Each step has `stride` values, and as many prints. The rows are not whole until [`Store::complete`].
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
        for (row, line) in cells.chunks_exact_mut(width).zip(lines) {
            row[POSITION] = Cell(Position::new(source, line).0);
        }
        let mut long_values = Vec::with_capacity(traces.len());
        for (place, &column) in self.step_columns.iter().enumerate() {
            for (step, (row, prints)) in cells.chunks_exact_mut(width).zip(prints.chunks_exact(stride)).enumerate() {
                row[column] = prints[place].cell();
                if !prints[place].is_exact() {
                    long_values.push(Unknown { cell: step * width + column, value: step * stride + place });
                }
            }
        }
        let mut unknown = Vec::new();
        for some in long_values.chunks(BATCH) {
            self.values.find_all(some, values, &mut cells, &mut unknown);
        }
        let mut unknown_derived = Vec::new();
        for (expr, column) in self.layout.derived.iter().zip(self.layout.first_value() + self.layout.compared.len()..) {
            for (step, values) in values.chunks_exact(stride).enumerate() {
                let value = expr.evaluate(&|&slot| values[self.layout.compared[slot]].clone());
                match Cell::inline(&value).or_else(|| self.values.find(&value, Print::of(&value))) {
                    Some(cell) => cells[step * width + column] = cell,
                    None => unknown_derived.push((step * width + column, value)),
                }
            }
        }
        Rows { traces, cells, unknown, unknown_derived }
    }

    /// Interns what is new among the `values` that the rows were made of.
    pub fn complete(&mut self, rows: &mut Rows, values: &[Value]) {
        for Unknown { cell, value } in rows.unknown.drain(..) {
            rows.cells[cell] = self.values.intern(&values[value], Print::in_place(rows.cells[cell]));
        }
        for (cell, value) in rows.unknown_derived.drain(..) {
            rows.cells[cell] = self.values.cell(&value);
        }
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
}
