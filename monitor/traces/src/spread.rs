//! Shard keys: what all the traces of a deciding tuple are sure to have in common.

use hypermon_specs::{Expr, Line, Property, Quantifier, Scope, SlotId};

use crate::plan::{Component, Plan};
use crate::store::{Layout, Term};

/// How a property's traces may be dealt to shards that never hear of each other.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Spread {
    /// No trace's fate depends on another.
    Freely,
    /// By these values at each trace's first step.
    ByKey(Vec<Expr<SlotId>>),
    /// Not at all, for this reason.
    Whole(&'static str),
}

impl Spread {
    pub fn of(scope: &Scope, property: &Property, plan: &Plan, layout: &Layout) -> Self {
        if plan.variables == 1 || plan.clauses.is_empty() {
            return Self::Freely;
        }
        if scope.clock.step_every.is_some() {
            return Self::Whole("under `step every` all later traces begin alike, with an empty step");
        }
        let mut shared = plan.clauses.iter().map(|clause| shared_columns(clause));
        let mut columns = shared.next().unwrap_or_default();
        shared.for_each(|others| columns.retain(|column| others.contains(column)));
        let mut key: Vec<_> = columns.into_iter().map(|column| layout.expression(column)).collect();
        if key.is_empty() {
            return Self::Whole("traces need not begin with an equal field to decide it");
        }
        // In each window a trace has another first step.
        if matches!(property.quantifier, Quantifier::Counting { .. }) && scope.clock.window.is_some() {
            key.retain(|part| part.leaves().into_iter().all(|&slot| is_constant(scope, slot)));
        }
        if key.is_empty() {
            return Self::Whole("what partners share is not in `trace by`, so it can change from window to window");
        }
        key.sort_by_cached_key(|part| part.spell(&|slot| format!("{slot:08}")));
        key.dedup();
        Self::ByKey(key)
    }

    pub fn is_whole(&self) -> bool {
        matches!(self, Self::Whole(_))
    }

    pub fn key(&self) -> &[Expr<SlotId>] {
        if let Self::ByKey(key) = self { key } else { &[] }
    }

    pub fn describe(&self, scope: &Scope) -> String {
        let spell = |part: &Expr<SlotId>| part.spell(&|&slot| scope.slots[slot].name.clone());
        match self {
            Self::Freely => "by trace, since none depends on another".into(),
            Self::ByKey(key) => format!("by the first {}", key.iter().map(spell).collect::<Vec<_>>().join(", ")),
            Self::Whole(reason) => format!("none: it runs whole on one worker, because {reason}"),
        }
    }
}

/// The columns in which all the traces of a tuple that meets the clause begin alike.
fn shared_columns(clause: &[Component]) -> Vec<usize> {
    let [Component { first_keys: sides, .. }] = clause else { return Vec::new() };
    let on_every_side = |(place, term): (usize, &Term)| match *term {
        Term::Column(column) if sides.iter().all(|side| side[place] == *term) => Some(column),
        _ => None,
    };
    sides[0].iter().enumerate().filter_map(on_every_side).collect()
}

/// Whether a slot has one value throughout each trace.
fn is_constant(scope: &Scope, slot: SlotId) -> bool {
    scope.lines.iter().any(|line| match line {
        Line::TraceByRow => true,
        Line::TraceBy(parts) => parts.contains(&Expr::Leaf(slot)),
        _ => false,
    })
}
