//! The tuples that a search has found, kept only where they involve a new trace.

use smallvec::SmallVec;

use crate::store::TraceIndex;

pub(crate) type Tuple = SmallVec<[TraceIndex; 4]>;

#[derive(Clone, Debug)]
pub(crate) struct Match {
    /// In side order.
    pub traces: Tuple,
    pub step: u32,
}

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
}

#[derive(Default)]
pub(crate) struct Matches {
    involved: TraceSet,
    pub first: Option<Match>,
    /// Not yet passed on, because they are new or because another component of the clause has no match.
    pub held: Vec<Match>,
}

impl Matches {
    /// One for another thread, whose `held` are reported here afterwards.
    pub fn fork(&self) -> Self {
        Self { involved: self.involved.clone(), ..Self::default() }
    }

    #[inline]
    pub fn involves(&self, trace: TraceIndex) -> bool {
        self.involved.contains(trace)
    }

    #[inline]
    pub fn report(&mut self, traces: &[TraceIndex], step: u32) {
        if traces.iter().fold(false, |any_new, &trace| self.involved.insert(trace) | any_new) {
            let found = Match { traces: traces.into(), step };
            self.first.get_or_insert_with(|| found.clone());
            self.held.push(found);
        }
    }
}
