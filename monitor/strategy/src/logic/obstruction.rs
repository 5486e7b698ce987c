//! Obstruction ATL: a defender cuts joint actions so that, whatever a coalition picks, some run that is left meets the goal.

use hypermon_specs::Span;
use hypermon_specs::logic::Obstruction;

use super::common::cuts::Allowance;
use super::common::goal;
use super::common::runs::edge;
use super::common::team::Team;
use super::{Answer, Context, Explain, Inquiry};
use crate::limits::Meter;
use crate::solver::{Game, Objective, Region, Round, worklist};
use crate::{Edge, Error, GaveUp, StateId};

pub(super) fn evaluate(context: &Context, syntax: &Obstruction, span: &Span) -> Result<Answer, Error> {
    let model = &*context.model;
    let allowance = Allowance::new(context, &syntax.bounds, span)?;
    let mut team = Team::new(context, context.agents(&syntax.agents)?);
    // A pick that leaves no run does not count against the defender.
    team.may_stall = false;
    let has_actions = model.is_observed() || model.labels.labels.iter().any(|label| !label.choices.is_empty());
    let attackers = Attackers { picks_edges: !has_actions && !team.members.is_empty(), team };
    let (objective, operands) = goal::evaluate(context, &syntax.goal)?;
    let mut round = Round::default();
    let region = worklist::region(model, &objective, &context.meter, |state, inside| {
        let cuts = attackers.cuts(state, |target| inside.contains(target), &mut round, &context.meter)?;
        Ok(cuts.is_some_and(|cuts| allowance.covers(cuts.iter().map(|edge| edge.label))))
    })?;
    Ok(Answer::new(region.won.clone(), operands, Solved { attackers, objective, region, allowance }))
}

struct Attackers {
    team: Team,
    /// Where edges have costs and no actions, the coalition is the traveller.
    picks_edges: bool,
}

impl Attackers {
    /// The edges of the picks that have no good outcome, or `None` if no pick would be left.
    fn cuts(
        &self,
        state: StateId,
        is_good: impl Fn(StateId) -> bool,
        round: &mut Round,
        meter: &Meter,
    ) -> Result<Option<Vec<Edge>>, GaveUp> {
        self.team.round(state, round, meter)?;
        if self.picks_edges {
            round.options.clear();
            for outcome in round.forced.drain(..) {
                round.options.push([outcome]);
            }
        }
        let mut cuts = Vec::new();
        let mut has_way_on = false;
        for option in 0..round.options.len() as u32 {
            meter.spend(round.forced.len())?;
            if round.outcomes(option).any(|outcome| is_good(outcome.target)) {
                has_way_on = true;
            } else {
                cuts.extend(round.options.row(option).iter().filter_map(|&outcome| edge(state, outcome)));
            }
        }
        // The edges that nobody can refuse belong to every pick.
        if !cuts.is_empty() || round.options.iter().any(<[_]>::is_empty) {
            let is_good_anyway = round.forced.iter().any(|outcome| is_good(outcome.target));
            cuts.extend(round.forced.iter().filter(|_| !is_good_anyway).filter_map(|&outcome| edge(state, outcome)));
        }
        cuts.sort_unstable();
        cuts.dedup();
        Ok(has_way_on.then_some(cuts))
    }
}

struct Solved {
    attackers: Attackers,
    objective: Objective,
    region: Region,
    allowance: Allowance,
}

impl Explain for Solved {
    fn explain(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let Self { attackers, objective, region, allowance } = self;
        let meter = &inquiry.context.meter;
        let mut round = Round::default();
        inquiry.show_defence(allowance, objective, region, |state| {
            let is_good = |target| region.advances(objective, state, target);
            Ok(attackers.cuts(state, is_good, &mut round, meter)?.unwrap_or_default())
        })
    }
}
