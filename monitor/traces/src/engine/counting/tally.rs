//! Gathers one trace's partners.

use std::ops::ControlFlow;

use hashbrown::HashMap;

use crate::store::{Store, TraceIndex};

/// The partners of one trace so far. Partners with the same *label* count once: it stands for the value of the `by`
/// field, or else for the trace itself.
pub(super) struct Tally {
    /// Per trace.
    pub labels: Vec<u32>,
    /// Per label, the last `turn` in which it was seen, which spares clearing this between traces.
    seen_in: Vec<u32>,
    turn: u32,
    pub partners: Vec<TraceIndex>,
    pub cap: usize,
}

impl Tally {
    pub fn new(store: &Store, by: Option<usize>, cap: usize) -> Self {
        let mut numbers = HashMap::new();
        let label = |trace: TraceIndex| {
            by.map_or(trace.0, |column| *numbers.entry(store.row(trace, 0)[column]).or_insert(trace.0))
        };
        Self {
            labels: store.indexes().map(label).collect(),
            seen_in: vec![0; store.traces.len()],
            turn: 0,
            partners: Vec::new(),
            cap,
        }
    }

    pub fn restart(&mut self) {
        self.turn += 1;
        self.partners.clear();
    }

    pub fn has(&self, label: u32) -> bool {
        self.seen_in[label as usize] == self.turn
    }

    /// Breaks once the cap is reached.
    pub fn add(&mut self, partner: TraceIndex) -> ControlFlow<()> {
        let label = self.labels[partner];
        if !self.is_full() && !self.has(label) {
            self.seen_in[label as usize] = self.turn;
            self.partners.push(partner);
        }
        if self.is_full() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub fn is_full(&self) -> bool {
        self.partners.len() >= self.cap
    }
}
