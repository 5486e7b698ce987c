//! One model of a running monitor: what feeds it, when it is snapshotted, and where its properties stand.

mod doubts;
mod examiner;
mod rebuild;
mod verdict;

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use hypermon_outcome::Finding;
use hypermon_specs::{ModelSource, ModelSpec, Scope, SlotId};
use hypermon_stored::ModelCounts as Counts;
use hypermon_traces::{News, Options, Row, Snapshots, TraceId, TraceView, kept_slots};

use super::checker::{Checker, Learned, Report, Ruling};
use super::conformance::Conformance;
use super::file::{Given, Unread};
use super::formula::{options, validate};
use super::handoff::{Handoff, LEARNED_AT_ONCE, SENT_AHEAD_AT_ONCE, usual_pace};
use super::learner::Learner;
use super::snapshot::{Content, Sighting, Snapshot};
use super::tracker::{Progress, Tracker};
use rebuild::Rebuild;

pub(super) struct ModelExaminer {
    pub spec: Arc<ModelSpec>,
    snapshots: Snapshots,
    follows_file: bool,
    /// The slots that a step's values stand for.
    kept: Vec<SlotId>,
    /// The field that `track` names.
    fields: Arc<[String]>,
    learner: Option<Learner>,
    given: Option<Given>,
    tracker: Option<Tracker>,
    /// Where traces passed before a rebuild, and after the newest snapshot.
    passed: Vec<Sighting>,
    conformance: Option<Conformance>,
    /// Earlier traces lack a field that the model reads.
    first_trace: TraceId,
    rebuild: Option<Rebuild>,
    counts: Counts,
    /// Whether the model differs from the newest snapshot.
    changed: bool,
    /// The number of events at the newest snapshot.
    snapshot_at: Option<u64>,
    paused: bool,
    /// It starts when there is first something to send.
    handoff: Option<Handoff>,
    /// The number, states and transitions of the newest snapshot that has been checked.
    checked: [u64; 3],
    rulings: Vec<Ruling>,
    findings: Vec<Finding>,
}

impl ModelExaminer {
    pub fn new(spec: Arc<ModelSpec>, scope: Option<&Scope>, options: &Options) -> Self {
        let fields: Arc<[String]> = spec
            .tracking()
            .zip(scope)
            .map(|(tracking, scope)| scope.slots[tracking.event].name.clone())
            .into_iter()
            .collect();
        let given = if let ModelSource::Given { path, .. } = &spec.source {
            Some(Given::read(spec.clone(), path))
        } else {
            None
        };
        let mut watched = Self {
            snapshots: options.snapshots,
            follows_file: options.follows_model_files,
            kept: scope.map(kept_slots).unwrap_or_default(),
            learner: None,
            changed: given.is_some(),
            given,
            tracker: None,
            passed: Vec::new(),
            conformance: spec
                .tracking()
                .map(|tracking| Conformance::new(&tracking.conformance, &spec.name, fields.clone())),
            fields,
            first_trace: TraceId::FIRST,
            rebuild: None,
            counts: Counts::default(),
            snapshot_at: Some(0),
            paused: false,
            handoff: None,
            checked: [0; 3],
            rulings: vec![Ruling::default(); spec.properties.len()],
            findings: Vec::new(),
            spec,
        };
        watched.forget_traces();
        watched
    }

    fn column(&self, slot: SlotId) -> usize {
        self.kept.partition_point(|&kept| kept < slot)
    }

    fn forget_traces(&mut self) {
        let limits = options(&self.spec.settings).limits;
        if let ModelSource::Learned(learning) = &self.spec.source {
            let needs_edges = self.spec.properties.iter().any(|property| property.formula.looks_ahead());
            self.learner = Some(Learner::new(learning, |slot| self.column(slot), limits, needs_edges));
        }
        if let (Some(tracking), Some(Given { model: Ok(model), .. })) = (self.spec.tracking(), &self.given) {
            self.tracker =
                Some(Tracker::new(model.clone(), self.column(tracking.event), &tracking.unlogged, limits.memory));
        }
    }

    fn check_fit(&self) -> Result<()> {
        match (&self.spec.source, &self.given) {
            (ModelSource::Learned(learning), _) => Ok(validate(&self.spec, &Learned::new(learning).model())?),
            (_, Some(Given { model: Err(Unread::Mistake(mistake)), .. })) => Err((**mistake).clone().into()),
            _ => Ok(()),
        }
    }

