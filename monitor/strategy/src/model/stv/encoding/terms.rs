//! STV's expressions, evaluated in all states at once.

use hypermon_specs::{Diagnostic, Value};

use crate::diagram::{Cases, Set, Space};
use crate::model::stv::term::{Kind, Symbol, Term, UNDEFINED};
use crate::{Error, GaveUp};

pub(super) struct Calculator<'a> {
    pub space: &'a Space,
    pub variables: hashbrown::HashMap<Symbol, Cases<i32>>,
    /// Where a computation fails. That is an error only if a run gets there.
    pub faults: Vec<(Set, Diagnostic)>,
}

impl Calculator<'_> {
    /// Where a term is true. It is computed only in `context`, so only there can it fail.
    pub fn truth(&mut self, term: &Term, context: &Set) -> Result<Set, Error> {
        Ok(self.value(term, context)?.such_that(self.space, |&number| number != 0)?)
    }

    pub fn value(&mut self, term: &Term, context: &Set) -> Result<Cases<i32>, Error> {
        let space = self.space;
        Ok(match &term.kind {
            Kind::Variable(symbol) => {
                self.variables.get(symbol).cloned().unwrap_or_else(|| Cases::constant(space, UNDEFINED))
            }
            Kind::Not(operand) => Cases::either(&self.truth(operand, context)?, 0, 1),
            Kind::And(operands) | Kind::Or(operands) => {
                let decisive = matches!(term.kind, Kind::Or(_));
                let mut open = space.all();
                for operand in operands {
                    let truth = self.truth(operand, &context.and(&open)?)?;
                    open = if decisive { open.minus(&truth)? } else { open.and(&truth)? };
                }
                Cases::either(&open, (!decisive).into(), decisive.into())
            }
            Kind::Compare(comparison, sides) => {
                let holds = |left: &i32, right: &i32| {
                    i32::from(comparison.holds(&Value::Int((*left).into()), &Value::Int((*right).into())))
                };
                self.value(&sides[0], context)?.combine(space, &self.value(&sides[1], context)?, holds)?
            }
            Kind::Chain(operands, operators) => {
                let mut left = self.value(&operands[0], context)?;
                for (&operator, operand) in operators.iter().zip(&operands[1..]) {
                    let right = self.value(operand, context)?;
                    let apply = |&one: &i32, &other: &i32| term.apply(operator, one, other).map_err(|_| (one, other));
                    let results = left.combine(space, &right, apply)?;
                    left = self.successes(&results, context, |one, other| term.apply(operator, one, other).err())?;
                }
                left
            }
            Kind::Number(_) | Kind::Knowledge(..) | Kind::Uncertainty(..) => {
                Cases::constant(space, term.evaluate(&|_| UNDEFINED)?)
            }
        })
    }

    /// Notes the results that are faults, each given by its operands, and returns the others.
    fn successes(
        &mut self,
        results: &Cases<Result<i32, (i32, i32)>>,
        context: &Set,
        fault: impl Fn(i32, i32) -> Option<Diagnostic>,
    ) -> Result<Cases<i32>, GaveUp> {
        let mut numbers = Cases::default();
        for (result, set) in results.iter() {
            match *result {
                Ok(number) => numbers.add(number, set.clone())?,
                Err((left, right)) => {
                    let place = set.and(context)?;
                    self.faults.extend(fault(left, right).map(|fault| (place, fault)));
                }
            }
        }
        Ok(numbers)
    }
}
