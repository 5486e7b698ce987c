//! A premise in words.

use hypermon_specs::{Comparison, Expr, Formula, Property, Scope, TraceTerm};

#[derive(Default)]
struct Demands {
    same: Vec<String>,
    different: Vec<String>,
    others: Vec<String>,
    needs_events: bool,
    at_some_step: bool,
}

/// To follow "had a partner", or with one trace variable "met the premise".
pub(super) fn phrase(premise: &Formula, scope: &Scope, property: &Property) -> String {
    let mut demands = Demands::default();
    demands.gather(premise, true, scope, property);
    let mut parts = Vec::new();
    if !demands.same.is_empty() {
        parts.push(format!("with the same {}", demands.same.join(", ")));
    }
    if !demands.different.is_empty() {
        parts.push(format!("with another {}", demands.different.join(", ")));
    }
    if demands.needs_events {
        parts.push("with an event".into());
    }
    if !demands.others.is_empty() {
        let lead = if property.variables.len() > 1 { "for which " } else { "" };
        parts.push(format!("{lead}`{}`", demands.others.join(" & ")));
    }
    let when = match (demands.at_some_step, property.variables.len()) {
        (false, _) => "",
        (true, 1) => " at some step",
        (true, _) => " at the same step",
    };
    parts.join(" and ") + when
}

impl Demands {
    /// `holds` is false under a negation.
    fn gather(&mut self, formula: &Formula, holds: bool, scope: &Scope, property: &Property) {
        match (formula, holds) {
            (Formula::And(list), true) | (Formula::Or(list), false) => {
                list.iter().for_each(|part| self.gather(part, holds, scope, property));
            }
            (Formula::Not(inner), _) => self.gather(inner, !holds, scope, property),
            (Formula::Eventually(inner), _) => {
                self.at_some_step = true;
                self.gather(inner, holds, scope, property);
            }
            (Formula::Atom(expr), _) if self.gather_equality(expr, holds, scope) => {}
            _ => {
                let spelled = formula.spell(&|term| property.spell_term(term, scope));
                self.others.push(match (holds, formula) {
                    (true, Formula::Atom(_)) => spelled,
                    (true, _) => format!("({spelled})"),
                    (false, _) => format!("!({spelled})"),
                });
            }
        }
    }

    /// Says whether it is one of the comparisons that have words of their own.
    fn gather_equality(&mut self, expr: &Expr<TraceTerm>, holds: bool, scope: &Scope) -> bool {
        let Expr::Compare(comparison @ (Comparison::Equal | Comparison::NotEqual), sides) = expr else { return false };
        let is_equal = (*comparison == Comparison::Equal) == holds;
        match &**sides {
            [Expr::Leaf(TraceTerm::Identity(_)), _] => return !is_equal,
            [Expr::Leaf(TraceTerm::Field(_, slot)), Expr::Constant(value)]
                if value.is_null() && !is_equal && scope.clock.step_every.and(scope.clock.time) == Some(*slot) =>
            {
                self.needs_events = true;
                return true;
            }
            _ => {}
        }
        if !expr.leaves().iter().all(|term| matches!(term, TraceTerm::Field(..))) {
            return false;
        }
        let [left, right] = sides
            .each_ref()
            .map(|side| side.spell(&|term| term.slot().map(|slot| scope.slots[slot].name.clone()).unwrap_or_default()));
        if left != right {
            return false;
        }
        let named = if is_equal { &mut self.same } else { &mut self.different };
        let name = format!("`{left}`");
        if !named.contains(&name) {
            named.push(name);
        }
        true
    }
}
