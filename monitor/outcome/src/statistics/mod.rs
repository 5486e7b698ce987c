//! What verdicts and findings say of a statistical property. The field names are the keys of the JSON output.

mod sentences;

pub use hypermon_statistics::{
    Bar, Distribution, EvidencePoint, Interval, Leak, Limit, Outcome, Pattern, Quantiles, RuledOut, Share, Stratum,
    ValueCount,
};
pub use sentences::{figure, points};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SampleVerdict {
    /// The samples that the test has read.
    pub samples: u64,
    /// How many it had read when it found a leak.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decided_at: Option<u64>,
    /// The traces that ended with no observed value or no secret. They are not among `samples`.
    pub left_out: u64,
    /// The traces that have not ended.
    pub running: u64,
    /// The samples that had a neighbour of another class.
    pub compared: u64,
    pub observed: String,
    pub secret: String,
    pub given: Vec<String>,
    pub within: f64,
    pub level: f64,
    /// Over all strata together. `None` with too few samples, and once a leak is found.
    pub ruled_out: Option<RuledOut>,
    /// The strongest leaks, by all the samples so far.
    pub leaks: Vec<LeakWitness>,
    pub class_count: u64,
    /// The largest, over all strata together.
    pub classes: Vec<Distribution>,
    pub stratum_count: u64,
    /// The largest, under `given`.
    pub strata: Vec<Stratum>,
    /// Of all strata that rule out anything, the one that rules out least.
    pub weakest_stratum: Option<Stratum>,
    /// A leak is found when it reaches `1 / level`.
    pub evidence: Vec<EvidencePoint>,
    pub limits: Vec<Limit>,
}

/// How one class differs from its neighbours.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeakWitness {
    pub observed: String,
    pub secret: String,
    /// The samples of the whole property that these figures rest on.
    pub samples: u64,
    #[serde(flatten)]
    pub leak: Leak,
    /// What depends on what, and where.
    pub headline: String,
    /// The figures in words.
    pub sentences: Vec<String>,
}

impl LeakWitness {
    pub fn new(observed: &str, secret: &str, samples: u64, leak: Leak) -> Self {
        Self {
            headline: sentences::headline(observed, secret, &leak),
            sentences: sentences::of_leak(observed, secret, &leak),
            observed: observed.into(),
            secret: secret.into(),
            samples,
            leak,
        }
    }
}
