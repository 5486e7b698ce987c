//! What to draw of a model: all of a small one, or what surrounds the evidence in a large one.

use hashbrown::HashMap;

use super::{Confusion, Drawing, DrawnEdge, DrawnState, Evidence, Mark, Reason, step_along, view_of};
use crate::{Edge, Interner, Model, StateId};

/// The most edges drawn for each state drawn, besides the marked ones.
const EDGES_PER_STATE: usize = 8;

/// At most `most` states: those of the evidence, then the nearest successors of these or of the initial states.
pub fn draw(model: &Model, evidence: Option<&Evidence>, most: usize) -> Drawing {
    let reasons = evidence.map_or(&[][..], |evidence| &evidence.reasons);
    let marks = marks(reasons);
    let shown = choose_states(model, reasons, most);
    let initial = model.initial_states();
    let (mut states, mut edges) = (Vec::new(), Vec::new());
    for &id in &shown {
        let mut omitted_edges = 0;
        for edge in model.edges(id) {
            let mark = marks.get(&edge).copied();
            if shown.contains(&edge.target) && (mark.is_some() || edges.len() < most.saturating_mul(EDGES_PER_STATE)) {
                edges.push(DrawnEdge { step: step_along(model, edge), mark });
            } else {
                omitted_edges += 1;
            }
        }
        let (view, marked) = (view_of(model, id), reasons.iter().any(|reason| reason.state == id));
        states.push(DrawnState { id, view, initial: initial.contains(id), marked, omitted_edges });
    }
    let mut grouped = Interner::default();
    let mut groups: Vec<Confusion> = reasons.iter().filter_map(|reason| reason.confusion.clone()).collect();
    groups.retain_mut(|group| {
        group.states.retain(|&state| shown.contains(&state) && grouped.insert(state));
        !group.states.is_empty()
    });
    Drawing { states, edges, groups, omitted_states: model.state_count() - shown.len() }
}

fn strategy_edges(reasons: &[Reason]) -> impl Iterator<Item = Edge> {
    reasons.iter().flat_map(|reason| &reason.strategy).flat_map(|strategy| strategy.edges.iter().copied())
}

fn marks(reasons: &[Reason]) -> HashMap<Edge, Mark> {
    let allowed = strategy_edges(reasons).map(|edge| (edge, Mark::Strategy));
    let taken = reasons.iter().flat_map(Reason::steps).map(|step| (step.edge, Mark::Path));
    let cut = reasons.iter().flat_map(|reason| &reason.cuts).map(|step| (step.edge, Mark::Cut));
    allowed.chain(taken).chain(cut).collect()
}

fn choose_states(model: &Model, reasons: &[Reason], most: usize) -> Interner<StateId> {
    let mut shown = Interner::default();
    let add = |shown: &mut Interner<StateId>, states: &mut dyn Iterator<Item = StateId>| {
        while shown.len() < most
            && let Some(state) = states.next()
        {
            shown.insert(state);
        }
    };
    add(&mut shown, &mut reasons.iter().map(|reason| reason.state).chain(reasons.iter().flat_map(Reason::states)));
    add(&mut shown, &mut strategy_edges(reasons).map(|edge| edge.target));
    if model.state_count() <= most {
        add(&mut shown, &mut (0..model.state_count() as StateId));
    } else if shown.is_empty() {
        add(&mut shown, &mut model.initial.iter().copied());
    }
    let mut next = 0;
    while let Some(&state) = shown.get_index(next) {
        add(&mut shown, &mut model.edges(state).map(|edge| edge.target));
        next += 1;
    }
    shown
}
