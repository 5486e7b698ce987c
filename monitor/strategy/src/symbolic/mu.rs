//! The modal μ-calculus, by iterating each fixpoint.

use hypermon_specs::logic::{Modality, ModelFormula, Operator};

use crate::GaveUp;
use crate::diagram::Set;
use crate::model::encoded::Encoded;

/// A formula whose variables are tied to their binders.
pub(super) enum Term {
    Given(Set),
    /// By the depth of its binder.
    Variable(usize),
    Not(Box<Term>),
    Junction {
        all: bool,
        operands: Vec<Term>,
    },
    Step {
        all: bool,
        edges: Vec<Set>,
        body: Box<Term>,
    },
    Fixpoint {
        greatest: bool,
        body: Box<Term>,
    },
}

/// Whether it reads no variable that is bound outside it, besides those in `bound`.
fn is_closed<'a>(formula: &'a ModelFormula, bound: &mut Vec<&'a str>) -> bool {
    let outside = bound.len();
    match &formula.operator {
        Operator::Recursion(name) => return bound.contains(&name.text.as_str()),
        Operator::Fixpoint(fixpoint) => bound.push(&fixpoint.variable.text),
        _ => {}
    }
    let is_closed = formula.operands().iter().all(|operand| is_closed(operand, bound));
    bound.truncate(outside);
    is_closed
}

/// The edges that a modality follows.
pub(super) fn edges(model: &Encoded, modality: &Modality) -> Result<Vec<Set>, GaveUp> {
    let Some(event) = &modality.event else { return Ok(model.steps.all.clone()) };
    let space = &model.space;
    model.steps.select(space, |part| Ok(if part.event == event.text { space.all() } else { space.none() }))
}

/// Where all of these edges, or some, lead into `targets`.
pub(super) fn step(model: &Encoded, all: bool, edges: &[Set], targets: &Set) -> Result<Set, GaveUp> {
    let Encoded { space, steps, states, .. } = model;
    if all {
        states.minus(&steps.before(space, edges, &states.minus(targets)?)?)
    } else {
        states.and(&steps.before(space, edges, targets)?)
    }
}

impl Term {
    /// `closed` evaluates the subformulas that no iteration changes, so that each is evaluated once.
    pub fn compile<'a>(
        model: &Encoded,
        formula: &'a ModelFormula,
        binders: &mut Vec<&'a str>,
        closed: &mut dyn FnMut(&'a ModelFormula) -> Result<Set, GaveUp>,
    ) -> Result<Self, GaveUp> {
        if !binders.is_empty() && is_closed(formula, &mut Vec::new()) {
            return Ok(Self::Given(closed(formula)?));
        }
        let outside = binders.len();
        if let Operator::Fixpoint(fixpoint) = &formula.operator {
            binders.push(&fixpoint.variable.text);
        }
        let operands = formula.operands().iter().map(|operand| Self::compile(model, operand, binders, closed));
        let mut operands = operands.collect::<Result<Vec<_>, _>>()?;
        binders.truncate(outside);
        Ok(match &formula.operator {
            Operator::Recursion(name) => {
                Self::Variable(binders.iter().rposition(|&bound| bound == name.text).expect("the names were checked"))
            }
            Operator::Not(_) => Self::Not(Box::new(operands.remove(0))),
            Operator::And(_) | Operator::Or(_) => {
                Self::Junction { all: matches!(formula.operator, Operator::And(_)), operands }
            }
            Operator::Modality(modality) => {
                Self::Step { all: modality.every, edges: edges(model, modality)?, body: Box::new(operands.remove(0)) }
            }
            Operator::Fixpoint(fixpoint) => {
                Self::Fixpoint { greatest: fixpoint.greatest, body: Box::new(operands.remove(0)) }
            }
            _ => unreachable!("a fixpoint variable inside another logic is refused when the names are checked"),
        })
    }

    /// `values` has the current value of each enclosing fixpoint.
    pub fn evaluate(&self, model: &Encoded, values: &mut Vec<Set>) -> Result<Set, GaveUp> {
        let extreme = |all: bool| if all { model.states.clone() } else { model.space.none() };
        match self {
            Self::Given(states) => Ok(states.clone()),
            Self::Variable(depth) => Ok(values[*depth].clone()),
            Self::Not(operand) => model.states.minus(&operand.evaluate(model, values)?),
            Self::Junction { all, operands } => operands.iter().try_fold(extreme(*all), |so_far, operand| {
                let holds = operand.evaluate(model, values)?;
                if *all { so_far.and(&holds) } else { so_far.or(&holds) }
            }),
            Self::Step { all, edges, body } => step(model, *all, edges, &body.evaluate(model, values)?),
            Self::Fixpoint { greatest, body } => {
                let mut value = extreme(*greatest);
                loop {
                    model.space.tick()?;
                    values.push(value.clone());
                    let next = body.evaluate(model, values)?;
                    values.pop();
                    if next == value {
                        return Ok(value);
                    }
                    value = next;
                }
            }
        }
    }
}
