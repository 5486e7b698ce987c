//! Makes evidence of what the logics have found in a model.

mod drawing;

pub use drawing::draw;
pub use hypermon_outcome::evidence::{
    Confusion, Drawing, DrawnEdge, DrawnState, Evidence, Mark, Path, PathEnd, Reason, Row, StateView, Step, Strategy,
};

use crate::{Edge, Model, StateId};

pub(crate) fn step_along(model: &Model, edge: Edge) -> Step {
    let label = model.label(edge.label);
    let choices = label.choices.iter();
    let choices =
        choices.map(|choice| (model.agents[choice.agent].name.clone(), model.action_name(choice.action).into()));
    Step { edge, event: label.event.clone(), choices: choices.collect(), seen_at: None }
}

fn view_of(model: &Model, state: StateId) -> StateView {
    let values = model.values(state).map(|(name, value)| (name.to_owned(), value.clone())).collect();
    StateView { name: model.state_name(state), values, seen_at: None }
}

pub(crate) fn gather(
    model: &Model,
    state: StateId,
    holds: bool,
    reasons: Vec<Reason>,
    mut dead_ends: Vec<StateId>,
) -> Evidence {
    dead_ends.sort_unstable();
    dead_ends.dedup();
    let named = reasons.iter().flat_map(Reason::states).chain([state]).chain(dead_ends.iter().copied());
    let states = named.map(|state| (state, view_of(model, state))).collect();
    Evidence { state, holds, reasons, states, dead_ends }
}
