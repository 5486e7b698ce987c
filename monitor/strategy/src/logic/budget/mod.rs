//! Resource-bounded ATL: the coalition must win without spending more than a budget on any run.

mod needs;

use std::cell::OnceCell;

use hypermon_specs::Span;
use hypermon_specs::logic;

use super::common::goal;
use super::common::team::Team;
use super::{Answer, Context, Explain, Inquiry};
use crate::amount::{spell, within};
use crate::solver::{ANY, Game, Horizon, Outcome, Round, attractor};
use crate::{Amount, Error, GaveUp, StateId, StateSet};
use needs::{Budget, Needs, PricedGame};

pub(super) fn evaluate(context: &Context, syntax: &logic::Budget, span: &Span) -> Result<Answer, Error> {
    let team = Team::new(context, context.agents(&syntax.agents)?);
    let bounds = context.bounds(&syntax.bounds, span)?;
    let (objective, operands) = goal::evaluate(context, &syntax.goal)?;
    let priced = PricedGame { costs: context.model.costs(|payer| team.members.contains(&payer)), team, objective };
    let needs = context.meter.during("working out the budgets", || priced.needs(&bounds, &context.meter))?;
    let holds = StateSet::matching(needs.fronts.len(), |state| !needs.fronts[state as usize].is_empty());
    Ok(Answer::new(holds, operands, Solved { priced, bounds, needs, uncapped: OnceCell::new() }))
}

struct Solved {
    priced: PricedGame,
    bounds: Budget,
    needs: Needs,
    uncapped: OnceCell<Result<Needs, GaveUp>>,
}

impl Solved {
    /// When a state was first known to be won with this much. Always moving to an earlier time reaches the goal.
    fn won_since(&self, state: StateId, left: &[Amount]) -> Option<u64> {
        let objective = &self.priced.objective;
        match objective.horizon {
            _ if objective.goal.contains(state) => Some(0),
            Horizon::Next => None,
            Horizon::Stay => self.needs.fronts[state as usize].iter().any(|need| within(need, left)).then_some(0),
            Horizon::Reach => {
                self.needs.history[state as usize].iter().find(|(_, need)| within(need, left)).map(|found| found.0)
            }
        }
    }

    /// What is left after an outcome, if the team can pay for it.
    fn pay(&self, left: &[Amount], outcome: Outcome) -> Option<Budget> {
        let cost = self.priced.cost(outcome);
        let rest =
            left.iter().enumerate().map(|(resource, &amount)| amount - cost.get(resource).copied().unwrap_or_default());
        within(cost, left).then(|| rest.collect())
    }

    fn explain_win(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let PricedGame { team, objective, .. } = &self.priced;
        let meter = &inquiry.context.meter;
        let least = self.needs.fronts[inquiry.reason.state as usize][0].clone();
        if let [only] = least[..] {
            inquiry.reason.measure = Some(only.as_f64());
            inquiry.say(format!("{} can enforce it, and the least budget that suffices is {only}", team.title()));
        } else {
            inquiry.say(format!("{} can enforce it with a budget of ({})", team.title(), spell(&least)));
        }
        let mut round = Round::default();
        inquiry.show_win(objective, least, |state, left, rows| {
            team.round(state, &mut round, meter)?;
            let since = |outcome: Outcome| self.won_since(outcome.target, &self.pay(left, outcome)?);
            let latest =
                |option| round.outcomes(option).try_fold(0, |latest, outcome| Some(since(outcome)?.max(latest)));
            let best = (0..round.options.len() as u32).filter_map(|option| Some((latest(option)?, option))).min();
            let (_, option) = best.expect("a won state has a winning option");
            for (seat, &action) in round.picks.row(option).iter().enumerate() {
                if action != ANY && round.options.len() > 1 {
                    let when = format!("in {} with {} left", team.model.describe(state), spell(left));
                    rows.push(team.row(seat, when, action, Some(state)));
                }
            }
            Ok(round.outcomes(option).filter_map(|outcome| Some((outcome, self.pay(left, outcome)?))).collect())
        })
    }

    fn explain_loss(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let PricedGame { team, objective, .. } = &self.priced;
        let meter = &inquiry.context.meter;
        let title = team.title();
        let state = inquiry.reason.state;
        inquiry.say(format!("{title} cannot enforce it within ({})", spell(&self.bounds)));
        let uncapped =
            self.uncapped.get_or_init(|| self.priced.needs(&vec![Amount::ENDLESS; self.bounds.len()], meter));
        match &uncapped.as_ref().map_err(GaveUp::clone)?.fronts[state as usize][..] {
            [least] if least.len() == 1 => {
                inquiry.reason.measure = Some(least[0].as_f64());
                inquiry.say(format!("{title} needs more: the least budget that suffices is {}", least[0]));
            }
            [] => {
                let region = attractor::solve(team, objective, meter)?;
                if region.won.contains(state) {
                    inquiry.say(format!("no budget suffices, since {title} would have to keep paying for ever"));
                } else {
                    inquiry.say(format!("{title} cannot enforce it with any budget"));
                    inquiry.show_loss(team, objective, &region.won)?;
                }
            }
            front => {
                let some: Vec<String> = front.iter().take(5).map(|need| format!("({})", spell(need))).collect();
                inquiry.say(format!("{title} needs more, such as {}", some.join(" or ")));
            }
        }
        Ok(())
    }
}

impl Explain for Solved {
    fn explain(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        if inquiry.reason.holds { self.explain_win(inquiry) } else { self.explain_loss(inquiry) }
    }
}
