//! The ordered stage of shaping.

use std::sync::Arc;

use hypermon_specs::Value;
use serde::{Deserialize, Serialize};

use crate::trace_id::TraceId;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shaper {
    pub clock: Clock,
    pub held: Vec<HeldRecord>,
    pub cells: Vec<String>,
    pub runs: Vec<Run>,
    pub next_trace: TraceId,
    pub stepper: Option<Stepper>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Clock {
    pub newest: Option<f64>,
    pub now: Option<f64>,
    pub wall: f64,
}

/// It waits under `order by time`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HeldRecord {
    pub time: f64,
    pub row: u64,
    pub source: Arc<str>,
    pub line: u64,
    pub frame: Vec<Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub key: Vec<Value>,
    pub state: RunState,
    pub touched: f64,
    pub cells: Vec<Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum RunState {
    Waiting(u32),
    Trace(TraceId),
    Dropped,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stepper {
    pub seconds: f64,
    pub origin: Option<i64>,
    pub begun: Vec<(TraceId, Vec<Value>)>,
    pub steps: Vec<HeldStep>,
    pub ended: Vec<TraceId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HeldStep {
    pub trace: TraceId,
    pub source: Arc<str>,
    pub line: u64,
    pub time: f64,
    pub values: Vec<Value>,
}
