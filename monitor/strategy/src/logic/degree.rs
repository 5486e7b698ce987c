//! Fuzzy ATL: labels lie between 0 and 1, `&` takes the least, `|` the greatest, and a coalition the best worst case.

use hypermon_specs::logic::{Ability, Degree, ModelFormula, Name, Operator};
use hypermon_specs::{Diagnostic, Expr, Span, Value};

use super::common::evaluator::Evaluator;
use super::common::goal::{self, Truths};
use super::common::team::Team;
use super::{Answer, Context, Explain, Inquiry};
use crate::solver::{Game, Horizon, Objective, Round, attractor, worklist};
use crate::{Amount, Error, GaveUp, StateId, StateSet};

/// A degree for each state.
type Degrees = Vec<Amount>;

impl Truths for Degrees {
    fn and(&self, other: &Self) -> Self {
        self.iter().zip(other).map(|(&a, &b)| a.min(b)).collect()
    }

    fn not(&self) -> Self {
        self.iter().map(|&degree| Amount::ONE - degree).collect()
    }

    fn nowhere(&self) -> Self {
        vec![Amount::ZERO; self.len()]
    }
}

fn or(left: &Degrees, right: &Degrees) -> Degrees {
    left.iter().zip(right).map(|(&a, &b)| a.max(b)).collect()
}

pub(super) fn evaluate(context: &Context, syntax: &Degree) -> Result<Answer, Error> {
    let (degrees, game) = match &syntax.graded.operator {
        Operator::Ability(ability) if !ability.coalition.dual => {
            let (team, objective) = game_of(context, ability)?;
            (solve(context, &team, &objective)?, Some((team, objective)))
        }
        _ => (grade(context, &syntax.graded)?, None),
    };
    let passes =
        |state: StateId| syntax.comparison.holds(&degrees[state as usize].as_f64().into(), &syntax.threshold.into());
    Ok(Answer::new(StateSet::matching(degrees.len(), passes), Vec::new(), Graded { degrees, game }))
}

fn grade(context: &Context, formula: &ModelFormula) -> Result<Degrees, Error> {
    let states = context.model.state_count();
    context.meter.spend(states)?;
    context.meter.afford(48 * states)?;
    let fold = |operands: &[ModelFormula], start: Amount, join: fn(&Degrees, &Degrees) -> Degrees| {
        let mut all = vec![start; states];
        for operand in operands {
            all = join(&all, &grade(context, operand)?);
        }
        Ok::<_, Error>(all)
    };
    Ok(match &formula.operator {
        Operator::Atom(expression) => label(context, expression, &formula.span)?,
        Operator::Not(operand) => grade(context, operand)?.not(),
        Operator::And(operands) => fold(operands, Amount::ONE, Truths::and)?,
        Operator::Or(operands) => fold(operands, Amount::ZERO, or)?,
        Operator::Iff(sides) => {
            let left = grade(context, &sides[0])?;
            let right = grade(context, &sides[1])?;
            or(&left.not(), &right).and(&or(&left, &right.not()))
        }
        Operator::Ability(ability) => {
            let (team, objective) = game_of(context, ability)?;
            match ability.coalition.dual {
                true => solve(context, &team, &goal::opposite(&objective))?.not(),
                false => solve(context, &team, &objective)?,
            }
        }
        _ => {
            let holds = context.everywhere(formula)?.holds;
            (0..states as StateId).map(|state| if holds.contains(state) { Amount::ONE } else { Amount::ZERO }).collect()
        }
    })
}

fn label(context: &Context, expression: &Expr<Name>, span: &Span) -> Result<Degrees, Diagnostic> {
    let mut evaluator = Evaluator::new(&context.model, expression)?;
    let degree = |state| match evaluator.value(state) {
        Value::Null | Value::Bool(false) => Ok(Amount::ZERO),
        Value::Bool(true) => Ok(Amount::ONE),
        value => value.as_f64().and_then(Amount::new).filter(|&degree| degree <= Amount::ONE).ok_or_else(|| {
            let state = context.model.state_name(state);
            Diagnostic::new(
                format!("a degree lies from 0 to 1, but this is {} in state {state}", value.literal()),
                span.clone(),
            )
        }),
    };
    (0..context.model.state_count() as StateId).map(degree).collect()
}

fn game_of(context: &Context, ability: &Ability) -> Result<(Team, Objective<Degrees>), Error> {
    let team = Team::new(context, context.agents(&ability.coalition.agents)?);
    let operands =
        ability.goal.operands.iter().map(|operand| grade(context, operand)).collect::<Result<Vec<_>, _>>()?;
    Ok((team, goal::objective(ability.goal.temporal, &operands[0], &operands[operands.len() - 1])))
}

fn solve(context: &Context, team: &Team, objective: &Objective<Degrees>) -> Result<Degrees, GaveUp> {
    let Objective { horizon, goal, safe } = objective;
    let mut round = Round::default();
    let mut step = |state: StateId, next: &Degrees| {
        team.round(state, &mut round, &context.meter)?;
        Ok(round.value(Amount::ONE, |target| next[target as usize]).unwrap_or(Amount::ZERO))
    };
    let mut degrees = match horizon {
        Horizon::Next => return (0..goal.len() as StateId).map(|state| step(state, goal)).collect(),
        Horizon::Reach => goal.clone(),
        Horizon::Stay => or(goal, safe),
    };
    let open = StateSet::matching(goal.len(), |state| goal[state as usize] < safe[state as usize]);
    worklist::update_until_stable(&*context.model, &open, &context.meter, |state| {
        let at = state as usize;
        let degree = goal[at].max(safe[at].min(step(state, &degrees)?));
        let has_changed = degrees[at] != degree;
        degrees[at] = degree;
        Ok(has_changed)
    })?;
    Ok(degrees)
}

struct Graded {
    degrees: Degrees,
    /// Set if the graded formula is a coalition's ability.
    game: Option<(Team, Objective<Degrees>)>,
}

impl Explain for Graded {
    fn explain(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let degree = self.degrees[inquiry.reason.state as usize];
        inquiry.reason.measure = Some(degree.as_f64());
        inquiry.say(format!("the degree is {degree}"));
        let Some((team, graded)) = self.game.as_ref().filter(|_| degree > Amount::ZERO) else { return Ok(()) };
        // A strategy makes sure of a degree just when it wins the plain game on the labels that are at least that high.
        let at_least = |degrees: &Degrees| StateSet::matching(degrees.len(), |state| degrees[state as usize] >= degree);
        let objective =
            Objective { horizon: graded.horizon, goal: at_least(&graded.goal), safe: at_least(&graded.safe) };
        let region = attractor::solve(team, &objective, &inquiry.context.meter)?;
        inquiry.say(format!("the degree is {degree}, the most that {} can make sure of", team.title()));
        inquiry.show_turns(team, &vec![false; team.members.len()], &objective, &region)
    }
}
