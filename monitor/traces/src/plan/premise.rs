//! What a trace must meet, or two traces have in common, before a `forall` says anything about them.

use hypermon_specs::{Comparison, Expr, Formula, Property, Scope, SlotId, TraceTerm, Value};

use super::atoms::mask_of;
use super::is_constantly_true;

/// It has no temporal operator but `F`, and none under a negation.
pub(crate) struct Premise {
    formula: Formula,
    variables: usize,
}

impl Premise {
    pub fn of(scope: &Scope, property: &Property) -> Self {
        let variables = property.variables.len();
        let stepped_time = scope.clock.step_every.and(scope.clock.time).filter(|_| variables == 2);
        Self { formula: premise(&property.body, stepped_time), variables }
    }

    pub fn formula(&self) -> &Formula {
        &self.formula
    }

    /// Whether any trace, or any two different ones, would meet it.
    pub fn is_trivial(&self) -> bool {
        let reads_no_event = self.formula.terms().iter().all(|term| matches!(term, TraceTerm::Identity(_)));
        reads_no_event && is_constantly_true(&self.formula)
    }

    /// A body that the tuples which meet it satisfy.
    pub fn body(&self) -> Formula {
        self.with_distinct_traces(self.formula.clone())
    }

    /// A body that those satisfy which meet it at their first step, if their first steps can tell.
    pub fn body_at_start(&self) -> Option<Formula> {
        Some(self.with_distinct_traces(at_once(&self.formula))).filter(|body| !body.reads_later_steps())
    }

    fn with_distinct_traces(&self, formula: Formula) -> Formula {
        if self.variables == 1 || tells_apart(&formula) {
            return formula;
        }
        Formula::And(vec![differ([0, 1].map(|var| Expr::Leaf(TraceTerm::Identity(var)))), formula])
    }
}

/// Whether no trace can meet it as both of the first two variables. Asking for that again would need a slower index.
fn tells_apart(formula: &Formula) -> bool {
    match formula {
        Formula::And(list) => list.iter().any(tells_apart),
        Formula::Eventually(inner) => tells_apart(inner),
        Formula::Atom(Expr::Compare(Comparison::NotEqual | Comparison::Less | Comparison::Greater, sides)) => matches!(
            **sides,
            [Expr::Leaf(TraceTerm::Field(left, slot)), Expr::Leaf(TraceTerm::Field(right, other))]
                if slot == other && left + right == 1
        ),
        _ => false,
    }
}

fn differ(sides: [Expr<TraceTerm>; 2]) -> Formula {
    Formula::Atom(Expr::Compare(Comparison::NotEqual, Box::new(sides)))
}

fn anything() -> Formula {
    Formula::And(Vec::new())
}

fn all(parts: impl IntoIterator<Item = Formula>) -> Formula {
    let mut parts: Vec<Formula> = parts.into_iter().filter(|part| *part != anything()).collect();
    if parts.len() == 1 { parts.remove(0) } else { Formula::And(parts) }
}

fn at_some_step(formula: Formula) -> Formula {
    if formula == anything() { formula } else { Formula::Eventually(Box::new(formula)) }
}

/// Under `step every`, `stepped_time` is the slot that is null in an empty step.
fn premise(formula: &Formula, stepped_time: Option<SlotId>) -> Formula {
    let unless =
        |escape: &Formula| if escape.has_temporal() { anything() } else { Formula::Not(Box::new(escape.clone())) };
    match formula {
        Formula::Implies(sides) => all([first_step_of(&sides[0]), premise(&sides[1], stepped_time)]),
        Formula::And(list) => {
            let mut ways: Vec<Formula> = list.iter().map(|part| premise(part, stepped_time)).collect();
            ways.dedup();
            match ways.len() {
                _ if ways.contains(&anything()) => anything(),
                1 => ways.remove(0),
                _ => Formula::Or(ways),
            }
        }
        Formula::Always(inner) => {
            let mut parts = vec![premise(inner, stepped_time)];
            if let Some(time) = stepped_time.filter(|_| relates_events(inner)) {
                let has_event = |var| differ([Expr::Leaf(TraceTerm::Field(var, time)), Expr::Constant(Value::Null)]);
                parts.extend([0, 1].map(has_event));
            }
            at_some_step(all(parts))
        }
        Formula::WeakUntil(sides) => unless(&sides[1]),
        Formula::Release(sides) if matches!(sides[1], Formula::Or(_)) && sides[1].operands().contains(&sides[0]) => {
            unless(&sides[0])
        }
        _ => anything(),
    }
}

/// Whether it compares the fields of two traces at the current step.
fn relates_events(formula: &Formula) -> bool {
    match formula {
        Formula::Atom(expr) => {
            mask_of(expr.leaves().into_iter().filter(|term| matches!(term, TraceTerm::Field(..)))).count_ones() > 1
        }
        _ => !formula.is_temporal() && formula.operands().iter().any(relates_events),
    }
}

/// What an assumption asks of its first step.
fn first_step_of(assumption: &Formula) -> Formula {
    match assumption {
        _ if !assumption.has_temporal() => assumption.clone(),
        Formula::And(list) => all(list.iter().map(first_step_of)),
        Formula::Always(inner) => first_step_of(inner),
        Formula::Eventually(inner) => at_some_step(first_step_of(inner)),
        _ => anything(),
    }
}

/// The premise with each `F` taken away, which implies it.
fn at_once(premise: &Formula) -> Formula {
    match premise {
        Formula::Eventually(inner) => at_once(inner),
        Formula::And(list) => Formula::And(list.iter().map(at_once).collect()),
        Formula::Or(list) => Formula::Or(list.iter().map(at_once).collect()),
        _ => premise.clone(),
    }
}
