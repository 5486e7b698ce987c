//! Why a formula holds or fails in a state, as plain data.

mod drawing;
mod text;

use std::collections::BTreeMap;

use hypermon_specs::Value;
use serde::Serialize;

use crate::{Edge, Model, StateId};
pub use drawing::{Drawing, DrawnEdge, DrawnState, Mark};

/// The reasons for a verdict in one state. It displays as text that is safe for a terminal.
#[derive(Clone, Debug, Serialize)]
pub struct Evidence {
    pub state: StateId,
    pub holds: bool,
    /// Each reason is followed by those for its subformulas, which have a greater depth.
    pub reasons: Vec<Reason>,
    /// Every state that the reasons mention.
    pub states: BTreeMap<StateId, StateView>,
    /// States without a successor that the reasons take to repeat for ever.
    pub dead_ends: Vec<StateId>,
}

#[derive(Clone, Debug, Serialize)]
pub struct StateView {
    pub name: String,
    /// The variables that are set.
    pub values: Vec<(String, Value)>,
    /// For a model that was learned from a log, where it was first seen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seen_at: Option<String>,
}

/// Why one subformula holds or fails in one state.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Reason {
    pub depth: usize,
    pub formula: String,
    pub state: StateId,
    pub holds: bool,
    /// One sentence, without a capital or a full stop.
    pub summary: String,
    /// The number that the operator compares: bits of uncertainty, a degree, the least budget or the rules' size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measure: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strategy: Option<Strategy>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cuts: Vec<Step>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<Path>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confusion: Option<Confusion>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Strategy {
    /// Where no row applies, any choice will do. Of several that apply, the first counts.
    pub rows: Vec<Row>,
    /// Whether rows were left out because there are too many.
    pub abridged: bool,
    /// Whether every winning strategy lets the run reach a state in which it allows no step.
    pub only_by_stalling: bool,
    /// The first edges that a run can take under it.
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub agent: String,
    /// What the agent sees, or a rule's guard.
    pub when: String,
    pub action: String,
    /// A state in which the row applies; rules have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<StateId>,
}

/// A run from the reason's state.
#[derive(Clone, Debug, Serialize)]
pub struct Path {
    pub steps: Vec<Step>,
    pub end: PathEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PathEnd {
    /// The last state decides the matter.
    Decided,
    /// The steps from this index on repeat for ever.
    Loops(usize),
    /// The last state has no edge, so it repeats.
    DeadEnd,
    /// The last state has edges, but the choices made keep none of them.
    Stalls,
}

#[derive(Clone, Debug, Serialize)]
pub struct Step {
    #[serde(flatten)]
    pub edge: Edge,
    pub event: String,
    /// Each agent that takes part, with its action.
    pub choices: Vec<(String, String)>,
    /// For a model that was learned from a log, where it was first seen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seen_at: Option<String>,
}

/// States that look the same to an agent.
#[derive(Clone, Debug, Serialize)]
pub struct Confusion {
    pub agent: String,
    pub sees: String,
    /// Those that make the point, starting with the state in question.
    pub states: Vec<StateId>,
    /// How many there are in all.
    pub total: usize,
}

impl Step {
    pub(crate) fn new(model: &Model, edge: Edge) -> Self {
        let label = model.label(edge.label);
        let choices = label.choices.iter();
        let choices =
            choices.map(|choice| (model.agents[choice.agent].name.clone(), model.action_name(choice.action).into()));
        Self { edge, event: label.event.clone(), choices: choices.collect(), seen_at: None }
    }
}

impl StateView {
    fn new(model: &Model, state: StateId) -> Self {
        let values = model.values(state).map(|(name, value)| (name.to_owned(), value.clone())).collect();
        Self { name: model.state_name(state), values, seen_at: None }
    }
}

impl Reason {
    fn steps(&self) -> impl Iterator<Item = &Step> {
        self.path.iter().flat_map(|path| &path.steps)
    }

    /// The states that it names, the most telling first.
    fn states(&self) -> impl Iterator<Item = StateId> {
        let on_edges = self.steps().chain(&self.cuts).flat_map(|step| [step.edge.source, step.edge.target]);
        let confused = self.confusion.iter().flat_map(|confusion| confusion.states.iter().copied());
        [self.state].into_iter().chain(confused).chain(on_edges)
    }
}

impl Evidence {
    pub(crate) fn new(
        model: &Model,
        state: StateId,
        holds: bool,
        reasons: Vec<Reason>,
        mut dead_ends: Vec<StateId>,
    ) -> Self {
        dead_ends.sort_unstable();
        dead_ends.dedup();
        let named = reasons.iter().flat_map(Reason::states).chain([state]).chain(dead_ends.iter().copied());
        let states = named.map(|state| (state, StateView::new(model, state))).collect();
        Self { state, holds, reasons, states, dead_ends }
    }
}
