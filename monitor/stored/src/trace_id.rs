//! The name that a trace keeps through evictions and restarts.

use serde::{Deserialize, Serialize};

/// Numbers the traces of one scope in the order in which they began. No id is used twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TraceId(pub u64);

impl TraceId {
    pub const FIRST: Self = Self(0);
    /// After every trace that will ever begin.
    pub const NEVER: Self = Self(u64::MAX);

    #[inline(always)]
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

impl std::fmt::Display for TraceId {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(out)
    }
}
