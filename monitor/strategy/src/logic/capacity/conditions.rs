//! A goal's operands, which may ask what agents know of the capacities.

use hypermon_specs::logic::{Goal, ModelFormula, Operator, Temporal};
use hypermon_specs::{Diagnostic, Span};

use super::worlds::Assignments;
use crate::logic::Context;
use crate::logic::common::goal;
use crate::model::annotations::Capacities;
use crate::model::unknown;
use crate::solver::Horizon;
use crate::{AgentId, Error, Interner, StateId, StateSet};

pub(in crate::logic) fn misplaced(span: &Span) -> Diagnostic {
    Diagnostic::new("a capacity can be tested only as what an agent knows in a `capable` goal", span.clone())
        .with_help("write `<<a>> capable F K[a] (b is admin)`; to compare values, write `==`")
}

/// Where a run stands with its goal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Fate {
    Won,
    Open,
    Lost,
}

/// A Boolean combination of tests.
enum Condition<T> {
    Test(T),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
    Iff(Vec<Self>),
}

enum Test {
    States(StateSet),
    /// The knower at this position has ruled out all these assignments.
    RulesOut(usize, StateSet),
}

impl<T> Condition<T> {
    fn new(formula: &ModelFormula, test: &mut impl FnMut(&ModelFormula) -> Result<T, Error>) -> Result<Self, Error> {
        let mut parts = || formula.operands().iter().map(|part| Self::new(part, test)).collect::<Result<Vec<_>, _>>();
        Ok(match &formula.operator {
            Operator::Not(_) => Self::Not(Box::new(parts()?.remove(0))),
            Operator::And(_) => Self::All(parts()?),
            Operator::Or(_) => Self::Any(parts()?),
            Operator::Iff(_) => Self::Iff(parts()?),
            _ => Self::Test(test(formula)?),
        })
    }

    fn holds(&self, passes: &impl Fn(&T) -> bool) -> bool {
        match self {
            Self::Test(test) => passes(test),
            Self::Not(part) => !part.holds(passes),
            Self::All(parts) => parts.iter().all(|part| part.holds(passes)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(passes)),
            Self::Iff(sides) => sides[0].holds(passes) == sides[1].holds(passes),
        }
    }
}

pub(super) struct Conditions {
    temporal: Temporal,
    operands: Vec<Condition<Test>>,
}

impl Conditions {
    /// Also gives the agents whose knowledge they ask about.
    pub fn new(
        context: &Context,
        capacities: &Capacities,
        assignments: &Assignments,
        goal: &Goal,
    ) -> Result<(Self, Vec<AgentId>), Error> {
        let mut knowers = Interner::default();
        let mut test = |formula: &ModelFormula| match &formula.operator {
            Operator::Knowledge(knowledge) if is_about_capacities(&knowledge.fact) => {
                let fact = Condition::new(&knowledge.fact, &mut |part| capacity_test(context, capacities, part))?;
                context.meter.spend(assignments.0.len() * knowledge.fact.parts().len())?;
                let against = assignments.matching(|given| !fact.holds(&|&(agent, capacity)| given[agent] == capacity));
                Ok(Test::RulesOut(knowers.insert_full(context.agent(&knowledge.agent)?).0, against))
            }
            _ => Ok(Test::States(context.everywhere(formula)?.holds)),
        };
        let operands =
            goal.operands.iter().map(|operand| Condition::new(operand, &mut test)).collect::<Result<_, _>>()?;
        Ok((Self { temporal: goal.temporal, operands }, knowers.into_iter().collect()))
    }

    pub fn horizon(&self) -> Horizon {
        goal::objective(self.temporal, &false, &false).horizon
    }

    /// Of an undecided run that arrives in a state.
    pub fn fate(&self, state: StateId, knowledge: &[StateSet]) -> Fate {
        let passes = |test: &Test| match test {
            Test::States(states) => states.contains(state),
            Test::RulesOut(knower, assignments) => knowledge[*knower].and(assignments).is_empty(),
        };
        let [first, last] = [0, self.operands.len() - 1].map(|operand| self.operands[operand].holds(&passes));
        let objective = goal::objective(self.temporal, &first, &last);
        match (objective.goal, objective.safe) {
            (true, _) => Fate::Won,
            (false, true) => Fate::Open,
            (false, false) => Fate::Lost,
        }
    }
}

fn is_about_capacities(formula: &ModelFormula) -> bool {
    match formula.operator {
        Operator::Capacity(_) => true,
        Operator::Not(_) | Operator::And(_) | Operator::Or(_) | Operator::Iff(_) => {
            formula.operands().iter().any(is_about_capacities)
        }
        _ => false,
    }
}

fn capacity_test(
    context: &Context,
    capacities: &Capacities,
    formula: &ModelFormula,
) -> Result<(AgentId, usize), Error> {
    let Operator::Capacity(test) = &formula.operator else {
        let error = Diagnostic::new("knowledge of capacities cannot be mixed with other facts", formula.span.clone());
        return Err(error.with_help("move this out of the `K[...]`").into());
    };
    let names = capacities.names.iter().map(String::as_str);
    let capacity = names.clone().position(|name| name == test.capacity.text);
    Ok((context.agent(&test.agent)?, capacity.ok_or_else(|| unknown("capacity", &test.capacity, names))?))
}
