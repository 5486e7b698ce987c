//! Finds the slots that a scope uses as numbers. Text such as `12ms` in one would make every comparison quietly fail.

use std::sync::Arc;

use hypermon_specs::{Comparison, Expr, Formula, Function, Line, Scope, SlotId, Summary};

pub(super) struct Numeric {
    pub slot: SlotId,
    pub name: Arc<str>,
    /// How many stateless lines a record passes before it is used so.
    pub after: usize,
}

/// `stateless` has the expression of each stateless line that has one.
pub(super) fn find(scope: &Scope, stateless: &[Option<&Expr<SlotId>>]) -> Vec<Numeric> {
    let mut uses: Vec<(SlotId, usize)> = Vec::new();
    for (after, expr) in stateless.iter().enumerate() {
        if let Some(expr) = expr {
            in_expression(expr, &mut |&slot| uses.push((slot, after)));
        }
    }
    for line in &scope.lines {
        let Line::Summarise(_, summary) = line else { continue };
        let mut found = |&slot: &SlotId| uses.push((slot, stateless.len()));
        if let Summary::Aggregate(aggregate) = summary
            && let (Expr::Leaf(slot), true) = (&aggregate.of, aggregate.measure.reads_numbers())
        {
            found(slot);
        }
        summary.operands().into_iter().for_each(|operand| in_expression(operand, &mut found));
    }
    let mut formulas: Vec<&Formula> = scope.properties.iter().map(|property| &property.body).collect();
    while let Some(formula) = formulas.pop() {
        if let Formula::Atom(expr) = formula {
            in_expression(expr, &mut |term| uses.extend(term.slot().map(|slot| (slot, stateless.len()))));
        }
        formulas.extend(formula.operands());
    }
    let tolerant = scope.independences.iter().filter(|property| property.within > 0.0);
    uses.extend(tolerant.map(|property| (property.observed, stateless.len())));
    uses.sort_unstable();
    uses.dedup_by_key(|(slot, _)| *slot);
    let named = |(slot, after): (SlotId, usize)| {
        Some(Numeric { slot, name: scope.slots.get(slot)?.name.as_str().into(), after })
    };
    uses.into_iter().filter_map(named).collect()
}

fn in_expression<L>(expr: &Expr<L>, found: &mut impl FnMut(&L)) {
    let is_number = |side: &Expr<L>| {
        matches!(side, Expr::Arithmetic(..)) || matches!(side, Expr::Constant(value) if value.as_f64().is_some())
    };
    let needs_numbers = match expr {
        Expr::Arithmetic(..)
        | Expr::Call(Function::Abs | Function::Floor | Function::Round | Function::Distance | Function::Geohash, _) => {
            true
        }
        Expr::Compare(comparison, sides) => {
            !matches!(comparison, Comparison::Equal | Comparison::NotEqual) && sides.iter().any(is_number)
        }
        _ => false,
    };
    for operand in expr.operands() {
        match operand {
            Expr::Leaf(leaf) if needs_numbers => found(leaf),
            _ => in_expression(operand, found),
        }
    }
}
