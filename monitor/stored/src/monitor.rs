//! A monitor: shaping's memory and the counts, but no engine table. Its traces are stored after it, one by one.

use std::sync::Arc;

use hypermon_specs::Value;
use serde::{Deserialize, Serialize};

use crate::aggregates::Aggregates;
use crate::counters::Counters;
use crate::problem::Fix;
use crate::trace_id::TraceId;
use crate::v1::cluster::Routes;
use crate::v1::models::{ModelCounts, OpenFinding, SentModel};
use crate::v1::shaper::{Clock, HeldRecord, Run, Stepper};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Monitor {
    pub counters: Counters,
    pub scopes: Vec<Scope>,
    pub examiners: Vec<Examiner>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scope {
    pub identity: Arc<str>,
    pub columns: Arc<[String]>,
    /// How many of the columns the traces hold.
    pub kept: usize,
    /// For each of those, the first trace that holds it.
    pub held_since: Vec<TraceId>,
    pub shaper: Shaper,
    pub silence: Silence,
}

/// What deadlines need beside the traces. Times are in nanoseconds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Silence {
    /// What the clock last read.
    pub newest: Option<i64>,
    /// The traces whose last step came late, and by how much.
    pub lags: Vec<(TraceId, i64)>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Shaper {
    pub clock: Clock,
    pub leaps: Leaps,
    pub held: Vec<HeldRecord>,
    /// The identities of what each run remembers.
    pub cells: Vec<String>,
    pub runs: Vec<Run>,
    /// The keys of the traces that ended as idle, each with the time until which it would have gone on.
    pub expired: Vec<(Vec<Value>, f64)>,
    pub next_trace: TraceId,
    pub stepper: Option<Stepper>,
    pub aggregates: Aggregates,
}

/// Times far ahead of the clock, which it has not followed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Leaps {
    pub leap: Option<Leap>,
    /// The first time and the number of the records in a row that are dated tomorrow.
    pub streak: Option<(f64, u32)>,
    pub farthest: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Leap {
    pub time: f64,
    pub source: Arc<str>,
    pub line: u64,
    pub idle: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Examiner {
    /// The place of its scope.
    pub scope: Option<u32>,
    pub name: Arc<str>,
    pub state: ExaminerState,
}

/// One variant for each kind of examiner.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ExaminerState {
    Property(Property),
    Model(Model),
    Samples(crate::Samples),
}

/// A property of tuples of traces, or of counts of them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Property {
    pub identity: String,
    pub traces: u64,
    pub events: u64,
    pub involved: u64,
    pub findings: u64,
    pub evicted: u64,
    pub comparable: bool,
    pub gave_up: Option<String>,
    pub groups: Vec<(Vec<Value>, u64)>,
    pub partner_counts: Vec<u64>,
    pub open_window: Option<i64>,
    /// Without it, the retained traces are counted.
    pub coverage: Option<Coverage>,
    /// The evicted traces that met the premise.
    pub tested_and_evicted: u64,
    pub meetings: Option<Meetings>,
    pub fixes: Vec<Fix>,
}

/// Its lists are in the order of the property's formula.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Coverage {
    /// Whether each condition has held, and whether it has failed.
    pub conditions: Vec<(bool, bool)>,
    /// Whether each value has been filled, and for an identifier in how many traces it is null.
    pub values: Vec<(bool, Option<u64>)>,
    pub unread_events: u64,
    pub unidentified: u64,
}

/// Who has met under `no_meeting`, among the evicted traces too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Meetings {
    pub list: Vec<Meeting>,
    pub complete: bool,
    pub incomplete_fixes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Meeting {
    pub who: [Vec<Value>; 2],
    pub start: f64,
    pub end: f64,
    pub place: Option<[f64; 2]>,
    pub file: Arc<str>,
    pub line: u64,
}

/// What the retained traces do not tell of a model.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Model {
    /// The identity of the scope whose traces were counted.
    pub scope: String,
    pub counts: ModelCounts,
    pub sent: Option<SentModel>,
    /// The traces that the model cannot make.
    pub deviant: Vec<TraceId>,
    pub properties: Vec<ModelProperty>,
}

impl Model {
    /// The name of its examiner. No property can have it.
    pub fn examiner_name(model: &str) -> Arc<str> {
        format!("model {model}").into()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModelProperty {
    /// Its name and formula.
    pub identity: String,
    pub open: Vec<OpenFinding>,
    pub cleared: u64,
}

/// The part of a cluster that shapes a share of a scope's records.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dispatcher {
    pub shaper: Shaper,
    pub routes: Routes,
    pub counters: Counters,
    /// When it last looked for traces that have outstayed `retain`.
    pub swept: Option<f64>,
}
