//! Why a formula holds or fails in a state of a model. The field names are the keys of the JSON output.

mod drawing;
mod text;

use std::collections::BTreeMap;

use hypermon_specs::Value;
use serde::{Deserialize, Serialize};

pub use drawing::{Drawing, DrawnEdge, DrawnState, Mark};

/// A state's number in its model, from 0.
pub type StateId = u32;
/// Stands for an edge's event, choices and costs, which many edges share.
pub type LabelId = u32;

/// One edge of a model. No two edges of a built model are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Edge {
    pub source: StateId,
    pub label: LabelId,
    pub target: StateId,
}

/// The reasons for a verdict in one state. It displays as text that is safe for a terminal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StateView {
    pub name: String,
    /// The variables that are set.
    pub values: Vec<(String, Value)>,
    /// For a model that was learned from a log, where it was first seen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seen_at: Option<String>,
}

/// Why one subformula holds or fails in one state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cuts: Vec<Step>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<Path>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confusion: Option<Confusion>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Path {
    pub steps: Vec<Step>,
    pub end: PathEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Confusion {
    pub agent: String,
    pub sees: String,
    /// Those that make the point, starting with the state in question.
    pub states: Vec<StateId>,
    /// How many there are in all.
    pub total: usize,
}

impl Reason {
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.path.iter().flat_map(|path| &path.steps)
    }

    /// The states that it names, the most telling first.
    pub fn states(&self) -> impl Iterator<Item = StateId> {
        let on_edges = self.steps().chain(&self.cuts).flat_map(|step| [step.edge.source, step.edge.target]);
        let confused = self.confusion.iter().flat_map(|confusion| confusion.states.iter().copied());
        [self.state].into_iter().chain(confused).chain(on_edges)
    }
}
