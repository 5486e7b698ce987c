//! `F within` inside a part.
//!
//! Each step at which it is asked for starts a *clock*: an obligation to meet its operand before that clock runs out.
//! A residue knows its clocks only by rank, the first to run out first; whoever runs the automaton keeps their times.
//! Meeting one clock meets all later ones, so most can be dropped at once: of the requests that wait for an answer,
//! only the oldest matters. That keeps the automaton finite.

use hashbrown::HashMap;
use hypermon_specs::Deadline;

use super::{Bdd, FALSE, Ltl, Meaning, Node, NodeId, TRUE, TRUE_NODE, TooLarge};

/// No formula that anyone means needs more at once. One that does gives up.
const MOST_CLOCKS: usize = 32;

/// One `F within` of the part.
#[derive(Clone)]
pub(crate) struct Timer {
    pub deadline: Deadline,
    operand: NodeId,
    /// The same without a deadline.
    eventually: NodeId,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Clock {
    Unstarted,
    /// Started at this step, and not yet given a rank.
    Fresh,
    Ranked(usize),
}

/// What happens to the clocks of one timer between two steps.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum ClockEvent {
    /// The last step's clock takes this rank.
    Start(usize),
    /// The first runs out.
    RunOut,
}

#[derive(Clone, Copy)]
enum Fate {
    Missed,
    Met,
    Runs(usize),
}

impl Ltl {
    pub(super) fn within(&mut self, deadline: Deadline, operand: NodeId) -> NodeId {
        let eventually = self.until(TRUE_NODE, operand);
        let known = self.timers.iter().position(|known| known.deadline == deadline && known.operand == operand);
        let timer = known.unwrap_or(self.timers.len());
        if known.is_none() {
            self.timers.push(Timer { deadline, operand, eventually });
        }
        self.clock_obligation(timer, Clock::Fresh, true);
        self.clock_node(timer, Clock::Unstarted)
    }

    fn clock_node(&mut self, timer: usize, clock: Clock) -> NodeId {
        self.intern(Node::Within { timer, clock, holds: true }, Node::Within { timer, clock, holds: false })
    }

    /// That the operand comes in time from the next step on, or that it does not. At the end of a trace it has not come.
    fn clock_obligation(&mut self, timer: usize, clock: Clock, holds: bool) -> Bdd {
        let node = self.clock_node(timer, clock);
        let variable = self.obligation(node ^ usize::from(!holds), holds);
        self.bdds.literal(variable, true)
    }

    /// The search for a continuation knows no times, so `for_search` lets each clock run out when that suits it best.
    pub(super) fn expand_within(&mut self, timer: usize, clock: Clock, holds: bool, for_search: bool) -> Bdd {
        let Timer { operand, eventually, .. } = self.timers[timer];
        let operand = operand ^ usize::from(!holds);
        match (for_search, holds, clock) {
            (true, true, _) => self.expand(eventually, true),
            (true, false, Clock::Unstarted) => self.expand(operand, true),
            (true, false, _) => TRUE,
            (false, ..) => {
                let now = self.expand(operand, false);
                let later =
                    self.clock_obligation(timer, if clock == Clock::Unstarted { Clock::Fresh } else { clock }, holds);
                if holds { self.bdds.or(now, later) } else { self.bdds.and(now, later) }
            }
        }
    }

    /// The residue after `event`, when `running` clocks ran before it. The mask has a bit for each rank that is
    /// still needed; those clocks move up to fill the others' ranks.
    pub(super) fn after_clock_event(
        &mut self,
        residue: Bdd,
        timer: usize,
        running: usize,
        event: ClockEvent,
    ) -> Result<(Bdd, u64), TooLarge> {
        if running > MOST_CLOCKS {
            return Err(TooLarge);
        }
        let residue = self.reassign(residue, timer, |clock| match (event, clock) {
            (ClockEvent::Start(start), Some(rank)) => Fate::Runs(rank + usize::from(rank >= start)),
            (ClockEvent::Start(start), None) => Fate::Runs(start),
            (ClockEvent::RunOut, Some(rank @ 1..)) => Fate::Runs(rank - 1),
            (ClockEvent::RunOut, _) => Fate::Missed,
        });
        let running = if event == ClockEvent::RunOut { running - 1 } else { running + 1 };
        // A clock is needed if it matters whether the operand comes just before it runs out or just after.
        let mut outcomes = Vec::new();
        for first_met in 0..=running {
            let fate = |rank: Option<usize>| if rank >= Some(first_met) { Fate::Met } else { Fate::Missed };
            outcomes.push(self.reassign(residue, timer, fate));
        }
        let mut needed = 0_u64;
        for rank in 0..running {
            needed |= u64::from(outcomes[rank] != outcomes[rank + 1]) << rank;
        }
        let residue = self.reassign(residue, timer, |rank| {
            let needed_so_far = (needed & ((2 << rank.unwrap_or(0)) - 1)).count_ones() as usize;
            needed_so_far.checked_sub(1).map_or(Fate::Missed, Fate::Runs)
        });
        Ok((residue, needed))
    }

    /// `fate` gets a clock's rank, or `None` for a fresh one.
    fn reassign(&mut self, residue: Bdd, timer: usize, fate: impl Fn(Option<usize>) -> Fate) -> Bdd {
        self.fold(residue, &mut HashMap::new(), &mut |ltl, variable, low, high| {
            let mut replacement = ltl.bdds.literal(variable, true);
            if let Meaning::Obligation { node, .. } = ltl.meanings[variable as usize]
                && let Node::Within { timer: own, clock, holds } = ltl.nodes[node]
                && own == timer
                && clock != Clock::Unstarted
            {
                replacement = match fate(if let Clock::Ranked(rank) = clock { Some(rank) } else { None }) {
                    Fate::Runs(rank) => ltl.clock_obligation(timer, Clock::Ranked(rank), holds),
                    Fate::Met if holds => TRUE,
                    Fate::Missed if !holds => TRUE,
                    Fate::Met | Fate::Missed => FALSE,
                };
            }
            let met = ltl.bdds.and(replacement, high);
            ltl.bdds.or(low, met)
        })
    }
}
