//! The examiners of one scope. It stores the scope's shaped stream, and tells them what is new.

mod copy;
mod indexes;

use std::sync::Arc;

use hypermon_specs::{Formula, Scope, Spec, Value, nanos};
use hypermon_stored::{self as stored, TraceId};

use crate::examiner::{Appoint, Appointment, Examiner, Occasion};
use crate::news::{News, Row, Traces};
use crate::options::Options;
use crate::outbox::Outbox;
use crate::shaping::identity::Identities;
use crate::shaping::{compared_slots, kept_slots};
use crate::store::{Cell, Change, Layout, Store, Trace, TraceIndex};
use crate::stream::{Step, Stream};
use crate::thresholds::BATCH;
pub(crate) use copy::FrozenTraces;
use copy::TraceCopy;
use indexes::Dropped;

/// How many traces end between two looks at whether to let go of them.
const ENDS_PER_CLEARING: usize = 2048;

pub(crate) struct Panel {
    pub traces: Traces,
    pub examiners: Vec<Box<dyn Examiner>>,
    pub outbox: Outbox,
    /// The lengths of the traces whose import is not finished.
    imported: Vec<u64>,
    /// Set if no examiner needs the traces that have ended.
    clearing: Option<Clearing>,
    /// One that is under way.
    copy: Option<TraceCopy>,
    most_index_bytes: Option<usize>,
    /// Set while the examiners go without their indexes.
    dropped: Option<Dropped>,
    /// The rest is about what the examiners have not taken yet.
    changes: Vec<Change>,
    ends: Vec<TraceIndex>,
    events: u64,
    steps_and_ends: usize,
    /// If an examiner wants them: each step's trace, and its cells.
    rows: Option<(Vec<TraceIndex>, Vec<Cell>)>,
}

#[derive(Default)]
struct Clearing {
    ends_since: usize,
    /// What the running traces took after the last one.
    bytes_left: usize,
}

fn next_depth(formula: &Formula) -> u32 {
    let own = u32::from(matches!(formula, Formula::Next(_) | Formula::WeakNext(_) | Formula::Past(..)));
    own + formula.operands().iter().map(next_depth).max().unwrap_or(0)
}

/// Before any plan has added a column to it.
pub(crate) fn layout_of(scope: &Scope, options: &Options) -> Layout {
    let deepest = scope.properties.iter().map(|property| next_depth(&property.body)).max().unwrap_or(0);
    let kept = kept_slots(scope);
    let slots = compared_slots(scope);
    let (compared, observed) = (0..kept.len()).partition(|&place| slots.contains(&kept[place]));
    Layout {
        slots,
        compared,
        observed,
        keeps_observed: options.keeps_model_values,
        derived: Vec::new(),
        deadlines: Vec::new(),
        time: None,
        longest_gap: scope.clock.step_every.map(|_| deepest + 2),
    }
}

#[inline(always)]
fn note_change(changes: &mut Vec<Change>, index: TraceIndex, trace: &mut Trace, from: u32, recent: Option<u32>) {
    if !std::mem::replace(&mut trace.unread, true) {
        let recent = recent.unwrap_or(Change::NOT_RECENT);
        changes.push(Change { trace: index, from, to: from, ended: false, recent });
    }
}

impl Panel {
    /// `place` is that of the scope, or `None` for the examiners that read no traces.
    pub fn new(spec: &Arc<Spec>, place: Option<usize>, options: &Options, kinds: &[Appoint]) -> Self {
        let scope = place.map(|place| &spec.scopes[place]);
        let mut layout = scope.map(|scope| layout_of(scope, options)).unwrap_or_default();
        let mut examiners = Vec::new();
        for appoint in kinds {
            examiners.extend(appoint(&mut Appointment { spec, place, options, layout: &mut layout }));
        }
        let store = Store::new(Arc::new(layout));
        let identity = scope.map(|scope| Identities::new(scope).scope.into()).unwrap_or_default();
        let clears = !examiners.is_empty() && !examiners.iter().any(|examiner| examiner.needs_ended_traces());
        Self {
            clearing: clears.then(Clearing::default),
            copy: None,
            most_index_bytes: options.most_index_bytes,
            dropped: None,
            ends: Vec::new(),
            traces: Traces { held_since: vec![TraceId::FIRST; store.step_columns.len()], store, identity },
            rows: examiners.iter().any(|examiner| examiner.wants_rows()).then(Default::default),
            examiners,
            outbox: Outbox::default(),
            imported: Vec::new(),
            changes: Vec::new(),
            events: 0,
            steps_and_ends: 0,
        }
    }

    #[inline(always)]
    fn judge_a_full_batch(&mut self) {
        self.steps_and_ends += 1;
        if self.steps_and_ends >= BATCH {
            self.judge(Occasion::Batch);
        }
    }

    /// Moves what is queued into the store.
    pub fn enter(&mut self) {
        let Self { traces, changes, ends, rows, .. } = self;
        let mut events = 0;
        traces.store.enter(|index, trace, row| {
            if let Some(((indexes, cells), (_, row))) = rows.as_mut().zip(row) {
                indexes.push(index);
                row.iter().for_each(|&cell| cells.push(cell));
            }
            note_change(changes, index, trace, trace.steps, row.map(|(place, _)| place));
            match row {
                Some(_) => events += 1,
                None => ends.push(index),
            }
        });
        self.events += events;
    }

