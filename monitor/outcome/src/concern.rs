//! A reason to doubt a pass.

use std::sync::Arc;

use hypermon_specs::ConcernKind;
use serde::{Deserialize, Serialize};

/// Stands between what was seen and what to change.
const BEFORE_ADVICE: &str = "; ";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Concern {
    pub kind: ConcernKind,
    /// What was seen, and what to change. It names no line, so it is the same however the events came.
    pub message: String,
    /// The first few records that it is about.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<DoubtedRecord>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DoubtedRecord {
    pub file: Arc<str>,
    pub line: u64,
    pub reason: String,
}

impl Concern {
    pub fn new(kind: ConcernKind, seen: impl AsRef<str>, advice: impl AsRef<str>) -> Self {
        Self { kind, message: [seen.as_ref(), advice.as_ref()].join(BEFORE_ADVICE), examples: Vec::new() }
    }

    /// The message without its advice.
    pub fn seen(&self) -> &str {
        self.message.split_once(BEFORE_ADVICE).map_or(&self.message, |(seen, _)| seen)
    }
}
