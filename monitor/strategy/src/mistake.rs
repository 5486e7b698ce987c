//! Signs that a model or a formula does not say what its author meant.

use hypermon_specs::ConcernKind;

/// A reason to doubt a verdict.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Mistake {
    pub kind: ConcernKind,
    /// What is wrong, and what to change.
    pub message: String,
}

impl Mistake {
    pub fn new(kind: ConcernKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}
