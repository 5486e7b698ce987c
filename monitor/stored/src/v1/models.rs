//! What the retained traces do not tell of a model. Version 1 holds it in JSON, so the names are frozen too.

use std::collections::BTreeMap;

use hypermon_specs::Value;
use serde::{Deserialize, Serialize};

use crate::trace_id::TraceId;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Model {
    pub scope: String,
    pub counts: ModelCounts,
    pub sent: Option<SentModel>,
    pub deviant: Vec<TraceId>,
    pub properties: BTreeMap<String, ModelProperty>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ModelProperty {
    pub open: Vec<OpenFinding>,
    pub cleared: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelCounts {
    pub traces: u64,
    pub events: u64,
    pub evicted: u64,
    pub snapshots: u64,
    pub skipped: u64,
}

/// A model that was sent to the monitor.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SentModel {
    pub text: String,
    /// The digest of the file that it replaced.
    pub replaces: String,
}

/// A finding that has been raised and not cleared.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpenFinding {
    pub state: ModelState,
    pub snapshot: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModelState {
    pub name: String,
    pub values: Vec<(String, Value)>,
}
