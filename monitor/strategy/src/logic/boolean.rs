//! Atoms and the Boolean connectives.

use hypermon_specs::Expr;
use hypermon_specs::logic::{ModelFormula, Name};

use super::common::evaluator::Evaluator;
use super::common::phrases::fractions_warning;
use super::{Answer, Context, Explain, Inquiry};
use crate::model::VariableId;
use crate::{Error, GaveUp, StateSet};

pub(super) fn atom(context: &Context, expression: &Expr<Name>) -> Result<Answer, Error> {
    let mut evaluator = Evaluator::new(&context.model, expression)?;
    context.meter.spend(context.model.state_count())?;
    let holds = StateSet::matching(context.model.state_count(), |state| evaluator.value(state).holds());
    if let Some(warning) = fractions_warning(expression, evaluator.results.iter()) {
        context.warn(warning);
    }
    Ok(Answer::new(holds, Vec::new(), Values(evaluator.variables.into_iter().collect())))
}

pub(super) fn not(context: &Context, operand: &ModelFormula, wanted: &StateSet) -> Result<Answer, Error> {
    let operand = context.evaluate(operand, wanted)?;
    Ok(Answer::new(operand.holds.complement(), vec![operand], Operands { decisive: None }))
}

/// A conjunction, which a false operand decides, or a disjunction, which a true one does.
pub(super) fn junction(
    context: &Context,
    operands: &[ModelFormula],
    decisive: bool,
    wanted: &StateSet,
) -> Result<Answer, Error> {
    let mut undecided = wanted.clone();
    let mut answers = Vec::new();
    for operand in operands {
        let answer = context.evaluate(operand, &undecided)?;
        undecided = if decisive { undecided.minus(&answer.holds) } else { undecided.and(&answer.holds) };
        answers.push(answer);
    }
    let holds = if decisive { undecided.complement() } else { undecided };
    Ok(Answer::new(holds, answers, Operands { decisive: Some(decisive) }))
}

pub(super) fn iff(context: &Context, sides: &[ModelFormula; 2], wanted: &StateSet) -> Result<Answer, Error> {
    let left = context.evaluate(&sides[0], wanted)?;
    let right = context.evaluate(&sides[1], wanted)?;
    let differ = left.holds.minus(&right.holds).or(&right.holds.minus(&left.holds));
    Ok(Answer::new(differ.complement(), vec![left, right], Operands { decisive: None }))
}

/// An atom is explained by the variables that it reads.
struct Values(Vec<VariableId>);

impl Explain for Values {
    fn explain(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let model = &inquiry.context.model;
        let state = inquiry.reason.state;
        let fact = |&id: &VariableId| {
            let variable = &model.variables[id];
            format!("{} is {}", variable.name, variable.values[model.states.code(id, state) as usize].literal())
        };
        let facts: Vec<String> = self.0.iter().map(fact).collect();
        inquiry.say(if facts.is_empty() { "it is constant".to_owned() } else { facts.join(", ") });
        Ok(())
    }
}

/// A connective is explained by the first operand that decides it, or else by all.
struct Operands {
    decisive: Option<bool>,
}

impl Explain for Operands {
    fn explain(&self, inquiry: &mut Inquiry<'_>) -> Result<(), GaveUp> {
        let state = inquiry.reason.state;
        match inquiry.operands.iter().position(|operand| Some(operand.holds.contains(state)) == self.decisive) {
            Some(operand) => inquiry.follow_ups.push((operand, state)),
            None => inquiry.follow_all(state),
        }
        Ok(())
    }
}
