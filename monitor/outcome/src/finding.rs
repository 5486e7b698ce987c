//! What decides a property. The field names are the keys of the JSON output.

use std::collections::BTreeMap;
use std::sync::Arc;

use hypermon_specs::Value;
use serde::{Deserialize, Serialize};

use crate::model::ModelWitness;
use crate::privacy::Identifier;
use crate::verdict::Kind;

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
    /// For an anonymity property, what the failing trace shares with too few others.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub identifiers: Vec<Identifier>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<Box<ModelWitness>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leak: Option<Box<crate::statistics::LeakWitness>>,
    /// It withdraws the earlier finding with this id, which a newer snapshot of the model does not bear out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cleared: bool,
    /// The id of its problem. An example of an `exists` property has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<Arc<str>>,
    /// Its traces began before its problem was last resolved, so it does not reopen that.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub before_fix: bool,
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
    /// When a live monitor took its newest event, in seconds, if the spec reads no time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arrived: Option<f64>,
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
    /// The fields of `show` and `problem by`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub shown: BTreeMap<Arc<str>, Value>,
}

impl Finding {
    /// Its event time, or else when the last of its traces arrived.
    pub fn seen(&self) -> Option<f64> {
        self.time.or_else(|| self.witness.iter().filter_map(|trace| trace.arrived).reduce(f64::max))
    }
}

impl WitnessTrace {
    pub fn deciding_step(&self) -> Option<&WitnessStep> {
        self.steps.iter().rfind(|shown| shown.step <= self.step)
    }
}