    /// Whether no examiner has to hear of steps in their order, or before the verdicts are asked for.
    pub fn can_wait(&self) -> bool {
        self.traces.store.layout.observed.is_empty() && self.examiners.iter().all(|examiner| examiner.can_wait())
    }

    /// For so many traces in all.
    pub fn make_room(&mut self, traces: usize) {
        self.changes.reserve(traces.saturating_sub(self.changes.len()));
        self.traces.store.make_room(traces);
    }

    /// For steps that have gone into the store by another way.
    pub fn note_entered(&mut self, mut changes: Vec<Change>, events: u64) {
        // The order in which threads came by them must not show.
        changes.sort_by_key(|change| change.trace);
        self.changes.append(&mut changes);
        self.events += events;
    }

    /// Lets the examiners take all that has changed.
    pub fn tell_news(&mut self) {
        self.enter();
        let mut beginnings = 0;
        for change in &mut self.changes {
            let trace = &mut self.traces.store.traces[change.trace];
            change.to = trace.steps;
            change.ended = trace.ended;
            trace.unread = false;
            beginnings += u64::from(change.from == 0);
        }
        if !self.changes.is_empty() {
            let traces = &self.traces;
            let mut rows = Vec::new();
            if let Some((indexes, cells)) = &self.rows {
                let steps = indexes.iter().zip(cells.chunks_exact(traces.store.layout.full_width()));
                rows.extend(steps.map(|(&index, cells)| Row { trace: traces.view(index), cells }));
            }
            let news =
                News { traces, rows: &rows, changes: &self.changes, ends: &self.ends, beginnings, events: self.events };
            for examiner in &mut self.examiners {
                examiner.take(&news, &mut self.outbox);
            }
            if let Some(dropped) = &mut self.dropped {
                dropped.events += self.events;
            }
            self.limit_indexes();
        }
        if let Some((indexes, cells)) = &mut self.rows {
            indexes.clear();
            cells.clear();
        }
        self.changes.clear();
        self.ends.clear();
        self.traces.store.forget_recent_rows();
        self.events = 0;
        self.steps_and_ends = 0;
    }

    pub fn judge(&mut self, occasion: Occasion) {
        self.tell_news();
        for examiner in &mut self.examiners {
            examiner.judge(occasion, &mut self.traces, &mut self.outbox);
        }
    }

    pub fn export(&self, index: TraceIndex) -> stored::Trace {
        let involving = (0..).zip(&self.examiners).filter(|(_, examiner)| examiner.involves(self.traces.view(index)));
        self.traces.store.export(index, involving.map(|(place, _)| place).collect())
    }

    /// Adds a whole trace. Nothing may read the traces until [`Panel::finish_import`].
    pub fn import(&mut self, saved: &stored::Trace) {
        self.traces.store.import(saved);
        self.imported.push(saved.length);
    }

    pub fn finish_import(&mut self) {
        self.traces.store.finish_import(&std::mem::take(&mut self.imported));
    }

    /// Now and then lets go of the traces that have ended, if that is worth copying the others.
    fn clear_ended(&mut self) {
        let Some(clearing) = &mut self.clearing else { return };
        clearing.ends_since += 1;
        if clearing.ends_since % ENDS_PER_CLEARING != 0 || self.traces.store.bytes() < 2 * clearing.bytes_left {
            return;
        }
        self.judge(Occasion::Batch);
        self.keep_only(|trace| !trace.ended);
        self.clearing = Some(Clearing { ends_since: 0, bytes_left: self.traces.store.bytes() });
    }

    pub fn bytes(&self) -> usize {
        let examiners: usize = self.examiners.iter().map(|examiner| examiner.bytes()).sum();
        self.traces.store.bytes() + examiners + self.dropped_index_bytes()
    }
}

impl Stream for Panel {
    fn begin(&mut self, id: TraceId, key: &[Value]) {
        self.traces.store.begin(id, key);
    }

    #[inline(always)]
    fn step(&mut self, step: &Step<'_>) {
        self.traces.store.queue_step(step);
        self.judge_a_full_batch();
    }

    fn end(&mut self, id: TraceId) {
        self.traces.store.queue_end(id);
        self.judge_a_full_batch();
        self.clear_ended();
    }

    fn pad(&mut self, interval: u64) {
        self.enter();
        let steps = self.traces.store.step_of(interval) + 1;
        for index in self.traces.store.indexes() {
            let trace = &mut self.traces.store.traces[index];
            if !trace.ended && trace.steps < steps {
                let from = std::mem::replace(&mut trace.steps, steps);
                note_change(&mut self.changes, index, trace, from, None);
                self.judge_a_full_batch();
            }
        }
    }

    fn pass_time(&mut self, now: f64) {
        self.enter();
        for index in self.traces.store.pass_time(now) {
            let trace = &mut self.traces.store.traces[index];
            note_change(&mut self.changes, index, trace, trace.steps, None);
            self.judge_a_full_batch();
        }
    }

    fn lag_behind(&mut self, now: f64) {
        self.traces.store.silence.lag_behind(now);
    }

    fn stop_clock(&mut self, now: f64) {
        self.traces.store.silence.stopped_at = Some(nanos(now));
    }

    fn close_windows(&mut self, time: f64) {
        self.judge(Occasion::WindowsClosed(time));
    }
}
