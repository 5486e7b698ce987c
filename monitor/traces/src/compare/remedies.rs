//! What would make a failed anonymity property pass.

use hypermon_outcome::Remedy;
use hypermon_privacy::{Census, Coarsening, Need, Rung};
use hypermon_specs::{Anonymity, Bound, Expr, Formula, Property, Quantifier, Scope, TraceTerm, Value};

use super::ends::read_end;
use crate::store::{Store, TraceIndex};

/// Leaving out up to one trace in so many often saves much detail.
const DROPPED_SHARE: u64 = 20;

/// Leaving out the `failing` ones, coarsening, and some of each.
pub(super) fn of(
    (scope, property): (&Scope, &Property),
    store: &Store,
    traces: &[TraceIndex],
    failing: &[TraceIndex],
) -> Vec<Remedy> {
    let mut remedies = Vec::new();
    let Some(anonymity) = property.anonymity().filter(|_| !failing.is_empty()) else { return remedies };
    // Otherwise a trace may hide behind one that fails.
    let has_groups = !anonymity.compares_steps || anonymity.identifiers.contains(&Expr::Leaf(TraceTerm::Length(0)));
    if has_groups && failing.len() < traces.len() {
        remedies.push(Remedy {
            dropped_traces: failing.len() as u64,
            dropped_events: failing.iter().map(|&trace| store.rows(trace).len() as u64).sum(),
            smallest: true,
            ..Remedy::default()
        });
    }
    let Some((census, need)) = census(scope, property, &anonymity, store, traces) else { return remedies };
    let mut most_groups = 0;
    for most_dropped in [0, traces.len() as u64 / DROPPED_SHARE] {
        let Some(Coarsening { rungs, groups, dropped, smallest }) = census.coarsen(need, most_dropped) else {
            continue;
        };
        if groups <= most_groups || rungs.iter().all(|rung| matches!(rung, Rung::Exact)) {
            continue;
        }
        most_groups = groups;
        let coarser = rungs.iter().zip(&anonymity.identifiers).filter_map(|(rung, exact)| rung.of(exact.clone()));
        remedies.push(Remedy {
            identifiers: Some(coarser.map(|value| scope.spell_argument(&value)).collect()),
            groups: Some(groups),
            dropped_traces: dropped.traces,
            dropped_events: dropped.events,
            smallest,
        });
    }
    remedies
}

fn census(
    scope: &Scope,
    property: &Property,
    anonymity: &Anonymity,
    store: &Store,
    traces: &[TraceIndex],
) -> Option<(Census, Need)> {
    let Quantifier::Counting { bound: Bound::AtLeast(needed), by } = property.quantifier else { return None };
    let mut conditions = Vec::new();
    for condition in &anonymity.conditions {
        let Formula::Atom(condition) = condition else { return None };
        conditions.push(condition);
    }
    if anonymity.compares_steps {
        return None;
    }
    let is_redacted = |value: &Expr<TraceTerm>| {
        value.leaves().iter().filter_map(|term| term.slot()).any(|slot| scope.slots[slot].redacted)
    };
    let mut census = Census::new(anonymity.identifiers.iter().map(is_redacted));
    for &trace in traces {
        let read = |term: &TraceTerm| read_end(store, trace, *term);
        let is_partner = conditions.iter().all(|condition| condition.holds(&read));
        let label = is_partner.then(|| by.map_or(Value::Null, |slot| read(&TraceTerm::Field(0, slot))));
        let identifiers = anonymity.identifiers.iter().map(|value| value.evaluate(&read));
        census.add(identifiers, label, store.rows(trace).len() as u64);
    }
    Some((census, if by.is_some() { Need::Labels(needed.into()) } else { Need::Partners(needed.into()) }))
}
