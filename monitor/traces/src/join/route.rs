//! One trace together with the automaton that it walks.

use crate::cell::Cell;
use crate::ltl::AtomId;
use crate::plan::atoms::Atoms;
use crate::plan::join::{Filter, JoinPlan};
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
