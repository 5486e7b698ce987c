//! The examiner of a counting property: at the end of the input, or of each window, it counts each trace's partners.

use std::sync::Arc;

use hypermon_outcome::{Explanation, Finding, Partners, Remedy, Verdict};
use hypermon_specs::{Bound, SlotId};
use hypermon_stored::{ExaminerState, Fix, TraceId};

use super::docket::Docket;
use super::ends::Ends;
use super::windows::Windows;
use super::{explanation, plan_of, remedies};
use crate::engine::counting::Counter;
use crate::examiner::{Examiner, Occasion, Past};
use crate::news::{News, Traces};
use crate::options::Judging;
use crate::outbox::Outbox;
use crate::shaping::interval;
use crate::store::{Layout, Store, TraceIndex};

/// Partners are counted at least this far, for the histogram of their numbers.
const COUNTED_PARTNERS: usize = 10;
const SHOWN_PARTNERS: usize = 2;

pub(super) struct CountingExaminer {
    docket: Docket,
    counter: Counter,
    bound: Bound,
    windows: Option<Windows>,
    ends: Option<Ends>,
    /// Only for a whole input, since what would pass one window says little of the next.
    remedies: Vec<Remedy>,
}

impl CountingExaminer {
    pub fn new(mut docket: Docket, bound: Bound, by: Option<SlotId>, layout: &mut Layout) -> Self {
        let (Bound::AtLeast(limit) | Bound::AtMost(limit)) = bound;
        let plan = plan_of(docket.scope(), docket.property(), &docket.options, layout);
        let cap = COUNTED_PARTNERS.max(limit as usize + 1);
        let counter = Counter::new(&docket.name, plan, by.map(|slot| layout.column(slot)), cap);
        let window = docket.scope().clock.window.zip(docket.showing.time);
        docket.score.comparable = true;
        let ends = Ends::of(docket.scope(), docket.property());
        let windows = window.map(|(seconds, time)| Windows::new(seconds, time));
        Self { docket, counter, bound, ends, windows, remedies: Vec::new() }
    }

    fn read(&mut self, news: &News<'_>) {
        let Some(windows) = self.windows.as_mut().filter(|_| self.docket.score.gave_up.is_none()) else { return };
        for change in self.docket.readable(news).iter() {
            windows.note(change.trace, news.traces.store.rows_before(change.trace, change.from));
        }
    }

    /// Judges the windows before the one that holds `time`, or with none all that is left.
    fn close(&mut self, traces: &mut Traces, time: Option<f64>, outbox: &mut Outbox) {
        let first_trace = self.docket.first_trace(traces);
        let store = &mut traces.store;
        let Some(windows) = &mut self.windows else {
            if time.is_none() {
                store.with_closed(None, |store| self.count(store, first_trace, None, outbox));
            }
            return;
        };
        let end = time.map_or(i64::MAX, |time| interval(time, windows.seconds));
        let start = self.docket.score.open_window.replace(end).unwrap_or(i64::MIN);
        for (window, cuts) in windows.cut(store, start..end) {
            self.docket.score.traces += cuts.len() as u64;
            store.with_closed(Some(cuts), |store| self.count(store, first_trace, Some(window), outbox));
        }
    }

    fn count(&mut self, store: &Store, first_trace: TraceId, window: Option<i64>, outbox: &mut Outbox) {
        let traces: Vec<TraceIndex> = store.indexes().filter(|&trace| store.trace(trace).id >= first_trace).collect();
        let start = window.zip(self.windows.as_ref()).map(|(window, windows)| window as f64 * windows.seconds);
        let Self { docket, counter, bound, ends, .. } = self;
        let cap = counter.cap;
        let mut failing = Vec::new();
        let outcome = counter.count(store, &traces, &mut |trace, partners| {
            let found = partners.len();
            let counts = &mut docket.score.partner_counts;
            // The last entry stands for that many or more, so below the cap an empty one follows.
            counts.resize(counts.len().max(cap.min(found + 1) + 1), 0);
            counts[found] += 1;
            let (limit, at_most) = match *bound {
                Bound::AtLeast(limit) if found < limit as usize => (limit, false),
                Bound::AtMost(limit) if found > limit as usize => (limit, true),
                _ => return,
            };
            failing.push(trace);
            let mut finding = show(docket, store, trace, partners);
            ends.iter().for_each(|ends| ends.point_out(&mut finding, store, trace));
            finding.id.extend(window.map(|window| format!("-{window}")));
            finding.partners = Some(Partners { found: found as u64, bound: limit.into(), at_most });
            finding.before_fix = start.is_some_and(|start| docket.fixes.precedes(&finding, start));
            docket.score.count(&finding);
            outbox.push(finding);
        });
        if outcome.is_err() {
            docket.give_up();
            self.free_tables();
        } else if window.is_none() {
            self.remedies = remedies::of((docket.scope(), docket.property()), store, &traces, &failing);
        }
    }
}

/// The trace that misses the bound, and then a few of its partners.
fn show(docket: &Docket, store: &Store, trace: TraceIndex, partners: &[TraceIndex]) -> Finding {
    let mut witness = vec![docket.showing.trace(store, trace, &docket.variables[0], u32::MAX, true)];
    for &partner in partners.iter().filter(|&&partner| partner != trace).take(SHOWN_PARTNERS) {
        witness.push(docket.showing.trace(store, partner, &docket.variables[1], u32::MAX, false));
    }
    docket.finding(witness)
}

impl Examiner for CountingExaminer {
    fn name(&self) -> Arc<str> {
        self.docket.name.clone()
    }

    fn identities(&self, traces: &Traces) -> Vec<(Arc<str>, String)> {
        self.docket.identities(traces)
    }

    fn can_wait(&self) -> bool {
        self.docket.options.judging == Judging::AtEnd && self.windows.is_none()
    }

    fn take(&mut self, news: &News<'_>, _: &mut Outbox) {
        self.docket.count(news);
        self.read(news);
    }

    fn judge(&mut self, occasion: Occasion, traces: &mut Traces, outbox: &mut Outbox) {
        match occasion {
            Occasion::WindowsClosed(time) => self.close(traces, Some(time), outbox),
            Occasion::End => self.close(traces, None, outbox),
            Occasion::Batch | Occasion::Lull | Occasion::Question => {}
        }
    }

    fn verdicts(&self) -> Vec<Verdict> {
        vec![Verdict { remedies: self.remedies.clone(), ..self.docket.verdict() }]
    }

    fn explain(&self, traces: &Traces) -> Vec<Explanation> {
        vec![explanation::explain(&self.docket, &self.counter.plan, &traces.store.layout)]
    }

    fn save(&self, _: &Traces) -> ExaminerState {
        ExaminerState::Property(self.docket.save())
    }

    fn restore(&mut self, past: Past<'_>, traces: &Traces, _: &mut Outbox) {
        self.docket.restore(&past, traces);
        traces.retell(false, |news| self.read(news));
    }

    fn fix(&mut self, fix: &Fix, _: &Traces) {
        self.docket.fix(fix);
    }

    fn free_tables(&mut self) {
        self.windows.iter_mut().for_each(Windows::reset);
    }

    fn forget(&mut self, evicted: &[TraceId], _: &[TraceId], traces: &Traces, _: &mut Outbox) {
        self.docket.count_evicted(evicted, traces);
        traces.retell(false, |news| self.read(news));
    }

    fn bytes(&self) -> usize {
        0
    }
}
