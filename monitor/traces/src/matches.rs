//! The tuples that a search has found, kept only where they involve a new trace.

use smallvec::SmallVec;

use crate::store::{TraceIndex, TraceSet};

pub(crate) type Tuple = SmallVec<[TraceIndex; 4]>;

#[derive(Clone, Debug)]
pub(crate) struct Match {
    /// In side order.
    pub traces: Tuple,
    pub step: u32,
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
