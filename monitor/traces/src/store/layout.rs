//! What a stored row holds.

use hypermon_specs::{Deadline, Expr, Period, SlotId};

use super::Cell;

/// The cells before the values: the source position and, under `step every`, the step.
pub(super) const POSITION: usize = 0;
pub(super) const STEP: usize = 1;

/// What the engine reads of one trace at one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Term {
    Column(usize),
    /// A column at the trace's last step.
    Last(usize),
    Length,
    Identity,
    /// An inline cell, which means the same in every store.
    Constant(Cell),
}

/// The values of a step that properties read, then every expression on one step that they read, computed once, then
/// the values that only models read.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    pub slots: Vec<SlotId>,
    /// For each of `slots`, its place among a step's values.
    pub compared: Vec<usize>,
    /// Their leaves index `slots`.
    pub derived: Vec<Expr<usize>>,
    /// The places of the step's other values.
    pub observed: Vec<usize>,
    /// Whether those stay in the traces once the models have had them.
    pub keeps_observed: bool,
    /// Under `step every`: the most empty intervals in a row that any property can tell apart.
    pub longest_gap: Option<u32>,
    /// The periods of the properties' deadlines, the shortest first.
    pub deadlines: Vec<Period>,
    /// If there are any, the column of the time.
    pub time: Option<usize>,
}

impl Layout {
    /// The column of the first value.
    #[inline]
    pub fn first_value(&self) -> usize {
        if self.longest_gap.is_some() { STEP + 1 } else { POSITION + 1 }
    }

    /// The cells in a row that a trace keeps.
    pub fn width(&self) -> usize {
        self.full_width() - if self.keeps_observed { 0 } else { self.observed.len() }
    }

    /// The cells in a row that is queued, which always has the values that only models read.
    pub fn full_width(&self) -> usize {
        self.first_value() + self.slots.len() + self.derived.len() + self.observed.len()
    }

    /// For each of a step's values, its column.
    pub fn step_columns(&self) -> Vec<usize> {
        let mut columns = vec![0; self.compared.len() + self.observed.len()];
        for (&place, column) in self.compared.iter().zip(self.first_value()..) {
            columns[place] = column;
        }
        let first_observed = self.full_width() - self.observed.len();
        for (&place, column) in self.observed.iter().zip(first_observed..) {
            columns[place] = column;
        }
        columns
    }

    pub fn column(&self, slot: SlotId) -> usize {
        self.first_value() + self.value_index(slot)
    }

    fn value_index(&self, slot: SlotId) -> usize {
        self.slots.iter().position(|&kept| kept == slot).expect("shaping keeps every slot that a property reads")
    }

    /// The column that holds `expr`, added if need be.
    pub fn column_of(&mut self, expr: &Expr<SlotId>) -> usize {
        if let Expr::Leaf(slot) = expr {
            return self.column(*slot);
        }
        let expr = expr.map(|&slot| self.value_index(slot));
        let index = self.derived.iter().position(|known| *known == expr).unwrap_or_else(|| {
            self.derived.push(expr);
            self.derived.len() - 1
        });
        self.first_value() + self.slots.len() + index
    }

    pub fn add_deadline(&mut self, deadline: Deadline) {
        self.time = Some(self.column(deadline.time));
        if let Err(place) = self.deadlines.binary_search_by_key(&deadline.period.0, |period| period.0) {
            self.deadlines.insert(place, deadline.period);
        }
    }

    /// What a column holds, in terms of the scope's slots.
    pub fn expression(&self, column: usize) -> Expr<SlotId> {
        let index = column - self.first_value();
        match self.slots.get(index) {
            Some(&slot) => Expr::Leaf(slot),
            None => self.derived[index - self.slots.len()].map(|&value| self.slots[value]),
        }
    }
}
