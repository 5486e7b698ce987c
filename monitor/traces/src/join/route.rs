//! One trace together with the automaton that it walks.

use crate::cell::Cell;
use crate::ltl::AtomId;
use crate::plan::atoms::{Atoms, Mask};
use crate::plan::join::{Edge, Filter, JoinPlan};
use crate::store::{Store, TraceIndex};

/// What a walk reads but never changes.
#[derive(Clone, Copy)]
pub(crate) struct Route<'a> {
    pub plan: &'a JoinPlan,
    pub atoms: &'a Atoms,
    pub store: &'a Store,
    pub trace: TraceIndex,
}

/// Whether `row`, an event of the route's trace, gets through an edge's filter.
#[inline(never)]
pub(crate) fn passes(filter: &Filter, route: Route<'_>, row: &[Cell]) -> bool {
    let read = |term| route.store.read(route.trace, row, term);
    let holds = |&(atom, value): &(AtomId, bool)| {
        route.atoms.list[atom].test.holds(&route.store.values, |operand| read(operand.term)) == value
    };
    filter.required.iter().all(|&term| read(term) != Cell::NULL)
        && filter.any_of.iter().any(|guard| guard.iter().all(holds))
}

/// Those of `sides` for which `row` gets through all of an edge's filters.
#[inline(always)]
pub(crate) fn passing_sides(edge: &Edge, mut sides: Mask, route: Route<'_>, row: &[Cell]) -> Mask {
    for filter in &edge.filters {
        if sides & 1 << filter.side != 0 && !passes(filter, route, row) {
            sides &= !(1 << filter.side);
        }
    }
    sides
}
