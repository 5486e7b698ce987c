//! Obstruction logic: in each round a defender disables some, but not all, of the edges ahead, within a cost.

use hypermon_specs::Span;
use hypermon_specs::logic::Cut;

use super::common::goal;
use super::common::runs::{MAX_ROWS, memoryless};
use super::common::team::Team;
use super::{Answer, Context, Explain, Inquiry};
use crate::amount::{add_to, spell, within};
use crate::evidence::step_along;
use crate::solver::{Objective, Outcome, Region, worklist};
use crate::{Amount, Edge, Error, GaveUp, StateId, StateSet};

pub(super) fn evaluate(context: &Context, syntax: &Cut, span: &Span) -> Result<Answer, Error> {
    let model = &*context.model;
    let bounds = context.bounds(&syntax.bounds, span)?;
    let (objective, operands) = goal::evaluate(context, &syntax.goal)?;
    let costs = model.costs(|_| true);
    let mut price = bounds.clone();
    let region = worklist::region(model, &objective, &context.meter, |state: StateId, inside: &StateSet| {
        let edges = model.edges(state);
        context.meter.spend(1 + edges.len())?;
        let mut has_way_on = edges.len() == 0 && inside.contains(state);
        price.fill(Amount::ZERO);
        for edge in edges {
            if inside.contains(edge.target) {
                has_way_on = true
            } else {
                add_to(&mut price, &costs[edge.label as usize])
            }
        }
        Ok(has_way_on && within(&price, &bounds))
    })?;
    Ok(Answer::new(region.won.clone(), operands, Solved { objective, region, bounds }))
}

struct Solved {
    objective: Objective,
    region: Region,
    bounds: Vec<Amount>,
}

impl Explain for Solved {
    fn explain(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let model = &inquiry.context.model;
        let bounds = spell(&self.bounds);
        if !inquiry.reason.holds {
            inquiry.say(format!(
                "cuts that cost at most {bounds} a round cannot enforce it; without cuts, this run gets through"
            ));
            return inquiry.show_loss(&Team::new(inquiry.context, Vec::new()), &self.objective, &self.region.won);
        }
        let mut cuts = Vec::new();
        inquiry.show_win(&self.objective, (), |state, (), _| {
            let (kept, cut): (Vec<Edge>, Vec<Edge>) =
                model.edges(state).partition(|edge| self.region.advances(&self.objective, state, edge.target));
            cuts.extend(cut);
            let repeat = kept.is_empty().then(|| Outcome::repeat(state));
            Ok(memoryless(kept.iter().map(|edge| Outcome { target: edge.target, label: edge.label }).chain(repeat)))
        })?;
        let abridged =
            cuts.len() > MAX_ROWS || inquiry.reason.strategy.as_ref().is_some_and(|strategy| strategy.abridged);
        inquiry.say(match (cuts.is_empty(), abridged) {
            (true, false) => "the defender need not cut anything".to_owned(),
            (_, false) => format!("these cuts enforce it, and cost at most {bounds} a round"),
            (_, true) => format!("cuts that cost at most {bounds} a round enforce it; these are the first of them"),
        });
        inquiry.reason.cuts = cuts.into_iter().take(MAX_ROWS).map(|edge| step_along(model, edge)).collect();
        Ok(())
    }
}
