//! Each operator's set of states, from those of its operands. The formula's names have been checked.

use std::cell::RefCell;

use hypermon_specs::logic::{Ability, ModelFormula, Name, Operator, Uncertainty};
use hypermon_specs::{Expr, Value};

use super::contest::Contest;
use super::mu::{self, Term};
use super::team::Team;
use super::{atoms, uncertainty};
use crate::diagram::{Cases, Set};
use crate::logic::{Truths, objective, opposite};
use crate::model::encoded::Encoded;
use crate::solver::Objective;
use crate::{AgentId, GaveUp, Interner, Options};

/// An evaluated subformula.
pub(super) struct Answer<'a> {
    pub formula: &'a ModelFormula,
    /// Right for the states that were wanted, and for all unless a strategy was looked for.
    pub holds: Set,
    pub operands: Vec<Answer<'a>>,
    pub work: Work<'a>,
}

/// What is kept for the evidence.
pub(super) enum Work<'a> {
    Nothing,
    Knower(AgentId),
    Tuples(AgentId, Vec<Set>),
    Contest(Box<Contest<'a>>),
}

pub(super) struct Evaluation<'a> {
    pub model: &'a Encoded,
    pub options: &'a Options,
    pub warnings: RefCell<Interner<String>>,
}

/// Lets the explicit logics' table of objectives serve sets whose operations can fail.
impl Truths for Result<Set, GaveUp> {
    fn and(&self, other: &Self) -> Self {
        self.clone()?.and(&other.clone()?)
    }

    fn not(&self) -> Self {
        Ok(self.clone()?.not())
    }

    fn nowhere(&self) -> Self {
        Truths::and(self, &Truths::not(self))
    }
}

impl<'a> Evaluation<'a> {
    pub fn evaluate(&self, formula: &'a ModelFormula, wanted: &Set) -> Result<Answer<'a>, GaveUp> {
        let (model, states) = (self.model, &self.model.states);
        model.space.tick()?;
        let answer = |holds, operands, work| Ok(Answer { formula, holds, operands, work });
        match &formula.operator {
            Operator::Atom(expression) => answer(self.atom(expression)?, Vec::new(), Work::Nothing),
            Operator::Not(operand) => {
                let operand = self.evaluate(operand, wanted)?;
                answer(states.minus(&operand.holds)?, vec![operand], Work::Nothing)
            }
            Operator::And(operands) | Operator::Or(operands) => {
                let decisive = matches!(formula.operator, Operator::Or(_));
                let (mut undecided, mut answers) = (states.clone(), Vec::new());
                for operand in operands {
                    let next = self.evaluate(operand, &undecided.and(wanted)?)?;
                    undecided = if decisive { undecided.minus(&next.holds)? } else { undecided.and(&next.holds)? };
                    answers.push(next);
                }
                answer(if decisive { states.minus(&undecided)? } else { undecided }, answers, Work::Nothing)
            }
            Operator::Iff(_) => {
                let sides = self.operands(formula, wanted)?;
                answer(sides[0].holds.iff(&sides[1].holds)?.and(states)?, sides, Work::Nothing)
            }
            Operator::Knowledge(syntax) => {
                let (agent, fact) = (self.agent(&syntax.agent), self.operands(formula, states)?);
                let doubting = model.lookalikes(agent, &states.minus(&fact[0].holds)?)?;
                answer(states.minus(&doubting)?, fact, Work::Knower(agent))
            }
            Operator::Uncertainty(syntax) => self.uncertainty(formula, syntax),
            Operator::Ability(syntax) => self.ability(formula, syntax, wanted),
            Operator::Modality(modality) => {
                let body = self.operands(formula, states)?;
                answer(
                    mu::step(model, modality.every, &mu::edges(model, modality)?, &body[0].holds)?,
                    body,
                    Work::Nothing,
                )
            }
            Operator::Fixpoint(_) => {
                let mut operands = Vec::new();
                let term = Term::compile(model, formula, &mut Vec::new(), &mut |closed| {
                    operands.push(self.evaluate(closed, states)?);
                    Ok(operands[operands.len() - 1].holds.clone())
                })?;
                answer(term.evaluate(model, &mut Vec::new())?, operands, Work::Nothing)
            }
            _ => unreachable!("other logics are refused before any is evaluated"),
        }
    }

    fn operands(&self, formula: &'a ModelFormula, wanted: &Set) -> Result<Vec<Answer<'a>>, GaveUp> {
        formula.operands().iter().map(|operand| self.evaluate(operand, wanted)).collect()
    }

    fn agent(&self, name: &Name) -> AgentId {
        crate::model::find_agent(&self.model.agents, name).expect("the formula's names were checked")
    }

    fn atom(&self, expression: &Expr<Name>) -> Result<Set, GaveUp> {
        let values = atoms::value(self.model, expression)?;
        let warning = crate::logic::fractions_warning(expression, values.iter().map(|(value, _)| value));
        self.warnings.borrow_mut().extend(warning);
        values.such_that(&self.model.space, Value::holds)?.and(&self.model.states)
    }

    fn uncertainty(&self, formula: &'a ModelFormula, syntax: &'a Uncertainty) -> Result<Answer<'a>, GaveUp> {
        let (model, agent) = (self.model, self.agent(&syntax.agent));
        let (mut secrets, mut operands) = (Vec::new(), Vec::new());
        for secret in &syntax.secrets {
            if let Operator::Atom(expression) = &secret.operator {
                secrets.push(atoms::value(model, expression)?);
            } else {
                operands.push(self.evaluate(secret, &model.states)?);
                secrets.push(Cases::either(&operands[operands.len() - 1].holds, true.into(), false.into()));
            }
        }
        let tuples = uncertainty::tuples(model, &secrets)?;
        let holds = uncertainty::holding(model, agent, &tuples, syntax)?;
        Ok(Answer { formula, holds, operands, work: Work::Tuples(agent, tuples) })
    }

    fn ability(&self, formula: &'a ModelFormula, syntax: &Ability, wanted: &Set) -> Result<Answer<'a>, GaveUp> {
        let (states, dual) = (&self.model.states, syntax.coalition.dual);
        let operands = self.operands(formula, states)?;
        let [first, last] = [0, operands.len() - 1].map(|at| Ok(operands[at].holds.clone()));
        let asked = objective(syntax.goal.temporal, &first, &last);
        let Objective { horizon, goal, safe } = if dual { opposite(&asked) } else { asked };
        let objective = Objective { horizon, goal: goal?.and(states)?, safe: safe?.and(states)? };
        let members = syntax.coalition.agents.iter().map(|name| self.agent(name)).collect();
        let contest = Contest::decide(Team::new(self.model, members, self.options)?, objective, wanted, self.options)?;
        let holds = if dual { states.minus(&contest.won)? } else { contest.won.clone() };
        Ok(Answer { formula, holds, operands, work: Work::Contest(Box::new(contest)) })
    }
}

impl Answer<'_> {
    /// The answer and those below it.
    pub fn parts(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.operands.iter().flat_map(Self::parts)).collect()
    }
}
