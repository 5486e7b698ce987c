//! Runs a part's automaton over stored traces in lockstep.

use smallvec::SmallVec;

use crate::cell::Cell;
use crate::ltl::{Automaton, State, TooLarge};
use crate::plan::Plan;
use crate::plan::atoms::members;
use crate::plan::goal::PartId;
use crate::store::{Store, TraceIndex};

/// How far a part has read. Once it is decided, `step` is where.
#[derive(Clone, Copy)]
pub(crate) struct Cursor {
    pub state: State,
    pub step: u32,
}

impl Cursor {
    pub const START: Self = Self { state: State::START, step: 0 };

    /// Reads on as far as the traces go. `trace_of` gives the trace of a variable.
    pub fn advance(
        &mut self,
        plan: &Plan,
        part: PartId,
        automaton: &mut Automaton,
        store: &Store,
        trace_of: impl Fn(usize) -> TraceIndex,
    ) -> Result<(), TooLarge> {
        let vars = plan.parts[part].vars;
        if self.state.verdict().is_some() || members(plan.parts[part].awaits).any(|var| !store.has_ended(trace_of(var)))
        {
            return Ok(());
        }
        let traces = || members(vars).map(&trace_of);
        let shortest = traces().map(|trace| store.trace(trace).steps).min().unwrap_or(0);
        let mut rows: SmallVec<[&[Cell]; 4]> = smallvec::smallvec![&[][..]; plan.variables];
        while self.step < shortest {
            for var in members(vars) {
                rows[var] = store.row(trace_of(var), self.step);
            }
            let rows = &rows[..];
            let before = self.state;
            self.state = automaton.step(before, |atom| {
                plan.atoms.list[atom]
                    .test
                    .holds(&store.values, |operand| store.read(trace_of(operand.var), rows[operand.var], operand.term))
            })?;
            if self.state.verdict().is_some() {
                return Ok(());
            }
            // If an empty step changed nothing, neither will the empty steps after it.
            let mut next_step = self.step + 1;
            if self.state == before && store.is_stepped() {
                let next_event = traces().map(|trace| store.next_event(trace, self.step)).min().unwrap_or(0);
                next_step = next_step.max(next_event);
            }
            self.step = next_step;
        }
        if traces().any(|trace| store.has_ended(trace) && store.trace(trace).steps == shortest) {
            *self = Self { state: automaton.end(self.state), step: shortest - 1 };
        }
        Ok(())
    }
}
