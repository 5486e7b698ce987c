//! `bind`: every run on which the agents follow their strategies meets the goal.

use hypermon_specs::logic::Binding;
use hypermon_specs::{Diagnostic, Span};

use crate::limits::Meter;
use crate::logic::common::ltl::{self, Played};
use crate::logic::common::team::Team;
use crate::logic::{Answer, Context, Explain, Inquiry};
use crate::solver::uniform::{BlindGame, Seat};
use crate::solver::{Game, Round};
use crate::{AgentId, Error, GaveUp, StateId, StateSet};

/// What it takes to set up a game, however small.
const SETUP_WORK: usize = 500;

pub(in crate::logic) fn bind(
    context: &Context,
    syntax: &Binding,
    span: &Span,
    wanted: &StateSet,
) -> Result<Answer, Error> {
    let agents = context.agents(syntax.bound.iter().map(|(agent, _)| agent))?;
    let outer = context.assignment.borrow().bound.clone();
    let mut bound: Vec<(AgentId, usize)> = outer.iter().copied().filter(|(agent, _)| !agents.contains(agent)).collect();
    for (agent, (_, name)) in agents.into_iter().zip(&syntax.bound) {
        let variable = context.assignment.borrow().variables.iter().rposition(|(known, _)| *known == name.text);
        let variable = variable.ok_or_else(|| {
            Diagnostic::new(format!("there is no strategy `{}` here", name.text), name.span.clone())
                .with_help(format!("put `exists {0}:` or `forall {0}:` in front", name.text))
        })?;
        bound.push((agent, variable));
    }
    context.meter.spend(SETUP_WORK + context.model.labels.labels.len() + wanted.universe() / 8)?;
    let team = Team::new(context, bound.iter().map(|&(agent, _)| agent).collect());
    let game = Following { context, team, bound: &bound };
    let reached = game.reach(wanted, span)?;

    context.assignment.borrow_mut().bound.clone_from(&bound);
    let operands =
        syntax.goal.operands.iter().map(|operand| context.evaluate(operand, &reached)).collect::<Result<Vec<_>, _>>();
    context.assignment.borrow_mut().bound = outer;
    let operands = operands?;

    let played = ltl::play(context, &game, (&syntax.goal.shape, &operands), span, wanted)?;
    context.assignment.borrow_mut().latest_bytes += played.bytes();
    Ok(Answer::new(played.won.clone(), operands, Solved(played)))
}

/// The game in which the bound agents follow their strategies, and the opponent chooses for the rest.
struct Following<'a> {
    context: &'a Context,
    team: Team,
    bound: &'a [(AgentId, usize)],
}

impl Following<'_> {
    /// The states that runs from `starts` visit.
    fn reach(&self, starts: &StateSet, span: &Span) -> Result<StateSet, Error> {
        let mut reached = starts.clone();
        let mut agenda: Vec<StateId> = starts.iter().collect();
        let mut round = Round::default();
        while let Some(state) = agenda.pop() {
            self.round(state, &mut round, &self.context.meter)?;
            if round.options.len() == 0 {
                let message = format!("some strategies leave no transition in {}", self.team.model.state_name(state));
                let help = "`bind` needs every combination of the agents' actions to lead somewhere";
                return Err(Diagnostic::new(message, span.clone()).with_help(help).into());
            }
            for outcome in &round.forced {
                if !reached.contains(outcome.target) {
                    reached.insert(outcome.target);
                    agenda.push(outcome.target);
                }
            }
        }
        Ok(reached)
    }
}

impl Game for Following<'_> {
    fn round(&self, state: StateId, round: &mut Round, meter: &Meter) -> Result<(), GaveUp> {
        let pick = |seat: Seat| {
            let observation = self.team.observation(seat, state);
            let (_, candidate) = &mut self.context.assignment.borrow_mut().variables[self.bound[seat].1];
            candidate.pick(state, observation, self.team.menu(seat, observation))
        };
        self.team.round_with(&pick, state, round, meter)?;
        round.concede();
        Ok(())
    }
}

struct Solved(Played);

impl Explain for Solved {
    fn explain(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        inquiry.say(match inquiry.reason.holds {
            true => "every run under these strategies does so, as this one does",
            false => "this run under these strategies does not",
        });
        self.0.show_run(inquiry)
    }
}
