//! A set of traces, as one bit for each place in the store.

use super::TraceIndex;

#[derive(Clone, Default)]
pub(crate) struct TraceSet(Vec<u64>);

impl TraceSet {
    #[inline]
    pub fn contains(&self, trace: TraceIndex) -> bool {
        self.0.get(trace.index() / 64).is_some_and(|word| word >> (trace.0 % 64) & 1 == 1)
    }

    /// Returns whether it was new.
    #[inline]
    pub fn insert(&mut self, trace: TraceIndex) -> bool {
        let is_new = !self.contains(trace);
        if is_new {
            self.0.resize(self.0.len().max(trace.index() / 64 + 1), 0);
            self.0[trace.index() / 64] |= 1 << (trace.0 % 64);
        }
        is_new
    }

    pub fn add_all(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        for (word, others) in self.0.iter_mut().zip(&other.0) {
            *word |= others;
        }
    }
}
