//! Records after the stateless stage of shaping.

use std::borrow::Cow;
use std::sync::Arc;

use hypermon_specs::Value;
use serde::{Deserialize, Serialize};

use crate::counters::{BatchCounts, Doubts};

/// It borrows, so that it can be [packed](Batch::pack) without a copy of its values.
#[derive(Serialize, Deserialize)]
pub struct Batch<'a> {
    pub source: Arc<str>,
    pub lines: Cow<'a, [u64]>,
    pub counts: Cow<'a, Option<BatchCounts>>,
    pub scopes: Vec<Frames<'a>>,
    pub first_row: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct Frames<'a> {
    pub identity: Arc<str>,
    pub columns: Arc<[String]>,
    pub records: Cow<'a, [u32]>,
    pub values: Cow<'a, [Value]>,
    pub doubts: Cow<'a, Doubts>,
    /// How many of the frames the monitor has taken.
    pub taken: usize,
}

/// The frames of a batch that fall to one dispatcher of a cluster.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Share {
    pub source: Arc<str>,
    pub first_row: u64,
    /// Per frame, its record's place in the batch and its line.
    pub origins: Vec<(u32, u64)>,
    pub values: Vec<Value>,
    /// About all the scope's frames. Only one of its dispatchers hears of them.
    pub doubts: Doubts,
    /// About the whole batch. Only one dispatcher of all hears of them.
    pub counts: Option<BatchCounts>,
}
