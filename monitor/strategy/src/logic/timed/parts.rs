//! A timed formula as a list of parts, each after its operands.

use hypermon_specs::logic::{Goal, ModelFormula, Name, Operator, Temporal};
use hypermon_specs::{Diagnostic, Expr};

use crate::logic::Context;
use crate::logic::common::cuts::Allowance;
use crate::model::annotations::{ClockTest, Timing};
use crate::{Error, StateSet};

pub(super) struct Part {
    pub kind: Kind,
    pub operands: Vec<usize>,
    pub text: String,
}

pub(super) enum Kind {
    /// It reads neither clocks nor edges.
    States(StateSet),
    Clock(ClockTest),
    Not,
    All,
    Any,
    Iff,
    Freeze(usize),
    /// `cut`, or with no allowance `A`, whose dual is `E`.
    Goal {
        allowance: Option<Allowance>,
        dual: bool,
        temporal: Temporal,
    },
}

pub(super) struct Parts {
    pub list: Vec<Part>,
    /// The model's clocks, then one for each `clock` operator.
    pub clocks: Vec<String>,
    /// The formula's clocks that are set to 0 later than at the start.
    pub restarted: Vec<usize>,
    in_scope: Vec<usize>,
}

/// Whether a formula reads an edge or a clock.
pub(super) fn needs_time(formula: &ModelFormula, is_clock: &impl Fn(&Name) -> bool) -> bool {
    formula.parts().iter().any(|part| match &part.operator {
        Operator::Atom(atom) => atom.leaves().into_iter().any(is_clock),
        operator => matches!(operator, Operator::Freeze(_)) || operator.follows_edges(),
    })
}

impl Parts {
    pub fn new(context: &Context, timing: &Timing, formula: &ModelFormula) -> Result<Self, Error> {
        let in_scope = (0..timing.clocks.len()).collect();
        let mut parts = Self { list: Vec::new(), clocks: timing.clocks.clone(), restarted: Vec::new(), in_scope };
        parts.add(context, formula, false)?;
        Ok(parts)
    }

    fn clock(&self, name: &Name) -> Option<usize> {
        self.in_scope.iter().copied().find(|&clock| self.clocks[clock] == name.text)
    }

    /// `is_later` says that it stands inside a goal.
    fn add(&mut self, context: &Context, formula: &ModelFormula, is_later: bool) -> Result<usize, Error> {
        let scope = self.in_scope.len();
        let goal = |allowance, dual, goal: &Goal| Kind::Goal { allowance, dual, temporal: goal.temporal };
        let kind = match &formula.operator {
            _ if !needs_time(formula, &|name| self.clock(name).is_some()) => {
                Kind::States(context.everywhere(formula)?.holds)
            }
            Operator::Atom(atom) => {
                Kind::Clock(self.test(atom).ok_or_else(|| Diagnostic::new(ClockTest::FORM, formula.span.clone()))?)
            }
            Operator::Not(_) => Kind::Not,
            Operator::And(_) => Kind::All,
            Operator::Or(_) => Kind::Any,
            Operator::Iff(_) => Kind::Iff,
            Operator::Freeze(freeze) => Kind::Freeze(self.declare(context, &freeze.clock, is_later)?),
            Operator::Cut(cut) => goal(Some(Allowance::new(context, &cut.bounds, &formula.span)?), false, &cut.goal),
            Operator::Ability(ability) if ability.coalition.agents.is_empty() => {
                goal(None, ability.coalition.dual, &ability.goal)
            }
            _ => {
                let error =
                    Diagnostic::new("this operator is not defined on a model with clocks", formula.span.clone());
                return Err(error.with_help("use `cut`, `A` or `E`, with one temporal operator each").into());
            }
        };
        let mut operands = Vec::new();
        for operand in formula.operands().iter().filter(|_| !matches!(kind, Kind::States(_))) {
            operands.push(self.add(context, operand, is_later || matches!(kind, Kind::Goal { .. }))?);
        }
        self.in_scope.truncate(scope);
        self.list.push(Part { kind, operands, text: formula.text() });
        Ok(self.list.len() - 1)
    }

    fn declare(&mut self, context: &Context, name: &Name, is_later: bool) -> Result<usize, Diagnostic> {
        if self.clock(name).is_some() || context.model.variables.iter().any(|variable| variable.name == name.text) {
            return Err(Diagnostic::new(
                format!("`{}` is a clock or a variable already", name.text),
                name.span.clone(),
            ));
        }
        let clock = self.clocks.len();
        self.clocks.push(name.text.clone());
        self.in_scope.push(clock);
        self.restarted.extend(is_later.then_some(clock));
        Ok(clock)
    }

    fn test(&self, atom: &Expr<Name>) -> Option<ClockTest> {
        let Expr::Compare(comparison, sides) = atom else { return None };
        let (name, comparison, constant) = match &**sides {
            [Expr::Leaf(name), Expr::Constant(constant)] => (name, *comparison, constant),
            [Expr::Constant(constant), Expr::Leaf(name)] => (name, comparison.mirrored(), constant),
            _ => return None,
        };
        let fits = |number: &f64| number.fract() == 0.0 && (0.0..=ClockTest::MAX_CONSTANT.into()).contains(number);
        Some(ClockTest { clock: self.clock(name)?, comparison, constant: constant.as_f64().filter(fits)? as u32 })
    }
}
