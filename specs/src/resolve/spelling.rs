//! Where the spelling of a field matters: in one that is read as text, and in one that tells things apart.

use std::collections::BTreeSet;

use super::Resolver;
use crate::{
    Comparison, Expr, Field, FieldPath, Formula, Function, Line, Quantifier, Scope, SlotId, Summary, TraceTerm, Value,
};

impl Resolver {
    /// Whether the slot holds a field that is read as text.
    pub(super) fn is_read_as_text(&self, slot: SlotId) -> bool {
        if self.input.as_text.is_empty() {
            return false;
        }
        let fields = origins(self.draft.lines.iter().map(|(line, _)| line), BTreeSet::from([slot]));
        fields.iter().filter_map(|&slot| self.fields.get(slot)).any(|field| self.input.as_text.contains(&field.path))
    }
}

/// The fields that are compared for equality or name a trace, and that are nowhere used as numbers.
pub(super) fn identifiers(fields: &[Field], scopes: &[Scope]) -> Vec<FieldPath> {
    let (mut identifying, mut numeric) = (BTreeSet::new(), BTreeSet::new());
    for scope in scopes {
        let uses = Uses::of(scope);
        identifying.extend(origins(scope.lines.iter(), uses.identifying));
        numeric.extend(origins(scope.lines.iter(), uses.numeric));
    }
    let fields = identifying.difference(&numeric).filter_map(|&slot| fields.get(slot));
    fields.map(|field| field.path.clone()).collect()
}

/// These slots, and all whose values are handed on to them.
fn origins<'a>(lines: impl DoubleEndedIterator<Item = &'a Line>, mut slots: BTreeSet<SlotId>) -> BTreeSet<SlotId> {
    for line in lines.rev() {
        if let Line::Let(slot, expr) | Line::Remember(slot, _, expr) = line
            && slots.contains(slot)
        {
            slots.extend(expr.handed_on());
        }
    }
    slots
}

#[derive(Default)]
struct Uses {
    identifying: BTreeSet<SlotId>,
    numeric: BTreeSet<SlotId>,
}

impl Uses {
    fn of(scope: &Scope) -> Self {
        let mut uses = Self::default();
        uses.identifying.extend(&scope.observed);
        for line in &scope.lines {
            match line {
                Line::Let(_, expr) | Line::Where(expr) => uses.add(expr, &|&slot| Some(slot)),
                Line::TraceBy(keys) => uses.identifying.extend(keys.iter().flat_map(Expr::handed_on)),
                Line::Time { parts, .. } => uses.numeric.extend(parts.iter().flat_map(Expr::handed_on)),
                Line::Join(join) => uses.identifying.extend(join.key.handed_on()),
                Line::Summarise(_, Summary::Aggregate(aggregate)) => {
                    uses.identifying.extend(aggregate.key_parts().iter().flat_map(Expr::handed_on));
                    let used =
                        if aggregate.measure.reads_numbers() { &mut uses.numeric } else { &mut uses.identifying };
                    used.extend(aggregate.of.handed_on());
                }
                _ => {}
            }
        }
        for property in &scope.properties {
            if let Quantifier::Counting { by, .. } = property.quantifier {
                uses.identifying.extend(by);
            }
            uses.add_formula(&property.body);
        }
        uses
    }

    fn add_formula(&mut self, formula: &Formula) {
        if let Formula::Atom(expr) = formula {
            self.add(expr, &|term: &TraceTerm| term.slot());
        }
        formula.operands().iter().for_each(|operand| self.add_formula(operand));
    }

    fn add<L>(&mut self, expr: &Expr<L>, slot: &impl Fn(&L) -> Option<SlotId>) {
        let used = match expr {
            Expr::Compare(Comparison::Equal | Comparison::NotEqual, sides) => {
                sides.iter().all(may_be_a_code).then_some(&mut self.identifying)
            }
            Expr::In(_, list) => list.iter().any(may_be_a_code).then_some(&mut self.identifying),
            Expr::Compare(..)
            | Expr::Arithmetic(..)
            | Expr::Call(
                Function::Abs | Function::Floor | Function::Round | Function::Distance | Function::Geohash,
                _,
            ) => Some(&mut self.numeric),
            _ => None,
        };
        if let Some(used) = used {
            used.extend(expr.operands().flat_map(Expr::handed_on).filter_map(slot));
        }
        expr.operands().for_each(|operand| self.add(operand, slot));
    }
}

/// Whoever compares with `0` means `0.00` too, but `1.1` may be a version or a district.
fn may_be_a_code<L>(expr: &Expr<L>) -> bool {
    match expr {
        Expr::Constant(value) => matches!(value, Value::Float(_)),
        _ => true,
    }
}
