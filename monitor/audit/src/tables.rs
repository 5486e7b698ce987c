//! Whether a key that a table lacks is a reason to doubt a property.

use hypermon_specs::{Comparison, Expr, Formula, Line, SlotId, Spec, TraceTerm};

use crate::Subject;

/// A spec expects misses if it only asks whether a key is listed, or has a default for all that it reads of the row.
/// It does not expect a table without rows, which is what a failed export leaves.
pub(crate) fn needs_a_row(spec: &Spec, subject: &Subject, property: &str, table: &str) -> bool {
    let scope = &spec.scopes[subject.scope];
    let mut columns = Vec::new();
    for line in &scope.lines {
        if let Line::Join(join) = line
            && *spec.tables[join.table].name == *table
        {
            columns.extend(join.columns.iter().map(|&(slot, _)| slot).filter(|slot| subject.slots.contains(slot)));
        }
    }
    let is_empty = spec.tables.iter().any(|known| *known.name == *table && known.rows().is_empty());
    if is_empty {
        return !columns.is_empty();
    }
    let Some(property) = scope.properties.iter().find(|known| known.name == property) else {
        return !columns.is_empty();
    };
    let is_column = |slot: &SlotId| columns.contains(slot);
    let is_column_of_a_trace = |term: &TraceTerm| term.slot().as_ref().is_some_and(is_column);
    let bears =
        |line: &&Line| line.targets().is_empty() || line.targets().iter().any(|slot| subject.slots.contains(slot));
    scope.lines.iter().filter(bears).flat_map(Line::operands).any(|expr| relies_on(expr, &is_column))
        || property.body.has(&|part| matches!(part, Formula::Atom(expr) if relies_on(expr, &is_column_of_a_trace)))
}

fn relies_on<L>(expr: &Expr<L>, is_column: &impl Fn(&L) -> bool) -> bool {
    let is_null = |side: &Expr<L>| matches!(side, Expr::Constant(value) if value.is_null());
    match expr {
        Expr::Leaf(leaf) => is_column(leaf),
        Expr::Compare(Comparison::Equal | Comparison::NotEqual, sides) if sides.iter().any(is_null) => false,
        Expr::Coalesce(sides) => relies_on(&sides[1], is_column),
        _ => expr.operands().any(|operand| relies_on(operand, is_column)),
    }
}
