//! Steps as the store holds them, for an observer that compares values more often than it reads them.

use std::sync::Arc;

use hypermon_specs::Value;

use crate::TraceId;
use crate::cell::Cell;
use crate::store::{Store, TraceIndex};

/// One stored event.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub(crate) store: &'a Store,
    pub(crate) trace: TraceIndex,
    pub(crate) cells: &'a [Cell],
}

impl<'a> Row<'a> {
    #[inline]
    pub fn trace(&self) -> TraceId {
        self.store.trace(self.trace).id
    }

    /// Numbers the retained traces from 0, until the next eviction.
    #[inline]
    pub fn trace_place(&self) -> usize {
        self.trace.index()
    }

    /// Until the next eviction, two codes are equal exactly when their values are. Columns are those of a step's
    /// values.
    #[inline]
    pub fn code(&self, column: usize) -> u64 {
        self.cells[self.store.step_columns[column]].0
    }

    pub fn value(&self, column: usize) -> Value {
        self.store.values.value(Cell(self.code(column)))
    }

    /// Its file and line.
    pub fn position(&self) -> (&'a Arc<str>, u64) {
        self.store.position(self.cells)
    }
}
