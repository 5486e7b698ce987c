//! The fields that the spec reads and the records lack.

use hypermon_outcome::Concern;
use hypermon_outcome::words::counted;
use hypermon_specs::{Comparison, ConcernKind, Expr, Field, Formula, ROW, SlotId, Spec, TraceTerm};
use hypermon_stored::{Counters, Presence};

use crate::Subject;

/// The fields that the spec needs, and for which no record has had a value.
pub fn unseen_fields<'a>(spec: &'a Spec, counters: &'a Counters) -> impl Iterator<Item = &'a Field> {
    let is_unseen = |field: &Field| match counters.fields.get(field.path.as_str()) {
        Some(&presence) => presence != Presence::Filled,
        // The records so far came before a reload added it, and were not read for it.
        None => counters.records == 0,
    };
    spec.fields.iter().filter(move |field| is_needed(field) && is_unseen(field))
}

pub(crate) fn is_needed(field: &Field) -> bool {
    !field.optional && field.path != ROW
}

pub(crate) fn concerns(spec: &Spec, subject: &Subject, counters: &Counters, property: &str) -> Vec<Concern> {
    let mut concerns = Vec::new();
    for &slot in subject.slots.range(..spec.fields.len()) {
        let field = &spec.fields[slot];
        let path = &field.path;
        let unseen = |seen: String| {
            let advice =
                format!("check its spelling, or if that is expected, add the line `optional {}`", spelled(path));
            Concern::new(ConcernKind::UnseenField, seen, advice)
        };
        match counters.fields.get(path.as_str()).filter(|_| is_needed(field)) {
            None => {}
            Some(Presence::Absent) => concerns.push(unseen(format!("no event has had the field `{path}`"))),
            Some(Presence::Null) if only_asks_if_null(spec, subject, property, slot) => {}
            Some(Presence::Null) => concerns.push(unseen(format!("the field `{path}` is null in every record"))),
            Some(Presence::Filled) => concerns.extend(missing_in_an_input(path, counters)),
        }
    }
    concerns
}

/// One file that spells a field differently would pass with nulls in it.
fn missing_in_an_input(path: &str, counters: &Counters) -> Option<Concern> {
    let mut lacking = counters.inputs.iter().filter(|(_, input)| input.fields.get(path) == Some(&Presence::Absent));
    let (first, _) = lacking.next()?;
    let others = match lacking.count() as u64 {
        0 => String::new(),
        count => format!(" and {}", counted(count, "more file")),
    };
    let seen = format!("the field `{path}` never appears in {first}{others}");
    Some(Concern::new(ConcernKind::MissingInInput, seen, "if that is expected, mark it `optional`"))
}

/// `forall p: p.error == null` is put to the test by records in which `error` is null.
fn only_asks_if_null(spec: &Spec, subject: &Subject, name: &str, slot: SlotId) -> bool {
    let scope = &spec.scopes[subject.scope];
    let Some(property) = scope.properties.iter().find(|property| property.name == name) else { return false };
    let mut formulas = vec![&property.body];
    while let Some(formula) = formulas.pop() {
        if matches!(formula, Formula::Atom(expr) if reads_value(expr, slot)) {
            return false;
        }
        formulas.extend(formula.operands());
    }
    let others = property.slots().into_iter().filter(|&other| other != slot);
    !scope.sources_of(others.chain(scope.shaping_slots())).contains(&slot)
}

fn reads_value(expr: &Expr<TraceTerm>, slot: SlotId) -> bool {
    let is_null = |side: &Expr<TraceTerm>| matches!(side, Expr::Constant(value) if value.is_null());
    match expr {
        Expr::Leaf(term) => term.slot() == Some(slot),
        Expr::Compare(Comparison::Equal | Comparison::NotEqual, sides) if sides.iter().any(is_null) => false,
        _ => expr.operands().any(|operand| reads_value(operand, slot)),
    }
}

/// As a spec has to write it.
pub(crate) fn spelled(path: &str) -> String {
    let is_plain =
        path.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '.')) && !path.starts_with(char::is_numeric);
    if is_plain { path.into() } else { format!("[{path:?}]") }
}
