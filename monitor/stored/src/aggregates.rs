//! What the aggregates of a scope remember. Times are in nanoseconds.

use hypermon_specs::Value;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Aggregates {
    /// For each aggregate of a trace, its identity and one tally for each of the shaper's runs.
    pub of_traces: Vec<(String, Vec<Tally>)>,
    pub keyed: Vec<KeyedAggregate>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KeyedAggregate {
    pub identity: String,
    pub tallies: Vec<(Value, Tally)>,
    /// The keys that were freed last, each with the time of its newest event.
    pub freed: Vec<(Value, i64)>,
    /// No other freed key had an event after this.
    pub freed_earlier: i64,
    /// The time, and the number of keys, at which idle keys are next looked for.
    pub next_sweep: (i64, usize),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tally {
    pub total: Total,
    pub events: Vec<(i64, Value)>,
    /// How many of the events lie before the window.
    pub outside: usize,
    pub newest: i64,
    pub forgotten: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Total {
    Count(u64),
    Values(Vec<(Value, u64)>),
    Sum { count: u64, millionths: i128, fine: i128, big: Value },
    Extreme(Value),
}
