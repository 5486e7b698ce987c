//! Keeps a trace's tokens from growing with its length, as long as no other trace goes its ways.
//!
//! A token that is alone in its group can lead to no match, so it is parked there. When a second member comes, the
//! first is walked on from that step.

use super::route::Route;
use crate::plan::atoms::Mask;
use crate::store::TraceIndex;

pub(super) struct Loner {
    pub group: u32,
    pub state: u32,
    pub trace: TraceIndex,
    pub sides: Mask,
}

pub(super) struct Loners {
    /// The sides with which a token may meet its own trace. No token has these, if none can.
    self_meeting: Mask,
    /// Per group, its first member's trace and sides. The sides are 0 unless it is parked.
    firsts: Vec<(TraceIndex, Mask)>,
    /// Those that have got company, and are yet to be walked on.
    pub joined: Vec<Loner>,
}

impl Loners {
    /// There are none where tokens do not grow, or where ends and empty steps move them too.
    pub fn new(Route { plan, store, .. }: Route<'_>) -> Option<Self> {
        if !plan.grows || store.is_stepped() || plan.states.iter().any(|state| !state.endings.is_empty()) {
            return None;
        }
        let needs_two_traces = plan.rests.iter().all(|rest| rest.needs_two_traces());
        let self_meeting = if needs_two_traces { 0 } else { Mask::MAX >> (Mask::BITS as usize - plan.sides) };
        Some(Self { self_meeting, firsts: Vec::new(), joined: Vec::new() })
    }

    /// Must be told of every token that enters a group. Says whether it is parked there.
    pub fn park(&mut self, entrant: Loner) -> bool {
        let Some((first, sides)) = self.firsts.get_mut(entrant.group as usize) else {
            let is_parked = entrant.sides != self.self_meeting;
            self.firsts.push((entrant.trace, if is_parked { entrant.sides } else { 0 }));
            return is_parked;
        };
        if *sides != 0 {
            self.joined.push(Loner { trace: *first, sides: std::mem::take(sides), ..entrant });
        }
        false
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.firsts[..])
    }
}
