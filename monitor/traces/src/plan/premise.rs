//! What two traces must have in common before a `forall` says anything about them.

use hypermon_specs::{Comparison, Expr, Formula, TraceTerm};

use super::goal::has_temporal;

/// A body that some tuple of distinct traces satisfies unless a pass of `body` is vacuous.
pub(crate) fn comparable(body: &Formula) -> Formula {
    let identities = [0, 1].map(|var| Expr::Leaf(TraceTerm::Identity(var)));
    Formula::And(vec![Formula::Atom(Expr::Compare(Comparison::NotEqual, Box::new(identities))), premise(body)])
}

fn anything() -> Formula {
    Formula::Atom(Expr::Constant(true.into()))
}

fn premise(formula: &Formula) -> Formula {
    let unless =
        |escape: &Formula| if has_temporal(escape) { anything() } else { Formula::Not(Box::new(escape.clone())) };
    match formula {
        Formula::Implies(sides) => Formula::And(vec![first_step_of(&sides[0]), premise(&sides[1])]),
        Formula::And(list) => Formula::Or(list.iter().map(premise).collect()),
        Formula::Always(inner) => Formula::Eventually(Box::new(premise(inner))),
        Formula::WeakUntil(sides) => unless(&sides[1]),
        Formula::Release(sides) if matches!(sides[1], Formula::Or(_)) && sides[1].operands().contains(&sides[0]) => {
            unless(&sides[0])
        }
        _ => anything(),
    }
}

/// What an assumption asks of its first step.
fn first_step_of(assumption: &Formula) -> Formula {
    match assumption {
        _ if !has_temporal(assumption) => assumption.clone(),
        Formula::And(list) => Formula::And(list.iter().map(first_step_of).collect()),
        Formula::Always(inner) => first_step_of(inner),
        Formula::Eventually(inner) => Formula::Eventually(Box::new(first_step_of(inner))),
        _ => anything(),
    }
}
