//! What a monitor reports. The field names are the keys of the JSON output.

use std::sync::Arc;

use hypermon_specs::Value;
use serde::{Deserialize, Serialize};

use crate::model::{ModelVerdict, ModelWitness};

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
    /// Why the property could not be checked in full.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gave_up: Option<String>,
    /// Under `report by`, the involved traces per value, most first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<Group>,
    /// For a counting property, entry n counts the traces with n partners; the last, with n or more.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub partner_counts: Vec<u64>,
    #[serde(flatten)]
    pub model: Option<ModelVerdict>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Group {
    /// The values of the `report by` fields.
    pub key: Vec<Value>,
    pub involved: u64,
}

/// A tuple that decides a property and involves a new trace, or a state in which a model property fails.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    /// The property and the number of a trace that no finding had involved before, or the state and its snapshot.
    pub id: String,
    pub property: Arc<str>,
    pub kind: Kind,
    /// The step, from 0, at which the tuple was decided.
    pub step: u64,
    /// The newest event time in the tuple, in seconds, if the spec reads time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<f64>,
    /// The fields that the property reads: the names of each step's values.
    pub fields: Arc<[String]>,
    /// One entry per trace variable. A counting finding has the failing trace, then some partners.
    pub witness: Vec<WitnessTrace>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partners: Option<Partners>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<Box<ModelWitness>>,
    /// It withdraws the earlier finding with this id, which a newer snapshot of the model does not bear out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cleared: bool,
}

/// By how much a trace misses the bound of a counting property.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Partners {
    /// Counting stops soon after an upper bound, so past one this is a minimum.
    pub found: u64,
    pub bound: u64,
    /// Whether the bound is an upper one.
    pub at_most: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WitnessTrace {
    pub variable: Arc<str>,
    /// The trace's number in its scope, from 0. It tells apart traces with one key.
    pub trace: u64,
    /// Whether this is the first finding to involve it.
    pub new: bool,
    /// The values of `trace by`.
    pub key: Vec<Value>,
    /// The steps read so far.
    pub length: u64,
    pub ended: bool,
    /// The step at which this trace's share in the tuple was decided.
    pub step: u64,
    /// The values of the `report by` fields.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub group: Vec<Value>,
    /// The first step and those that lead up to the deciding one, in order.
    pub steps: Vec<WitnessStep>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WitnessStep {
    pub step: u64,
    /// `None` for an empty step of `step every`.
    pub file: Option<Arc<str>>,
    pub line: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<f64>,
    pub values: Vec<Value>,
}

/// Why a record was not taken as it came, other than by the spec's own filters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SkipKind {
    Unparsed,
    NoKey,
    NoTime,
    BadRepeat,
    /// Its time had already been closed.
    Late,
    /// It came later than `order by time` waits, or after its trace had ended as idle. It is kept.
    OutOfOrder,
    /// It has text in a field that is used as a number. It is kept.
    NotANumber,
}

/// The records skipped for one kind of cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    pub kind: SkipKind,
    pub count: u64,
    /// The first few.
    pub examples: Vec<SkippedRecord>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SkippedRecord {
    pub file: Arc<str>,
    pub line: u64,
    pub reason: String,
}
