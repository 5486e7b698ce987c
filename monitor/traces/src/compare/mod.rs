//! Takes the shaped stream of one scope: stores it, and lets each property read what is new.

mod outbox;
mod property;
mod standing;
mod windows;
mod witness;

use std::sync::Arc;

use hashbrown::HashSet;
use hypermon_specs::{Formula, Scope, Value};

use outbox::Outbox;
pub use outbox::Outlet;
pub(crate) use property::{Watched, traces_can_end};
pub(crate) use standing::Standing;

use crate::shaping::compared_slots;
use crate::shaping::identity::Identities;
use crate::store::{Cell, Change, Layout, SavedTrace, Store, Trace, TraceIndex, TraceSet};
use crate::warm::BATCH;
use crate::{Options, Step, Stream, TraceId, kept_slots};

pub(crate) struct Comparer {
    pub store: Store,
    pub properties: Vec<Watched>,
    pub outbox: Outbox,
    /// The steps taken, whether or not a property reads them.
    pub events: u64,
    /// For each kept column, the first trace that holds it.
    pub held_since: Vec<TraceId>,
    /// The lengths of the traces imported since the last rebuild.
    imported: Vec<u64>,
    changes: Vec<Change>,
    /// The steps and ends behind `changes`.
    unread_marks: usize,
    /// If an observer wants them: the steps that have been entered and not yet passed on, as their traces and rows.
    pub untold: Option<(Vec<TraceIndex>, Vec<Cell>)>,
}

fn next_depth(formula: &Formula) -> u32 {
    let own = u32::from(matches!(formula, Formula::Next(_) | Formula::WeakNext(_)));
    own + formula.operands().iter().map(next_depth).max().unwrap_or(0)
}

#[inline(always)]
fn note_change(changes: &mut Vec<Change>, index: TraceIndex, trace: &mut Trace, from: u32, recent: Option<u32>) {
    if !std::mem::replace(&mut trace.unread, true) {
        changes.push(Change {
            trace: index,
            from,
            to: from,
            ended: false,
            recent: recent.unwrap_or(Change::NOT_RECENT),
        });
    }
}

impl Comparer {
    pub fn new(scope: &Scope, options: &Options) -> Self {
        let deepest = scope.properties.iter().map(|property| next_depth(&property.body)).max().unwrap_or(0);
        let (kept, slots) = (kept_slots(scope), compared_slots(scope));
        let (compared, observed) = (0..kept.len()).partition(|&place| slots.contains(&kept[place]));
        let mut layout = Layout {
            slots,
            compared,
            observed,
            keeps_observed: !options.replay,
            derived: Vec::new(),
            longest_gap: scope.clock.step_every.map(|_| deepest + 2),
        };
        let identities = Identities::new(scope);
        let watch =
            |property| Watched::new(scope, property, identities.property(scope, property), options, &mut layout);
        let properties = scope.properties.iter().map(watch).collect();
        let held_since = vec![TraceId::FIRST; kept.len()];
        Self {
            store: Store::new(Arc::new(layout)),
            held_since,
            properties,
            outbox: Outbox::default(),
            events: 0,
            imported: Vec::new(),
            changes: Vec::new(),
            unread_marks: 0,
            untold: None,
        }
    }

    fn note_change(&mut self, index: TraceIndex, from: u32) {
        note_change(&mut self.changes, index, &mut self.store.traces[index], from, None);
    }

    /// Lets the properties read what has changed, once that makes a batch.
    #[inline(always)]
    fn read_if_due(&mut self) {
        self.unread_marks += 1;
        if self.unread_marks >= BATCH {
            self.settle(false);
        }
    }

    /// Brings the store and the counts up to date, but lets no property read yet.
    pub fn enter(&mut self) {
        let Self { store, changes, properties, events, untold, .. } = self;
        let read_by_all =
            properties.iter().map(|property| property.standing.first_trace).max().unwrap_or(TraceId::FIRST);
        let mut usual_events = 0;
        store.enter(|index, trace, row| {
            let is_step = row.is_some();
            if let Some(((traces, rows), (_, row))) = untold.as_mut().zip(row) {
                traces.push(index);
                row.iter().for_each(|&cell| rows.push(cell));
            }
            note_change(changes, index, trace, trace.steps, row.map(|(place, _)| place));
            if trace.id >= read_by_all {
                usual_events += u64::from(is_step);
            } else if is_step {
                *events += 1;
                properties.iter_mut().filter(|one| one.reads(trace)).for_each(|one| one.standing.events += 1);
            }
        });
        *events += usual_events;
        properties.iter_mut().for_each(|property| property.standing.events += usual_events);
    }

