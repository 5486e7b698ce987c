//! What verdicts and findings say of a model, as plain data. The field names are the keys of the JSON output.

use std::sync::Arc;

use hypermon_specs::Value;
use serde::{Deserialize, Serialize};

use crate::evidence::{Drawing, Evidence};

/// Where a model's snapshots come from, and so in which states its properties must hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// Built from the traces, so that a verdict rests on observed behaviour. Every state counts.
    #[default]
    Learned,
    /// Read from a file. The initial state counts.
    Given,
    /// Read from a file. The states that a trace may be in count.
    Tracked,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelVerdict {
    pub model: Arc<str>,
    pub origin: Origin,
    /// The number, from 1, of the snapshot that the verdict is about.
    pub snapshot: u64,
    /// The snapshots that a newer one overtook before they were checked.
    pub skipped_snapshots: u64,
    /// Whether the model has changed since that snapshot.
    pub pending: bool,
    pub states: u64,
    pub transitions: u64,
    /// The findings that were raised and then cleared.
    pub cleared: u64,
    /// What else narrows the verdict, in sentences.
    pub caveats: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exposed: Option<Exposed>,
}

/// The tracked traces that may be in a violating state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Exposed {
    pub count: u64,
    /// Their values of `trace by`, oldest first. A live monitor names only the first thousand.
    pub traces: Vec<Vec<Value>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelWitness {
    pub name: Arc<str>,
    pub origin: Origin,
    pub snapshot: u64,
    /// The violating state. A conformance finding has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<ModelState>,
    /// In a conformance finding, the first of the events that the model could have made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<Vec<String>>,
    /// The evidence as lines of text.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub explanation: String,
    /// The log lines that a learned model's evidence rests on: the state's own, then those of its steps and other states.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cited: Vec<Citation>,
    /// The checker's evidence, as `verify` writes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
    /// The part of the model around the evidence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drawing: Option<Drawing>,
    /// The finding was raised before, and this is its evidence in the last snapshot of a replay.
    #[serde(skip)]
    pub renewed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelState {
    pub name: String,
    /// The variables that are set.
    pub values: Vec<(String, Value)>,
}

/// The first log line that showed a state, or a step into it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Citation {
    /// For a step, the state that it leaves and its event.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<(u32, String)>,
    pub state: u32,
    pub file: Arc<str>,
    pub line: u64,
}
