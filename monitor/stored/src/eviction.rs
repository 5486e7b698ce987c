//! Which traces are forgotten.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::TraceId;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Eviction(pub Vec<Cutoff>);

/// The traces of a scope go if their newest event came before `touched`, or at that time and they precede `trace`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cutoff {
    /// Its identity.
    pub scope: Arc<str>,
    pub touched: f64,
    pub trace: TraceId,
}

impl Eviction {
    pub fn of_scope(&self, identity: &str) -> Option<&Cutoff> {
        self.0.iter().find(|cutoff| *cutoff.scope == *identity)
    }
}
