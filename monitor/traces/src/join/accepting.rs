//! The accepting groups of one join, by the kind of index that they have.

use super::arrival::Arrival;
use super::search::Searches;
use super::sweep::Sweep;
use super::unanimous::Unanimous;
use crate::crew::Crew;
use crate::matches::Matches;
use crate::plan::join::JoinPlan;
use crate::plan::rest::Index;
use crate::store::Store;
use crate::thresholds::BATCH;

pub(super) struct AcceptingGroups {
    pub unanimous: Unanimous,
    pub sweep: Sweep,
    searches: Searches,
    queued: usize,
}

impl AcceptingGroups {
    pub fn new(crew: Crew) -> Self {
        Self { unanimous: Unanimous::default(), sweep: Sweep::new(crew), searches: Searches::default(), queued: 0 }
    }

    /// Hands an arrival to its index. Its matches may not be reported until [`AcceptingGroups::take_queued`].
    #[inline(always)]
    pub fn add(&mut self, arrival: &Arrival<'_>, plan: &JoinPlan, matches: &mut Matches) {
        match arrival.rest.index {
            Index::Summary => self.unanimous.queue(arrival),
            Index::Boxes => self.sweep.queue(arrival),
            Index::Search => self.searches.arrive(*arrival, matches),
        }
        self.queued += 1;
        if self.queued > BATCH {
            self.take_queued(plan, arrival.store, matches);
        }
    }

    #[inline(never)]
    pub fn take_queued(&mut self, plan: &JoinPlan, store: &Store, matches: &mut Matches) {
        self.queued = 0;
        self.unanimous.take_queued(matches);
        if self.sweep.hold_queued() {
            self.sweep.take(plan, store, matches);
        }
    }

    pub fn make_room_like(&mut self, other: &Self) {
        self.unanimous.make_room_like(&other.unanimous);
    }

    pub fn group_count(&self) -> usize {
        self.unanimous.group_count() + self.sweep.group_count() + self.searches.group_count()
    }

    pub fn bytes(&self) -> usize {
        self.unanimous.bytes() + self.sweep.bytes() + self.searches.bytes()
    }
}
