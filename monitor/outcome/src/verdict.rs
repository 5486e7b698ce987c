//! Where a property stands. The field names are the keys of the JSON output.

use std::sync::Arc;

use hypermon_specs::Value;
use serde::{Deserialize, Serialize};

use crate::concern::Concern;
use crate::coverage::Coverage;
use crate::model::ModelVerdict;
use crate::privacy::{Meetings, Remedy};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Truth {
    True,
    False,
    #[default]
    Unknown,
}

/// What a property asks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Forall,
    /// Its findings are examples, not violations.
    Exists,
    Counting,
    Model,
    Statistical,
}

/// Where a property stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Verdict {
    pub property: Arc<str>,
    pub verdict: Truth,
    pub traces: u64,
    pub events: u64,
    /// The traces in at least one deciding tuple, or the violating states of a model.
    pub involved: u64,
    pub kind: Kind,
    /// Not counting those that were cleared.
    pub findings: u64,
    /// The traces that were forgotten, and so not compared with later ones.
    pub evicted: u64,
    /// No two traces met the property's premise, so its pass says nothing.
    pub vacuous: bool,
    /// The reasons to doubt a pass.
    pub concerns: Vec<Concern>,
    /// For a property of traces that no finding has decided.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    /// Why the property could not be checked in full.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gave_up: Option<String>,
    /// Under `report by`, the involved traces per value, most first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<Group>,
    /// For a counting property, entry n counts the traces with n partners; the last, with n or more.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub partner_counts: Vec<u64>,
    /// For a `forall` or `exists` property, how many traces make a tuple.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variables: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub meetings: Option<Meetings>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remedies: Vec<Remedy>,
    #[serde(flatten)]
    pub model: Option<ModelVerdict>,
    #[serde(flatten)]
    pub statistics: Option<Box<crate::statistics::SampleVerdict>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Group {
    /// The values of the `report by` fields.
    pub key: Vec<Value>,
    pub involved: u64,
}

/// What a verdict comes to for its reader. Every output shows this, and none works it out again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    Violated,
    /// Violated, but only in ways that a baseline accepts.
    Accepted,
    GaveUp,
    /// An `exists` property has an example.
    Found,
    /// An `exists` property has none.
    NoExample,
    NotJudged,
    /// A pass with a concern.
    Doubtful,
    Passed,
}

impl Verdict {
    /// Without regard to any baseline.
    pub fn grade(&self) -> Grade {
        let is_pass =
            self.verdict == Truth::True || (matches!(self.kind, Kind::Forall | Kind::Statistical) && self.traces > 0);
        match (self.verdict, self.kind) {
            (Truth::False, _) => Grade::Violated,
            (Truth::True, Kind::Exists) => Grade::Found,
            _ if self.gave_up.is_some() => Grade::GaveUp,
            (_, Kind::Exists) if self.traces > 0 => Grade::NoExample,
            _ if !is_pass => Grade::NotJudged,
            _ if self.vacuous || !self.concerns.is_empty() => Grade::Doubtful,
            _ => Grade::Passed,
        }
    }
}
