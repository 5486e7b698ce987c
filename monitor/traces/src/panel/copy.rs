//! An eviction and a snapshot both need a copy of the traces. It can be made beforehand, in pieces between which the
//! panel goes on as usual, so that little is left to do when it is needed.

use std::time::Instant;

use hashbrown::HashSet;
use hypermon_stored::{self as stored, TraceId};

use super::Panel;
use crate::crew::Crew;
use crate::examiner::Occasion;
use crate::news::{News, Traces};
use crate::store::{Copier, Store, Trace, TraceSet};

pub(super) struct TraceCopy {
    traces: Traces,
    copier: Copier,
    purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    /// The examiners [rehearse](crate::Examiner::rehearse) on it.
    Eviction,
    /// Nothing reads it yet.
    Keeping,
}

/// The traces of a panel as they once were.
pub(crate) struct FrozenTraces {
    store: Store,
    /// For each examiner.
    involved: Vec<TraceSet>,
}

impl FrozenTraces {
    pub fn into_saved(self) -> impl Iterator<Item = stored::Trace> {
        self.store.indexes().map(move |index| {
            let involving = (0..).zip(&self.involved).filter(|(_, involved)| involved.contains(index));
            self.store.export(index, involving.map(|(place, _)| place).collect())
        })
    }
}

impl Panel {
    /// Goes on with the copy. Says whether it is up to date, which it is without a deadline.
    fn copy_until(&mut self, deadline: Option<Instant>, purpose: Purpose, is_kept: impl Fn(&Trace) -> bool) -> bool {
        self.tell_news();
        if self.copy.as_ref().is_some_and(|copy| copy.purpose != purpose) {
            self.drop_copy();
        }
        let Self { traces: old, examiners, .. } = self;
        let TraceCopy { traces, copier, .. } = self.copy.get_or_insert_with(|| {
            let store = Store::new(old.store.layout.clone());
            let traces = Traces { store, held_since: Vec::new(), identity: old.identity.clone() };
            TraceCopy { traces, copier: Copier::default(), purpose }
        });
        traces.held_since.clone_from(&old.held_since);
        // Traces may have grown behind a pass that began before this call.
        let mut is_last_pass = copier.is_between_passes();
        loop {
            let piece = copier.piece(&old.store, &mut traces.store, &is_kept);
            if purpose == Purpose::Eviction && !old.store.is_stepped() {
                let news = News { traces, rows: &[], changes: &piece.changes, ends: &[], beginnings: 0, events: 0 };
                examiners.iter_mut().for_each(|examiner| examiner.rehearse(&news));
            }
            if piece.ends_a_pass && std::mem::replace(&mut is_last_pass, true) {
                return true;
            }
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return false;
            }
        }
    }

    fn drop_copy(&mut self) {
        if self.copy.take().is_some_and(|copy| copy.purpose == Purpose::Eviction) {
            self.examiners.iter_mut().for_each(|examiner| examiner.end_rehearsal());
        }
    }

    fn whole_copy(&mut self, purpose: Purpose, is_kept: impl Fn(&Trace) -> bool) -> TraceCopy {
        self.copy_until(None, purpose, is_kept);
        self.copy.take().expect("it was just made")
    }

    /// Says whether [`Panel::evict`] would now have little to do. No trace may become chosen later.
    pub fn prepare_eviction(&mut self, deadline: Instant, is_chosen: impl Fn(&Trace) -> bool) -> bool {
        self.copy_until(Some(deadline), Purpose::Eviction, |trace| !is_chosen(trace))
    }

    /// Forgets the chosen traces and returns their ids. Values that only they held go too.
    pub fn evict(&mut self, is_chosen: impl Fn(&Trace) -> bool, crew: &Crew) -> HashSet<TraceId> {
        self.tell_news();
        let old = &self.traces.store;
        let chosen: Vec<_> = old.indexes().filter(|&index| is_chosen(old.trace(index))).collect();
        let evicted: HashSet<TraceId> = chosen.iter().map(|&index| old.trace(index).id).collect();
        let has_one = |copy: &TraceCopy| chosen.iter().any(|&index| copy.copier.place_of(index).is_some());
        if evicted.is_empty() || self.copy.as_ref().is_some_and(has_one) {
            self.drop_copy();
        }
        if evicted.is_empty() {
            return evicted;
        }
        self.judge(Occasion::Lull);
        let mut involved = Vec::new();
        for examiner in &mut self.examiners {
            let views = self.traces.store.indexes().map(|index| self.traces.view(index));
            let ids = views.filter(|&trace| examiner.involves(trace)).map(|trace| trace.id());
            involved.push(ids.filter(|id| !evicted.contains(id)).collect::<Vec<_>>());
            examiner.free_tables();
        }
        let copy = self.whole_copy(Purpose::Eviction, |trace| !is_chosen(trace));
        let old = self.adopt(copy);
        let bytes = old.bytes();
        crew.discard(old, bytes);
        let ids: Vec<TraceId> = evicted.iter().copied().collect();
        for (examiner, involved) in self.examiners.iter_mut().zip(&involved) {
            if self.traces.store.is_stepped() {
                self.traces.retell(false, |news| examiner.rehearse(news));
            }
            examiner.forget(&ids, involved, &self.traces, &mut self.outbox);
        }
        self.review_indexes();
        evicted
    }

    /// For examiners that keep no places of traces.
    pub(super) fn keep_only(&mut self, is_kept: impl Fn(&Trace) -> bool) {
        self.drop_copy();
        let copy = self.whole_copy(Purpose::Keeping, is_kept);
        self.adopt(copy);
    }

    /// Returns the store that the copy replaces.
    fn adopt(&mut self, mut copy: TraceCopy) -> Store {
        copy.traces.store.succeed(&mut self.traces.store);
        std::mem::replace(&mut self.traces, copy.traces).store
    }

    /// Says whether [`Panel::freeze`] would now have little to do.
    pub fn prepare_to_freeze(&mut self, deadline: Instant) -> bool {
        self.copy_until(Some(deadline), Purpose::Keeping, |_| true)
    }

    pub fn freeze(&mut self) -> FrozenTraces {
        let store = self.whole_copy(Purpose::Keeping, |_| true).traces.store;
        let mut involved = vec![TraceSet::default(); self.examiners.len()];
        for (examiner, involved) in self.examiners.iter().zip(&mut involved) {
            for index in store.indexes().filter(|&index| examiner.involves(self.traces.view(index))) {
                involved.insert(index);
            }
        }
        FrozenTraces { store, involved }
    }
}
