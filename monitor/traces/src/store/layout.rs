//! What a stored row holds.

use hypermon_specs::{Expr, SlotId};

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

/// The values of a step, then every expression on one step that a property reads, computed once.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub slots: Vec<SlotId>,
    /// Their leaves index the step's values.
    pub derived: Vec<Expr<usize>>,
    /// Under `step every`: the most empty intervals in a row that any property can tell apart.
    pub longest_gap: Option<u32>,
}

impl Layout {
    #[inline]
    pub fn first_value(&self) -> usize {
        if self.longest_gap.is_some() { STEP + 1 } else { POSITION + 1 }
    }

    pub fn width(&self) -> usize {
        self.first_value() + self.slots.len() + self.derived.len()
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

    /// What a column holds, in terms of the scope's slots.
    pub fn expression(&self, column: usize) -> Expr<SlotId> {
        let index = column - self.first_value();
        match self.slots.get(index) {
            Some(&slot) => Expr::Leaf(slot),
            None => self.derived[index - self.slots.len()].map(|&value| self.slots[value]),
        }
    }
}
