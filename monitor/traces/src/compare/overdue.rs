//! Counts the traces that pass only because a replay lets no deadline run out in silence.

use hypermon_outcome::Kind;
use hypermon_specs::Formula;

use super::docket::Docket;
use crate::engine::Engine;
use crate::news::Traces;
use crate::store::TraceSet;

/// For the end of the input. A fresh engine reads the traces as a live monitor would see them by then.
pub(super) fn count_overdue(docket: &Docket, like: &Engine, traces: &mut Traces) -> u64 {
    let could_miss_a_deadline = docket.kind == Kind::Forall && docket.property().body.has(&Formula::is_deadline);
    if !could_miss_a_deadline || !docket.is_undecided() || traces.store.silence.stopped_at.is_none() {
        return 0;
    }
    traces.store.silence.count_until_stop(true);
    let mut engine = like.blank();
    // If an automaton outgrows its budget, what has been found by then still counts.
    traces.retell(false, |news| _ = engine.advance(&traces.store, &docket.readable(news)));
    engine.sweep_joins(&traces.store);
    _ = engine.run_fallbacks(&traces.store, true);
    traces.store.silence.count_until_stop(false);
    let mut overdue = TraceSet::default();
    let involved = engine.decisions.into_iter().flat_map(|decision| decision.traces);
    involved.filter(|&trace| overdue.insert(trace)).count() as u64
}
