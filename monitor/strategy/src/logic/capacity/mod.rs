//! Capacity ATL: each agent is secretly confined to one set of actions, which the others learn from the states of the run.
//!
//! The members' strategies depend only on those states, so the coalition is one player. It plays on its beliefs.

mod beliefs;
mod conditions;
mod worlds;

use std::cell::RefCell;

use hypermon_specs::logic::Capable;
use hypermon_specs::{Diagnostic, Span};

use super::common::product::Position;
use super::common::team::Team;
use super::{Answer, Context, Explain, Inquiry};
use crate::solver::{Game, Horizon, Objective, Outcome, Region, Round, attractor};
use crate::{Error, GaveUp, StateSet};
use beliefs::{Beliefs, Start};
pub(super) use conditions::misplaced;
use conditions::{Conditions, Fate};
use worlds::{Assignments, Worlds};

pub(super) fn evaluate(context: &Context, syntax: &Capable, span: &Span, wanted: &StateSet) -> Result<Answer, Error> {
    let meter = &context.meter;
    let Some(capacities) = &context.model.annotations.capacities else {
        let help = "they come from the `Capacities` sections of a game structure";
        return Err(Diagnostic::new("the model has no capacities", span.clone()).with_help(help).into());
    };
    let team = Team::new(context, context.agents(&syntax.agents)?);
    let assignments = Assignments::new(capacities, meter)?;
    let (conditions, knowers) = Conditions::new(context, capacities, &assignments, &syntax.goal)?;
    let worlds = Worlds::new(&team.model, capacities, &assignments, knowers, meter)?;
    let mut beliefs = Beliefs::new(team, worlds, conditions);
    let starts = meter.during("following what the agents know", || beliefs.explore(&assignments, wanted, meter))?;

    let positions = beliefs.product.len();
    let objective = Objective {
        horizon: if beliefs.conditions.horizon() == Horizon::Stay { Horizon::Stay } else { Horizon::Reach },
        goal: StateSet::matching(positions, |position| beliefs.fate(position) == Fate::Won),
        safe: StateSet::matching(positions, |position| beliefs.fate(position) != Fate::Lost),
    };
    let region = attractor::solve(&beliefs.product, &objective, meter)?;
    let winners = starts.iter().filter(|start| region.won.contains(start.position));
    let holds = StateSet::of(wanted.universe(), winners.map(|start| start.state));
    Ok(Answer::new(holds, Vec::new(), Solved { beliefs: RefCell::new(beliefs), starts, objective, region }))
}

struct Solved {
    beliefs: RefCell<Beliefs>,
    starts: Vec<Start>,
    objective: Objective,
    region: Region,
}

impl Solved {
    /// The members' capacities at a start, in words.
    fn roles(team: &Team, start: &Start) -> String {
        let names =
            team.model.annotations.capacities.iter().flat_map(|capacities| &capacities.names).collect::<Vec<_>>();
        let roles = start
            .capacities
            .iter()
            .enumerate()
            .map(|(seat, &capacity)| format!("{} is {}", team.name(seat), names[capacity]));
        if team.members.is_empty() {
            String::new()
        } else {
            format!(" where {}", roles.collect::<Vec<_>>().join(" and "))
        }
    }

    /// Shows a run that the opponent wins, in one world, so that some capacities allow all its actions.
    fn show_loss(&self, inquiry: &mut Inquiry<'_>, start: &Start) -> Result<(), GaveUp> {
        let meter = &inquiry.context.meter;
        let mut round = Round::default();
        let is_lost = self.beliefs.borrow().fate(start.position) == Fate::Lost;
        // A run that has missed the goal has no position any more.
        let first = (!is_lost).then_some((start.position, start.world));
        let next = |node: Option<(Position, u32)>| {
            let Beliefs { team, worlds, conditions, product, .. } = &mut *self.beliefs.borrow_mut();
            let Some((position, world)) = node else { return Ok(Vec::new()) };
            let Some(option) = product.options_of(position).next() else { return Ok(Vec::new()) };
            let state = product.states[position as usize];
            team.round(state, &mut round, meter)?;
            let mut steps = Vec::new();
            for step in round.outcomes(product.origins[option as usize]) {
                let Some(world) = worlds.after(&team.model, world, state, step, meter)? else { continue };
                let leads_there = |outcome: &&Outcome| product.states[outcome.target as usize] == step.target;
                let onward = product.options.row(option).iter().find(leads_there).map(|outcome| outcome.target);
                match conditions.fate(step.target, worlds.knowledge(world)) {
                    Fate::Lost => steps.push((step, None)),
                    Fate::Open => steps
                        .extend(onward.filter(|&at| !self.region.won.contains(at)).map(|at| (step, Some((at, world))))),
                    Fate::Won => {}
                }
            }
            Ok(steps)
        };
        inquiry.show_course(first, |node| node.is_none(), next).map(drop)
    }
}

impl Explain for Solved {
    fn explain(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let Self { objective, region, .. } = self;
        let (state, holds) = (inquiry.reason.state, inquiry.reason.holds);
        let start =
            self.starts.iter().find(|start| start.state == state && region.won.contains(start.position) == holds);
        let start = start.expect("a state that was checked has a start");
        let beliefs = self.beliefs.borrow();
        let Beliefs { team, product, .. } = &*beliefs;
        let (title, roles) = (team.title(), Self::roles(team, start));
        if !holds {
            inquiry.say(format!("{title} cannot enforce it with any capacities; this is one lost run{roles}"));
            drop(beliefs);
            return self.show_loss(inquiry, start);
        }
        inquiry.say(format!("{title} can enforce it{roles}, whatever capacities the others have"));
        inquiry.show_plan(team, product, start.position, |position| {
            let advances = |outcome: &Outcome| region.advances(objective, position, outcome.target);
            product.options_of(position).find(|&option| product.options.row(option).iter().all(advances))
        })
    }
}