    fn read(&mut self, news: &News<'_>) {
        news.begun().for_each(|trace| self.begin(trace));
        let rows: Cow<'_, [Row<'_>]> = match self.first_trace {
            TraceId::FIRST => news.rows.into(),
            first => news.rows.iter().copied().filter(|row| row.trace.id() >= first).collect(),
        };
        match self.learner {
            Some(_) => self.learn(&rows),
            None => rows.iter().for_each(|row| self.track(row)),
        }
    }

    fn begin(&mut self, trace: TraceView<'_>) {
        let is_read = trace.id() >= self.first_trace;
        let counts = self.rebuild.as_mut().map_or(&mut self.counts, |rebuild| &mut rebuild.retold);
        counts.traces += 1;
        counts.evicted += u64::from(!is_read);
        if let Some((tracker, conformance)) = self.tracker.as_mut().zip(self.conformance.as_mut()).filter(|_| is_read) {
            tracker.begin(trace.id(), trace.key());
            conformance.retry(trace.id());
        }
    }

    fn learn(&mut self, rows: &[Row<'_>]) {
        let mut rest = rows;
        while !rest.is_empty() {
            let until_look = self.events_until_look();
            let Some(learner) = &mut self.learner else { return };
            let (now, later) = rest.split_at(until_look.min(rest.len() as u64) as usize);
            self.changed |= learner.learn(now);
            if self.snapshots == Snapshots::ByEvents && learner.growth_size() >= SENT_AHEAD_AT_ONCE {
                let growth = learner.take_growth();
                self.handoff().send_ahead(growth);
            }
            self.count_events(now.len() as u64);
            if now.len() as u64 == until_look {
                self.snapshot_if_due();
            }
            rest = later;
        }
    }

    /// After how many more events a replay may owe a snapshot of a learned model.
    fn events_until_look(&self) -> u64 {
        let until_next = |events: u64, stride: u64| stride - events % stride;
        match (self.spec.settings.pace, self.snapshot_at) {
            _ if self.snapshots == Snapshots::WhenIdle || self.rebuild.is_some() => u64::MAX,
            (Some(pace), Some(at)) => match (self.counts.events - at).checked_sub(pace) {
                None => pace - (self.counts.events - at),
                Some(overdue) => until_next(overdue, pace.clamp(1, LEARNED_AT_ONCE)),
            },
            (Some(_), None) => 1,
            (None, _) => until_next(self.counts.events, LEARNED_AT_ONCE),
        }
    }

    fn count_events(&mut self, events: u64) {
        self.rebuild.as_mut().map_or(&mut self.counts, |rebuild| &mut rebuild.retold).events += events;
    }

    fn track(&mut self, row: &Row<'_>) {
        self.count_events(1);
        match self.tracker.as_mut().map(|tracker| tracker.step(row)).zip(self.conformance.as_mut()) {
            Some((Progress::Followed(changed), _)) => self.changed |= changed,
            Some((Progress::Deviated(deviation), conformance)) => {
                self.findings.extend(conformance.note(*deviation, self.counts.snapshots));
            }
            None => {}
        }
        self.snapshot_if_due();
    }

    fn snapshot_if_due(&mut self) {
        if self.snapshots == Snapshots::ByEvents
            && self.changed
            && self.rebuild.is_none()
            && self.has_waited_for(self.event_pace())
        {
            self.snapshot(false);
        }
    }

    fn event_pace(&self) -> u64 {
        let size = || self.learner.as_ref().map_or(0, Learner::size) + self.tracker.as_ref().map_or(0, Tracker::size);
        self.spec.settings.pace.unwrap_or_else(|| usual_pace(size()))
    }

    fn has_waited_for(&self, events: u64) -> bool {
        self.snapshot_at.is_none_or(|at| self.counts.events - at >= events)
    }

    /// Takes in the checks that have ended, and takes a snapshot if one is due.
    /// A replay takes only a given model's first snapshot here, because batches end where the input happens to pause.
    fn exchange_with_checker(&mut self) {
        if self.snapshots == Snapshots::WhenIdle {
            self.await_reports(Some(Instant::now()));
        }
        let is_due = match (&self.handoff, self.spec.settings.pace) {
            _ if self.paused || !self.changed => false,
            (None, _) if self.given.is_some() => true,
            _ if self.snapshots == Snapshots::ByEvents => false,
            (_, Some(events)) => self.has_waited_for(events),
            (handoff, None) => handoff.as_ref().is_none_or(Handoff::has_rested),
        };
        if is_due {
            self.snapshot(false);
        }
    }

    /// Takes a snapshot of any change, whatever the pace.
    fn flush(&mut self, input_is_over: bool) {
        let last = input_is_over && self.snapshots == Snapshots::ByEvents;
        if self.changed || (last && self.spec.scope.is_some()) {
            self.snapshot(last);
        }
    }

    fn snapshot(&mut self, last: bool) {
        // The end of a replay renews the evidence even of a model that has not changed, under its old number.
        self.counts.snapshots += u64::from(std::mem::take(&mut self.changed));
        self.snapshot_at = Some(self.counts.events);
        let content = match (&mut self.learner, &self.given) {
            (Some(learner), _) => Content::Learned(learner.take_growth()),
            (_, Some(Given { model: Ok(model), .. })) => {
                let mut whereabouts = self.tracker.as_mut().map(Tracker::take_whereabouts).unwrap_or_default();
                whereabouts.passed.append(&mut self.passed);
                Content::Given(model.clone(), whereabouts)
            }
            _ => return,
        };
        let snapshot = Snapshot { number: self.counts.snapshots, last, content };
        if self.snapshots == Snapshots::WhenIdle {
            self.counts.skipped += u64::from(self.handoff().overtake(snapshot));
        } else if let Some(report) = self.handoff().send(snapshot) {
            self.take_in(report);
        }
    }

    fn handoff(&mut self) -> &mut Handoff {
        let checker = || Checker::new(self.spec.clone(), self.fields.clone(), &self.rulings);
        self.handoff.get_or_insert_with(|| Handoff::start(checker()))
    }

    /// Takes in the reports that come before the deadline, and says whether that was all of them.
    fn await_reports(&mut self, deadline: Option<Instant>) -> bool {
        while let Some(report) = self.handoff.as_mut().and_then(|handoff| handoff.receive(deadline)) {
            self.take_in(report);
        }
        !self.handoff.as_ref().is_some_and(Handoff::is_busy)
    }

    fn take_in(&mut self, report: Report) {
        (self.checked, self.rulings) = ([report.snapshot, report.states, report.transitions], report.rulings);
        self.findings.extend(report.findings);
    }

    /// The states and transitions of a given model.
    fn given_size(&self) -> Option<[u64; 2]> {
        let model = self.given.as_ref()?.model.as_ref().ok()?;
        Some([model.state_count() as u64, model.edge_count() as u64])
    }
}
