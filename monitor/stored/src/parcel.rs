//! What a dispatcher sends to a shard. Version 1 lacks only the last kind of item, so its parcels read as these.

use std::sync::Arc;

use hypermon_specs::Value;
use serde::{Deserialize, Serialize};

use crate::trace_id::TraceId;

/// The shaped stream on its way from one dispatcher to one shard.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Parcel {
    pub sender: u32,
    pub senders: u32,
    /// How many items the sender had for this shard before these.
    pub first: u64,
    pub sources: Vec<Arc<str>>,
    pub items: Vec<Item>,
}

/// Variants may be appended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Item {
    Begin(TraceId, Vec<Value>),
    Step {
        trace: TraceId,
        source: u32,
        line: u64,
        interval: Option<u64>,
        time: f64,
        values: Vec<Value>,
    },
    End(TraceId),
    Pad(u64),
    CloseWindows(f64),
    /// The trace has not ended, but it will get no more steps.
    Release(TraceId),
    /// The sender's ended and released traces may go if they are older than this.
    Expire(f64),
    /// In a scope with deadlines: the clock has reached this time.
    PassTime(f64),
    /// In such a scope: the next step lags behind the clock, which stands at this time.
    LagBehind(f64),
}
