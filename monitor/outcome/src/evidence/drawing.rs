//! What to draw of a model.

use serde::{Deserialize, Serialize};

use super::{Confusion, StateId, StateView, Step};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Drawing {
    pub states: Vec<DrawnState>,
    /// Only between drawn states.
    pub edges: Vec<DrawnEdge>,
    /// Drawn states that an agent confuses. No state is in two groups.
    pub groups: Vec<Confusion>,
    pub omitted_states: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DrawnState {
    pub id: StateId,
    #[serde(flatten)]
    pub view: StateView,
    pub initial: bool,
    /// Whether a reason is about this state.
    pub marked: bool,
    /// How many of its edges are not drawn.
    pub omitted_edges: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DrawnEdge {
    #[serde(flatten)]
    pub step: Step,
    pub mark: Option<Mark>,
}

/// An edge's part in the evidence. Of several, the last here is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    /// The strategy allows it.
    Strategy,
    /// The run shown takes it.
    Path,
    /// The defender disables it.
    Cut,
}
