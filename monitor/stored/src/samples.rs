//! A statistical property. Its samples are not retained, so this is all that is known of them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Samples {
    pub identity: String,
    pub counts: SampleCounts,
    /// The ids of the findings that have been raised.
    pub findings: Vec<String>,
    pub of_all: Trial,
    /// How often its problem was resolved, and the trial of the samples since the last time.
    pub since_fix: Option<(u32, Trial)>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trial {
    /// How many proofs of a leak its findings cover.
    pub proofs_told: u64,
    /// The running test in postcard. A fixture in `hypermon-statistics` holds that layout still.
    pub test: Vec<u8>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct SampleCounts {
    pub traces: u64,
    pub events: u64,
    /// The traces that have not ended.
    pub running: u64,
    /// The traces that can never become samples: evicted before their end, or begun under another spec.
    pub lost: u64,
    /// The samples that had no observed value.
    pub no_value: u64,
    /// The others that had no secret.
    pub no_secret: u64,
}
