//! ATL*: a coalition that sees the state and remembers the run, with an LTL goal. CTL* is the case of no agents.

use hypermon_specs::logic::{PathAbility, PathFormula};
use hypermon_specs::{Diagnostic, Span};

use super::common::ltl::{self, Played};
use super::common::team::Team;
use super::{Answer, Context, Explain, Inquiry};
use crate::{Error, GaveUp, StateSet};

pub(super) fn evaluate(
    context: &Context,
    syntax: &PathAbility,
    span: &Span,
    wanted: &StateSet,
) -> Result<Answer, Error> {
    let team = Team::new(context, context.agents(&syntax.coalition.agents)?);
    let operands =
        syntax.goal.operands.iter().map(|operand| context.everywhere(operand)).collect::<Result<Vec<_>, _>>()?;
    let dual = syntax.coalition.dual;
    let goal = if dual { PathFormula::Not(Box::new(syntax.goal.shape.clone())) } else { syntax.goal.shape.clone() };
    let played = ltl::play(context, &team, (&goal, &operands), span, wanted)?;
    // Seeing less cannot turn a loss into a win, but it leaves a win unproved.
    if !played.won.is_empty() && !team.sees_everything() {
        let message = format!("{} would succeed if it saw the whole state, which it does not", team.title());
        let help =
            "with nested temporal operators, ask for a strategy on what it sees: `exists x: bind(AGENT: x) GOAL`";
        return Err(Diagnostic::new(message, span.clone()).with_help(help).into());
    }
    let holds = if dual { played.won.complement() } else { played.won.clone() };
    Ok(Answer::new(holds, operands, Solved { team, dual, played }))
}

struct Solved {
    team: Team,
    dual: bool,
    played: Played,
}

impl Explain for Solved {
    fn explain(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let Self { team, dual, played } = self;
        let wins = inquiry.reason.holds != *dual;
        let verb = if *dual { "prevent" } else { "enforce" };
        inquiry.say(match (team.members.is_empty(), wins, dual) {
            (true, true, false) => "every run does so".to_owned(),
            (true, true, true) => "no run does so".to_owned(),
            (true, false, false) => "some run does not".to_owned(),
            (true, false, true) => "some run does so".to_owned(),
            (false, true, _) => format!("{} can {verb} it, as on this run", team.title()),
            (false, false, _) => {
                format!("{} cannot {verb} it; every strategy loses some run, as one does here", team.title())
            }
        });
        if wins && team.members.is_empty() {
            return Ok(());
        }
        if wins {
            played.show_strategy(inquiry, team)?;
        }
        played.show_run(inquiry)
    }
}