    fn read(&mut self) {
        self.enter();
        for change in &mut self.changes {
            let trace = &mut self.store.traces[change.trace];
            (change.to, change.ended, trace.unread) = (trace.steps, trace.ended, false);
        }
        for property in self.properties.iter_mut().filter(|_| !self.changes.is_empty()) {
            property.advance(&self.store, &self.changes, &mut self.outbox);
        }
        self.changes.clear();
        self.store.forget_recent_rows();
        self.unread_marks = 0;
    }

    /// Reads all that has changed. Unless `forced`, a property that falls back may stay behind.
    pub fn settle(&mut self, forced: bool) {
        self.read();
        self.properties.iter_mut().for_each(|property| property.settle(&self.store, forced, &mut self.outbox));
    }

    pub fn finish(&mut self) {
        self.settle(true);
        self.properties.iter_mut().for_each(|property| property.close(&mut self.store, None, &mut self.outbox));
    }

    pub fn export(&self, trace: TraceIndex) -> SavedTrace {
        let involving = (0..).zip(&self.properties).filter(|(_, property)| property.involved.contains(trace));
        self.store.export(trace, involving.map(|(place, _)| place).collect())
    }

    /// Adds a whole trace, which nothing reads until [`Comparer::rebuild`].
    pub fn import(&mut self, saved: &SavedTrace) {
        let trace = self.store.import(saved);
        self.imported.push(saved.length);
        saved.involved_in.iter().for_each(|&property| _ = self.properties[property as usize].involved.insert(trace));
    }

    /// Lets the engines read the imported traces.
    pub fn rebuild(&mut self) {
        self.store.finish_import(&std::mem::take(&mut self.imported));
        for trace in self.store.indexes() {
            self.note_change(trace, 0);
            self.read_if_due();
        }
        self.settle(true);
    }

    /// Forgets the chosen traces and returns their ids. Values that only they held go too.
    pub fn evict(&mut self, is_chosen: impl Fn(&Trace) -> bool) -> HashSet<TraceId> {
        let evicted: HashSet<TraceId> =
            self.store.traces.iter().filter(|trace| is_chosen(trace)).map(|trace| trace.id).collect();
        if evicted.is_empty() {
            return evicted;
        }
        self.settle(true);
        let take_involved = |property: &mut Watched| {
            property.standing.evicted +=
                evicted.iter().filter(|&&id| id >= property.standing.first_trace).count() as u64;
            property.reset();
            std::mem::take(&mut property.involved)
        };
        let involved: Vec<TraceSet> = self.properties.iter_mut().map(take_involved).collect();
        let fresh = Store::new(self.store.layout.clone());
        let mut old = std::mem::replace(&mut self.store, fresh);
        for trace in old.indexes() {
            if !evicted.contains(&old.trace(trace).id) {
                let involving = (0..).zip(&involved).filter(|(_, involved)| involved.contains(trace));
                self.import(&old.export(trace, involving.map(|(place, _)| place).collect()));
            }
            old.traces[trace].rows = Vec::new();
        }
        drop(old);
        self.rebuild();
        evicted
    }

    pub fn bytes(&self) -> usize {
        self.store.bytes() + self.properties.iter().map(Watched::bytes).sum::<usize>()
    }
}

impl Stream for Comparer {
    fn begin(&mut self, id: TraceId, key: &[Value]) {
        let trace = self.store.begin(id, key);
        for property in &mut self.properties {
            match property.reads(self.store.trace(trace)) {
                true => property.standing.traces += u64::from(property.counts_whole_traces()),
                false => property.standing.evicted += 1,
            }
        }
    }

    #[inline(always)]
    fn step(&mut self, step: &Step<'_>) {
        self.store.queue_step(step);
        self.read_if_due();
    }

    fn end(&mut self, id: TraceId) {
        self.store.queue_end(id);
        self.read_if_due();
    }

    fn pad(&mut self, interval: u64) {
        self.enter();
        let steps = self.store.step_of(interval) + 1;
        for trace in self.store.indexes() {
            let Trace { steps: from, ended, .. } = *self.store.trace(trace);
            if !ended && from < steps {
                self.store.traces[trace].steps = steps;
                self.note_change(trace, from);
                self.read_if_due();
            }
        }
    }

    fn close_windows(&mut self, time: f64) {
        self.read();
        self.properties.iter_mut().for_each(|property| property.close(&mut self.store, Some(time), &mut self.outbox));
    }
}
