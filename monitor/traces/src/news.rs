//! What examiners see of a scope: its retained traces, and what has just changed in them.

use std::sync::Arc;

use hypermon_specs::Value;
use hypermon_stored::TraceId;

use crate::store::{Cell, Change, Store, TraceIndex};
use crate::thresholds::BATCH;

/// The retained traces of one scope. Columns are places among the scope's [`kept_slots`](crate::kept_slots).
pub struct Traces {
    pub(crate) store: Store,
    /// For each column, the first trace that holds it.
    pub(crate) held_since: Vec<TraceId>,
    pub(crate) identity: Arc<str>,
}

/// A batch of steps and ends.
pub struct News<'a> {
    pub traces: &'a Traces,
    /// The steps in their order, if an examiner of the scope wants them.
    pub rows: &'a [Row<'a>],
    /// One for each trace that has grown or ended.
    pub(crate) changes: &'a [Change],
    /// The traces that have ended, in the order of their ends.
    pub(crate) ends: &'a [TraceIndex],
    /// How many traces have begun.
    pub beginnings: u64,
    pub events: u64,
}

#[derive(Clone, Copy)]
pub struct TraceView<'a> {
    pub(crate) store: &'a Store,
    pub(crate) index: TraceIndex,
}

/// One stored event.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub trace: TraceView<'a>,
    pub(crate) cells: &'a [Cell],
}

impl Traces {
    /// It is the same in two specs if the scope keeps its traces from one to the other.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// The first trace that holds all of these columns. Earlier ones came under another spec.
    pub fn first_with(&self, columns: &[usize]) -> TraceId {
        columns.iter().map(|&column| self.held_since[column]).max().unwrap_or(TraceId::FIRST)
    }

    pub(crate) fn view(&self, index: TraceIndex) -> TraceView<'_> {
        TraceView { store: &self.store, index }
    }

    /// Tells the retained traces as if they had just come, each one whole. One whose first step is still on its way is
    /// news when that comes.
    pub fn retell(&self, with_rows: bool, take: impl FnMut(&News<'_>)) {
        let indexes: Vec<TraceIndex> =
            self.store.indexes().filter(|&index| self.store.trace(index).steps > 0).collect();
        self.retell_these(&indexes, with_rows, take);
    }

    pub(crate) fn retell_these(&self, indexes: &[TraceIndex], with_rows: bool, mut take: impl FnMut(&News<'_>)) {
        for batch in indexes.chunks(BATCH) {
            let mut changes = Vec::new();
            let mut rows = Vec::new();
            let mut events = 0;
            for &index in batch {
                let trace = self.store.trace(index);
                changes.push(Change {
                    trace: index,
                    from: 0,
                    to: trace.steps,
                    ended: trace.ended,
                    recent: Change::NOT_RECENT,
                });
                events += self.store.rows(index).len() as u64;
                if with_rows {
                    rows.extend(self.store.rows(index).map(|cells| Row { trace: self.view(index), cells }));
                }
            }
            let ends: Vec<TraceIndex> =
                changes.iter().filter(|change| change.ended).map(|change| change.trace).collect();
            let beginnings = batch.len() as u64;
            take(&News { traces: self, rows: &rows, changes: &changes, ends: &ends, beginnings, events });
        }
    }
}

impl<'a> News<'a> {
    /// The traces whose first step is in this batch.
    pub fn begun(&self) -> impl Iterator<Item = TraceView<'a>> + use<'a> {
        let traces = self.traces;
        self.changes.iter().filter(|change| change.from == 0).map(|change| traces.view(change.trace))
    }

    /// The last event of each trace that has ended in this batch, in the order of their ends.
    pub fn last_events(&self) -> impl Iterator<Item = Row<'a>> + use<'a> {
        let traces = self.traces;
        let last = |&index| Some(Row { trace: traces.view(index), cells: traces.store.rows(index).next_back()? });
        self.ends.iter().filter_map(last)
    }
}

impl TraceView<'_> {
    #[inline]
    pub fn id(&self) -> TraceId {
        self.store.trace(self.index).id
    }

    /// Numbers the retained traces from 0, until the next eviction.
    #[inline]
    pub fn place(&self) -> usize {
        self.index.index()
    }

    /// The values of `trace by`.
    pub fn key(&self) -> Vec<Value> {
        self.store.key(self.index)
    }
}

impl<'a> Row<'a> {
    /// Until the next eviction, two codes are equal exactly when their values are.
    #[inline]
    pub fn code(&self, column: usize) -> u64 {
        self.cells[self.trace.store.step_columns[column]].0
    }

    pub fn value(&self, column: usize) -> Value {
        self.trace.store.values.value(Cell(self.code(column)))
    }

    /// Its file and line.
    pub fn position(&self) -> (&'a Arc<str>, u64) {
        self.trace.store.position(self.cells)
    }

    /// Under `step every`, its interval since the run began.
    pub fn interval(&self) -> Option<u64> {
        let store = self.trace.store;
        Some(store.shown_step(store.row_step(self.cells)?))
    }
}
