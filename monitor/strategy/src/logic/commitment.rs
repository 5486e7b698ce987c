//! Strategy Logic with simple goals: in every round the agents choose in the order of their quantifiers.

use hypermon_specs::logic::Commitment;

use super::common::goal;
use super::common::team::Team;
use super::common::turns::Turns;
use super::{Answer, Context, Explain, Inquiry};
use crate::solver::{Game, Objective, Region, Round, worklist};
use crate::{Error, GaveUp};

pub(super) fn evaluate(context: &Context, syntax: &Commitment) -> Result<Answer, Error> {
    let team = Team::new(context, context.agents(syntax.prefix.iter().flat_map(|block| &block.agents))?);
    let hostile: Vec<bool> = syntax.prefix.iter().flat_map(|block| block.agents.iter().map(|_| block.dual)).collect();
    let (objective, operands) = goal::evaluate(context, &syntax.goal)?;
    let mut round = Round::default();
    let region = worklist::region(&*context.model, &objective, &context.meter, |state, inside| {
        team.round(state, &mut round, &context.meter)?;
        Ok(Turns { round: &round, hostile: &hostile, accepts: |target| inside.contains(target) }.are_won())
    })?;
    Ok(Answer::new(region.won.clone(), operands, Solved { team, hostile, objective, region }))
}

struct Solved {
    team: Team,
    hostile: Vec<bool>,
    objective: Objective,
    region: Region,
}

impl Explain for Solved {
    fn explain(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let Self { team, hostile, objective, region } = self;
        let order = (0..hostile.len()).map(|seat| team.name(seat)).collect::<Vec<_>>().join(", then ");
        if inquiry.reason.holds {
            inquiry.say(format!("it can be enforced when the order of choosing is {order}"));
            return inquiry.show_turns(team, hostile, objective, region);
        }
        inquiry.say(format!("it cannot be enforced when the order of choosing is {order}; this is one lost run"));
        inquiry.show_loss(&Team::new(inquiry.context, Vec::new()), objective, &region.won)
    }
}
