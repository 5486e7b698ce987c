//! The deadlines that are running in one part, for one trace or tuple. The automaton says which of them matter.

use hypermon_specs::{Nanos, Var};
use smallvec::SmallVec;

use crate::ltl::{Automaton, ClockEvent, State, TooLarge};

#[derive(Clone, Copy)]
struct Clock {
    /// The last time at which the operand is in time.
    due: Nanos,
    /// The step that started it.
    started: u32,
}

/// Per timer of the automaton, its clocks by rank.
#[derive(Clone)]
pub(super) struct Clocks(SmallVec<[SmallVec<[Clock; 1]>; 1]>);

impl Clocks {
    pub fn new(automaton: &Automaton) -> Self {
        Self(automaton.timers().iter().map(|_| SmallVec::new()).collect())
    }

    /// Starts the clocks that `step` has just asked for. `time_of` gives the time of that step in a variable's trace.
    pub fn start(
        &mut self,
        automaton: &mut Automaton,
        state: &mut State,
        step: u32,
        time_of: impl Fn(Var) -> Nanos,
    ) -> Result<(), TooLarge> {
        for (timer, clocks) in self.0.iter_mut().enumerate() {
            let deadline = automaton.timers()[timer].deadline;
            let due = time_of(deadline.var).saturating_add(deadline.period.0);
            let rank = clocks.partition_point(|clock| clock.due <= due);
            let needed = automaton.tell_clocks(state, timer, clocks.len(), ClockEvent::Start(rank))?;
            clocks.insert(rank, Clock { due, started: step });
            keep(clocks, needed);
        }
        Ok(())
    }

    /// Lets the clocks run out that are due before the next step of their trace, which comes no earlier than `next_time`
    /// says. If that decides the part, it returns the step that started the deciding one.
    pub fn run_out(
        &mut self,
        automaton: &mut Automaton,
        state: &mut State,
        next_time: impl Fn(Var) -> Nanos,
    ) -> Result<Option<u32>, TooLarge> {
        for (timer, clocks) in self.0.iter_mut().enumerate() {
            let var = automaton.timers()[timer].deadline.var;
            while clocks.first().is_some_and(|first| first.due < next_time(var)) {
                let needed = automaton.tell_clocks(state, timer, clocks.len(), ClockEvent::RunOut)?;
                let first = clocks.remove(0);
                keep(clocks, needed);
                if state.verdict().is_some() {
                    return Ok(Some(first.started));
                }
            }
        }
        Ok(None)
    }
}

/// `needed` has a bit for each rank.
fn keep(clocks: &mut SmallVec<[Clock; 1]>, mut needed: u64) {
    clocks.retain(|_| {
        let is_needed = needed & 1 == 1;
        needed >>= 1;
        is_needed
    });
}
