//! What the obstruction logics share: the price of cutting edges, and cuts as evidence.

use hypermon_specs::{Diagnostic, Span};

use super::runs::{MAX_ROWS, memoryless};
use super::team::Team;
use crate::amount::spell;
use crate::evidence::step_along;
use crate::logic::{Context, Inquiry};
use crate::solver::{Objective, Outcome, Region};
use crate::{Amount, Edge, GaveUp, LabelId, Model, StateId, StateSet};

/// What a defender may spend in each round, and what each edge costs it.
pub(crate) struct Allowance {
    pub bounds: Vec<Amount>,
    /// By label.
    pub costs: Vec<Vec<Amount>>,
}

impl Allowance {
    pub fn new(context: &Context, bounds: &[f64], span: &Span) -> Result<Self, Diagnostic> {
        Ok(Self { bounds: context.bounds(bounds, span)?, costs: context.model.costs(|_| true) })
    }

    /// Whether it pays for an edge with each of these labels.
    pub fn covers(&self, labels: impl Iterator<Item = LabelId> + Clone) -> bool {
        self.bounds.iter().enumerate().all(|(resource, &bound)| {
            labels.clone().fold(Amount::ZERO, |sum, label| sum + self.costs[label as usize][resource]) <= bound
        })
    }

    /// Whether cuts can make sure that the next state is `inside`.
    pub fn confines(&self, model: &Model, state: StateId, inside: &StateSet) -> bool {
        let edges = model.edges(state);
        if edges.len() == 0 {
            return inside.contains(state);
        }
        edges.clone().any(|edge| inside.contains(edge.target))
            && self.covers(edges.filter(|edge| !inside.contains(edge.target)).map(|edge| edge.label))
    }

    pub fn spelled(&self) -> String {
        spell(&self.bounds)
    }
}

impl Inquiry<'_> {
    /// Explains a verdict on a defender who wins the `region`. In a state of it, `cuts_in` gives the edges to cut.
    pub(in crate::logic) fn show_defence(
        &mut self,
        allowance: &Allowance,
        objective: &Objective,
        region: &Region,
        mut cuts_in: impl FnMut(StateId) -> Result<Vec<Edge>, GaveUp>,
    ) -> Result<(), GaveUp> {
        let model = &self.context.model;
        let bounds = allowance.spelled();
        if !self.reason.holds {
            self.say(format!(
                "cuts that cost at most {bounds} a round cannot enforce it; without cuts, this run gets through"
            ));
            return self.show_loss(&Team::new(self.context, Vec::new()), objective, &region.won);
        }
        let mut cuts = Vec::new();
        self.show_win(objective, (), |state, (), _| {
            cuts.extend(cuts_in(state)?);
            let onward = model.edges(state).filter(|edge| region.advances(objective, state, edge.target));
            Ok(memoryless(outcomes(model, state, onward)))
        })?;
        let abridged = cuts.len() > MAX_ROWS || self.reason.strategy.as_ref().is_some_and(|strategy| strategy.abridged);
        self.say(match (cuts.is_empty(), abridged) {
            (true, false) => "the defender need not cut anything".to_owned(),
            (_, false) => format!("these cuts enforce it, and cost at most {bounds} a round"),
            (_, true) => format!("cuts that cost at most {bounds} a round enforce it; these are the first of them"),
        });
        self.show_cuts(cuts);
        Ok(())
    }

    pub(in crate::logic) fn show_cuts(&mut self, cuts: impl IntoIterator<Item = Edge>) {
        self.reason.cuts = cuts.into_iter().take(MAX_ROWS).map(|edge| step_along(&self.context.model, edge)).collect();
    }
}

/// Where the `kept` edges of a state lead. A state that never had any repeats.
pub(crate) fn outcomes(
    model: &Model,
    state: StateId,
    kept: impl Iterator<Item = Edge>,
) -> impl Iterator<Item = Outcome> {
    let repeat = (model.edges(state).len() == 0).then(|| Outcome::repeat(state));
    kept.map(|edge| Outcome { target: edge.target, label: edge.label }).chain(repeat)
}
