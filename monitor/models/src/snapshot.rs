//! What goes to the checker. A learned model travels as its growth since the snapshot before, so taking one is cheap.

use std::sync::Arc;

use hypermon_outcome::{WitnessStep, WitnessTrace};
use hypermon_specs::Value;
use hypermon_strategy::{AgentId, Amount, Model, StateId};
use hypermon_traces::TraceId;

pub(super) struct Snapshot {
    /// From 1.
    pub number: u64,
    /// Whether it ends a replay.
    pub last: bool,
    pub content: Content,
}

pub(super) enum Content {
    Learned(Growth),
    Given(Arc<Model>, Whereabouts),
}

/// A line of the input.
#[derive(Clone)]
pub(super) struct Place {
    pub file: Arc<str>,
    pub line: u64,
}

/// States and moves are numbered in order of arrival, across snapshots.
#[derive(Default)]
pub(super) struct Growth {
    /// Whether it grows from nothing.
    pub afresh: bool,
    pub states: Vec<Place>,
    /// State after state.
    pub state_values: Vec<Value>,
    pub initial: Vec<StateId>,
    pub moves: Vec<LearnedMove>,
    /// Source, move and target.
    pub edges: Vec<([u32; 3], Place)>,
    /// Further edges, which no property would read.
    pub unsent_edges: u64,
}

pub(super) struct LearnedMove {
    pub event: String,
    pub choices: Vec<(AgentId, String)>,
    pub cost: Vec<Amount>,
    pub payer: Option<AgentId>,
}

/// Where the traces are in a given model. With none present, the system is in the initial state.
#[derive(Default)]
pub(super) struct Whereabouts {
    pub present: Vec<Sighting>,
    /// Where they have been since the snapshot before, so that no pace hides a warning.
    pub passed: Vec<Sighting>,
}

/// The states that a trace may be in after one of its events.
pub(super) struct Sighting {
    pub states: Arc<[StateId]>,
    pub visit: Visit,
}

/// One event of a tracked trace.
#[derive(Clone)]
pub(super) struct Visit {
    pub trace: TraceId,
    pub key: Arc<[Value]>,
    pub step: u64,
    pub place: Place,
    pub event: Value,
}

impl Snapshot {
    /// Takes over what an older one that was never checked had to tell.
    pub fn overtaking(mut self, older: Self) -> Self {
        match (&mut self.content, older.content) {
            (Content::Learned(growth), Content::Learned(mut all)) if !growth.afresh => {
                all.states.append(&mut growth.states);
                all.state_values.append(&mut growth.state_values);
                all.initial.append(&mut growth.initial);
                all.moves.append(&mut growth.moves);
                all.edges.append(&mut growth.edges);
                all.unsent_edges += growth.unsent_edges;
                *growth = all;
            }
            (Content::Given(model, now), Content::Given(old_model, before)) if Arc::ptr_eq(model, &old_model) => {
                let mut met = hashbrown::HashSet::new();
                now.passed.splice(..0, before.passed);
                now.passed.retain(|sighting| met.insert(Arc::as_ptr(&sighting.states)));
            }
            _ => {}
        }
        self
    }
}

/// The trace of the last of `visits`, with those events.
pub(super) fn witness(visits: &[&Visit]) -> WitnessTrace {
    let mut trace = WitnessTrace::default();
    for visit in visits {
        let mut step = WitnessStep::default();
        (step.step, step.file, step.line) = (visit.step, Some(visit.place.file.clone()), Some(visit.place.line));
        step.values = vec![visit.event.clone()];
        trace.steps.push(step);
        (trace.trace, trace.key, trace.step, trace.length) =
            (visit.trace.0, visit.key.to_vec(), visit.step, visit.step + 1);
    }
    (trace.variable, trace.new) = ("trace".into(), true);
    trace
}
