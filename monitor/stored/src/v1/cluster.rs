//! A cluster's messages and checkpoints.

use std::sync::Arc;

use hypermon_specs::Value;
use serde::{Deserialize, Serialize};

use super::monitor::Skipped;
use super::shaper::Shaper;
use crate::trace_id::TraceId;

#[derive(Deserialize)]
pub struct Share {
    pub source: Arc<str>,
    pub first_row: u64,
    pub origins: Vec<(u32, u64)>,
    pub values: Vec<Value>,
    pub untimed: Vec<(u64, String)>,
    pub unparsed: Vec<(u64, String)>,
    pub records: u64,
    pub seen: Vec<Arc<str>>,
}

#[derive(Deserialize)]
pub struct Dispatcher {
    pub shaper: Shaper,
    pub routes: Routes,
    pub records: u64,
    pub seen: Vec<Arc<str>>,
    pub skips: Vec<Skipped>,
    pub swept: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Routes {
    pub running: Vec<(TraceId, Route)>,
    pub sent: Vec<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Route {
    pub channels: Vec<u32>,
    pub touched: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inbox {
    pub senders: Vec<(u64, f64)>,
    pub released: Vec<TraceId>,
}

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
}
