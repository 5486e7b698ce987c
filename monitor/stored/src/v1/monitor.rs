//! A monitor, and the batches that it takes.

use std::sync::Arc;

use hypermon_specs::Value;
use serde::Deserialize;

use super::shaper::Shaper;
use crate::trace_id::TraceId;

#[derive(Deserialize)]
pub struct Monitor {
    pub records: u64,
    pub seen: Vec<Arc<str>>,
    pub skips: Vec<Skipped>,
    pub scopes: Vec<Scope>,
    /// A JSON object with a [`Model`](super::models::Model) for each name.
    pub models: String,
}

#[derive(Deserialize)]
pub struct Skipped {
    pub kind: SkipKind,
    pub count: u64,
    /// File, line and reason.
    pub examples: Vec<(Arc<str>, u64, String)>,
}

#[derive(Deserialize)]
pub enum SkipKind {
    Unparsed,
    NoKey,
    NoTime,
    BadRepeat,
    Late,
    OutOfOrder,
    NotANumber,
}

#[derive(Deserialize)]
pub struct Scope {
    pub identity: Arc<str>,
    pub columns: Arc<[String]>,
    pub kept: usize,
    pub held_since: Vec<TraceId>,
    pub events: u64,
    pub shaper: Shaper,
    pub properties: Vec<Property>,
}

#[derive(Deserialize)]
pub struct Property {
    pub name: Arc<str>,
    pub identity: String,
    pub traces: u64,
    pub events: u64,
    pub involved: u64,
    pub findings: u64,
    pub evicted: u64,
    pub first_trace: TraceId,
    pub comparable: bool,
    pub gave_up: Option<String>,
    pub groups: Vec<(Vec<Value>, u64)>,
    pub partner_counts: Vec<u64>,
    pub open_window: Option<i64>,
}

#[derive(Deserialize)]
pub struct Batch {
    pub source: Arc<str>,
    pub lines: Vec<u64>,
    pub seen: Vec<Arc<str>>,
    pub unparsed: Vec<(u64, String)>,
    pub scopes: Vec<Frames>,
    pub first_row: Option<u64>,
}

#[derive(Deserialize)]
pub struct Frames {
    pub identity: Arc<str>,
    pub columns: Arc<[String]>,
    pub records: Vec<u32>,
    pub values: Vec<Value>,
    pub untimed: Vec<(u64, String)>,
}
