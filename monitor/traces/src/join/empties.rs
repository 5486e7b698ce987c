//! Under `step every`, finds the empty steps at which a trace can meet no one, so that a walk leaps over them.
//!
//! Empty steps agree on every key, so they would reach an accepting group at each step. That is futile if
//! empty steps alone cannot satisfy its rest, unless at that step some event has the key of an empty one.

use std::collections::BTreeSet;

use super::route::{Route, passes};
use crate::cell::Cell;
use crate::plan::atoms::members;
use crate::plan::check::{Check, Place};
use crate::plan::join::{Edge, Target, Variant};
use crate::store::Term;

pub(super) struct Empties {
    /// By edge id.
    futile: Vec<bool>,
    /// The steps at which futile edges must be taken after all.
    busy: BTreeSet<u32>,
}

impl Empties {
    pub fn new(route: Route<'_>) -> Self {
        let mut futile = vec![false; route.plan.edges().count()];
        for state in &route.plan.states {
            for edge in &state.edges {
                futile[edge.id as usize] = is_futile(route, edge);
            }
            // Only in a closed set is it known where traces end.
            state.endings.iter().for_each(|edge| futile[edge.id as usize] = route.store.is_closed());
        }
        let mut empties = Self { futile, busy: BTreeSet::new() };
        for trace in route.store.indexes() {
            for row in route.store.rows(trace) {
                empties.note(route, row);
            }
            empties.busy.extend(route.store.is_closed().then(|| route.store.trace(trace).steps - 1));
        }
        empties
    }

    /// Must hear of an event before any trace is walked past its step.
    pub fn note(&mut self, route: Route<'_>, row: &[Cell]) {
        for state in &route.plan.states {
            for edge in state.edges.iter().filter(|edge| self.futile[edge.id as usize]) {
                for own in &edge.variants {
                    if edge.variants.iter().any(|other| has_empty_key(route, row, own, other)) {
                        self.busy.extend(route.store.row_step(row));
                        return;
                    }
                }
            }
        }
    }

    pub fn can_skip(&self, edge: &Edge, step: u32) -> bool {
        self.futile[edge.id as usize] && !self.busy.contains(&step)
    }

    pub fn next_busy(&self, after: u32) -> u32 {
        self.busy.range(after + 1..).next().copied().unwrap_or(u32::MAX)
    }
}

/// Whether `row` may have, as `own`, the key that an empty step has as `other`.
fn has_empty_key(route: Route<'_>, row: &[Cell], own: &Variant, other: &Variant) -> bool {
    own.key.iter().zip(&other.key).all(|terms| match terms {
        (&Term::Column(own), &Term::Column(other)) => row[own] == route.store.empty_row()[other],
        _ => true,
    })
}

/// Whether a loop with this key is the one that all sides take on empty steps.
pub(super) fn is_idle_loop(route: Route<'_>, row: &[Cell], edge: &Edge, variant: &Variant) -> bool {
    let only_columns =
        || edge.variants.iter().flat_map(|variant| &variant.key).all(|term| matches!(term, Term::Column(_)));
    edge.is_only_loop && only_columns() && has_empty_key(route, row, variant, &edge.variants[0])
}

/// Whether `edge` accepts, but with a rest that fails among empty steps.
fn is_futile(route: Route<'_>, edge: &Edge) -> bool {
    let Target::Accept { rest } = edge.target else { return false };
    let rest = &route.plan.rests[rest];
    let empty = route.store.empty_row();
    let source = |place: &Place| &rest.sources[place.side][place.index];
    let is_plain = |place: &&Place| {
        source(place).mark.is_none() && source(place).terms.iter().all(|term| matches!(term, Term::Column(_)))
    };
    let fails = |check: &Check| {
        let width = check.test.leaves().iter().map(|place| source(place).terms.len()).max().unwrap_or(0);
        // Only `!=` reads tuples, and it fails if it fails on every column.
        let fails_on = |column: usize| {
            let cell = |place: &Place| route.store.read(route.trace, empty, source(place).terms[column]);
            check.test.holds(&route.store.values, cell) != check.holds
        };
        check.test.leaves().iter().all(is_plain) && (0..width).all(fails_on)
    };
    // An edge that no empty step gets onto costs nothing as it is.
    let is_open = |side: usize| edge.filters.iter().all(|filter| filter.side != side || passes(filter, route, empty));
    edge.variants.iter().flat_map(|variant| members(variant.sides)).any(is_open) && rest.checks.iter().any(fails)
}
