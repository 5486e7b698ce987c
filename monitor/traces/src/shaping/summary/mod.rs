//! What aggregates remember of the events so far. It knows nothing of records or traces.

mod keyed;
mod saved;
mod sum;
mod tally;

use hypermon_specs::nanos;

use keyed::Keyed;
pub(crate) use tally::{Method, Tally};

/// What a scope's aggregates keep outside its traces.
pub(super) struct Aggregates {
    /// One for each aggregate with `by`.
    pub keyed: Vec<Keyed>,
    /// What the tallies of all running traces hold.
    pub trace_bytes: usize,
}

impl Aggregates {
    pub fn new(keyed: impl Iterator<Item = Method>) -> Self {
        Self { keyed: keyed.map(Keyed::new).collect(), trace_bytes: 0 }
    }

    #[inline]
    pub fn free_idle_keys(&mut self, now: f64) {
        for keyed in &mut self.keyed {
            keyed.free_idle_keys(nanos(now));
        }
    }

    pub fn forget(&mut self, until: f64) {
        self.keyed.iter_mut().for_each(|keyed| keyed.forget(nanos(until)));
    }

    pub fn bytes(&self) -> usize {
        self.trace_bytes + self.keyed.iter().map(Keyed::bytes).sum::<usize>()
    }
}
