//! Runs a part's automaton over stored traces in lockstep.

use hypermon_specs::{Nanos, Var};
use smallvec::SmallVec;

use super::clocks::Clocks;
use crate::cell::Cell;
use crate::ltl::{Automaton, State, TooLarge};
use crate::plan::Plan;
use crate::plan::atoms::members;
use crate::plan::goal::PartId;
use crate::store::{Store, TraceIndex};

/// How far a part has read. Once it is decided, `step` is where, or where the deadline began that decided it.
#[derive(Clone)]
pub(crate) struct Cursor {
    pub state: State,
    pub step: u32,
    /// Only while a part with deadlines is open.
    clocks: Option<Box<Clocks>>,
}

impl Cursor {
    pub const START: Self = Self { state: State::START, step: 0, clocks: None };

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
        let is_timed = !automaton.timers().is_empty();
        if vars.is_power_of_two() && !is_timed && !store.is_stepped() {
            let trace = trace_of(vars.trailing_zeros() as usize);
            self.skip_idle_steps(plan, automaton, store, trace)?;
            if self.step >= shortest && !store.has_ended(trace) {
                return Ok(());
            }
        }
        let mut rows: SmallVec<[&[Cell]; 4]> = smallvec::smallvec![&[][..]; plan.variables];
        let earliest_time = |var, step| store.earliest_time_of(trace_of(var), step);
        while self.step < shortest {
            if is_timed && self.run_out_clocks(automaton, earliest_time)? {
                return Ok(());
            }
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
            if is_timed {
                let clocks = self.clocks.get_or_insert_with(|| Box::new(Clocks::new(automaton)));
                clocks.start(automaton, &mut self.state, self.step, |var| store.time_of(trace_of(var), self.step))?;
            }
            if self.state.verdict().is_some() {
                self.clocks = None;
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
            let state = automaton.end(self.state);
            // If the deadlines that were left open are enough for that verdict, the witness shows where one began.
            let is_by_deadline = is_timed && self.run_out_clocks(automaton, |_, _| Nanos::MAX)? && self.state == state;
            *self = Self { state, step: if is_by_deadline { self.step } else { shortest - 1 }, clocks: None };
        } else if is_timed {
            self.run_out_clocks(automaton, earliest_time)?;
        }
        Ok(())
    }

    /// Passes over the steps that cannot move a part whose one atom is `FIELD == CONSTANT`, as in `F p.role == "root"`.
    fn skip_idle_steps(
        &mut self,
        plan: &Plan,
        automaton: &mut Automaton,
        store: &Store,
        trace: TraceIndex,
    ) -> Result<(), TooLarge> {
        let [atom] = automaton.atoms[..] else { return Ok(()) };
        let Some((column, constant)) = plan.atoms.list[atom].test.column_and_constant() else { return Ok(()) };
        let mut rows = store.rows_from(trace, self.step as usize);
        let Some(holds) = rows.next().map(|row| row[column] == constant) else { return Ok(()) };
        // The start is a state of its own, even where the first step leaves the formula as it was.
        let state = automaton.step_on(self.state, holds.into())?;
        if state.verdict().is_none() && automaton.step_on(state, holds.into())? == state {
            self.state = state;
            // `position` is not inlined here, which makes it much slower.
            let mut idle_steps = 1;
            for row in rows {
                if (row[column] == constant) != holds {
                    break;
                }
                idle_steps += 1;
            }
            self.step += idle_steps;
        }
        Ok(())
    }

    /// Lets the deadlines pass that are due before the next step, and says whether that decides the part.
    fn run_out_clocks(
        &mut self,
        automaton: &mut Automaton,
        earliest_time: impl Fn(Var, u32) -> Nanos,
    ) -> Result<bool, TooLarge> {
        let Some(clocks) = &mut self.clocks else { return Ok(false) };
        let Some(started) = clocks.run_out(automaton, &mut self.state, |var| earliest_time(var, self.step))? else {
            return Ok(false);
        };
        self.step = started;
        self.clocks = None;
        Ok(true)
    }
}
