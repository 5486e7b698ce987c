//! A retained trace.

use std::sync::Arc;

use hypermon_specs::Value;
use serde::{Deserialize, Serialize};

use crate::trace_id::TraceId;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trace {
    pub id: TraceId,
    pub key: Vec<Value>,
    /// The files that its steps cite.
    pub sources: Vec<Arc<str>>,
    pub steps: Vec<Step>,
    /// Empty steps included.
    pub length: u64,
    pub ended: bool,
    /// The clock at its newest event.
    pub touched: f64,
    /// The examiners, by their place in the scope, that have counted it as involved.
    pub involved_in: Vec<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub step: u64,
    pub source: u32,
    pub line: u64,
    pub values: Vec<Value>,
}
