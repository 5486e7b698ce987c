//! One model of a running monitor: what feeds it, when it is snapshotted, and where its properties stand.

mod doubts;
mod rebuild;
mod verdict;

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use hypermon_outcome::Finding;
use hypermon_specs::{ModelSource, ModelSpec, Scope, SlotId, Value};
use hypermon_traces::{Row, Step, TraceId, kept_slots};
use serde::{Deserialize, Serialize};

use super::checker::{Checker, Learned, Report, Standing};
use super::conformance::Conformance;
use super::file::{Given, Unread};
use super::formula::{options, validate};
use super::handoff::{Handoff, LEARNED_AT_ONCE, SENT_AHEAD_AT_ONCE, usual_pace};
use super::learner::Learner;
use super::snapshot::{Content, Sighting, Snapshot};
use super::tracker::{Progress, Tracker};
use rebuild::Rebuild;
pub(super) use rebuild::Saved;

pub(super) struct Watched {
    pub spec: Arc<ModelSpec>,
    replay: bool,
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
    standings: Vec<Standing>,
    findings: Vec<Finding>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
struct Counts {
    traces: u64,
    events: u64,
    evicted: u64,
    snapshots: u64,
    skipped: u64,
}

impl Watched {
    pub fn new(spec: Arc<ModelSpec>, scope: Option<&Scope>, replay: bool) -> Self {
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
            replay,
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
            standings: vec![Standing::default(); spec.properties.len()],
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

    pub fn validate(&self) -> Result<()> {
        match (&self.spec.source, &self.given) {
            (ModelSource::Learned(learning), _) => Ok(validate(&self.spec, &Learned::new(learning).model())?),
            (_, Some(Given { model: Err(Unread::Mistake(mistake)), .. })) => Err((**mistake).clone().into()),
            _ => Ok(()),
        }
    }

    pub fn begin(&mut self, trace: TraceId, key: &[Value]) {
        let is_read = trace >= self.first_trace;
        let counts = self.rebuild.as_mut().map_or(&mut self.counts, |rebuild| &mut rebuild.retold);
        counts.traces += 1;
        counts.evicted += u64::from(!is_read);
        if let Some((tracker, conformance)) = self.tracker.as_mut().zip(self.conformance.as_mut()).filter(|_| is_read) {
            tracker.begin(trace, key);
            conformance.retry(trace);
        }
    }

    pub fn is_learned(&self) -> bool {
        self.learner.is_some()
    }

    pub fn learn(&mut self, rows: &[Row<'_>]) {
        let rows: Cow<'_, [Row<'_>]> = match self.first_trace {
            TraceId::FIRST => rows.into(),
            first => rows.iter().copied().filter(|row| row.trace() >= first).collect(),
        };
        let mut rest = &rows[..];
        while !rest.is_empty() {
            let until_look = self.events_until_look();
            let Some(learner) = &mut self.learner else { return };
            let (now, later) = rest.split_at(until_look.min(rest.len() as u64) as usize);
            self.changed |= learner.learn(now);
            if self.replay && learner.growth_size() >= SENT_AHEAD_AT_ONCE {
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
            _ if !self.replay || self.rebuild.is_some() => u64::MAX,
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

    pub fn step(&mut self, step: &Step<'_>) {
        if step.trace < self.first_trace || self.is_learned() {
            return;
        }
        self.count_events(1);
        match self.tracker.as_mut().map(|tracker| tracker.step(step)).zip(self.conformance.as_mut()) {
            Some((Progress::Followed(changed), _)) => self.changed |= changed,
            Some((Progress::Deviated(deviation), conformance)) => {
                self.findings.extend(conformance.note(*deviation, self.counts.snapshots));
            }
            None => {}
        }
        self.snapshot_if_due();
    }

    fn snapshot_if_due(&mut self) {
        if self.replay && self.changed && self.rebuild.is_none() && self.has_waited_for(self.replay_pace()) {
            self.snapshot(false);
        }
    }

    fn replay_pace(&self) -> u64 {
        let size = || self.learner.as_ref().map_or(0, Learner::size) + self.tracker.as_ref().map_or(0, Tracker::size);
        self.spec.settings.pace.unwrap_or_else(|| usual_pace(size()))
    }

    fn has_waited_for(&self, events: u64) -> bool {
        self.snapshot_at.is_none_or(|at| self.counts.events - at >= events)
    }

    pub fn resume(&mut self) {
        self.paused = false;
    }

    /// A replay takes only a given model's first snapshot here, because batches end where the input happens to pause.
    pub fn tend(&mut self) {
        if !self.replay {
            self.wait(Some(Instant::now()));
        }
        let is_due = match (&self.handoff, self.spec.settings.pace) {
            _ if self.paused || !self.changed => false,
            (None, _) if self.given.is_some() => true,
            _ if self.replay => false,
            (_, Some(events)) => self.has_waited_for(events),
            (handoff, None) => handoff.as_ref().is_none_or(Handoff::has_rested),
        };
        if is_due {
            self.snapshot(false);
        }
    }

    /// Takes a snapshot of any change, whatever the pace.
    pub fn flush(&mut self, input_is_over: bool) {
        let last = input_is_over && self.replay;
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
        if !self.replay {
            self.counts.skipped += u64::from(self.handoff().overtake(snapshot));
        } else if let Some(report) = self.handoff().send(snapshot) {
            self.take_in(report);
        }
    }

    fn handoff(&mut self) -> &mut Handoff {
        let checker = || Checker::new(self.spec.clone(), self.fields.clone(), &self.standings);
        self.handoff.get_or_insert_with(|| Handoff::start(checker()))
    }

    /// Takes in the reports that come before the deadline, and says whether that was all of them.
    pub fn wait(&mut self, deadline: Option<Instant>) -> bool {
        while let Some(report) = self.handoff.as_mut().and_then(|handoff| handoff.receive(deadline)) {
            self.take_in(report);
        }
        !self.handoff.as_ref().is_some_and(Handoff::is_busy)
    }

    fn take_in(&mut self, report: Report) {
        (self.checked, self.standings) = ([report.snapshot, report.states, report.transitions], report.standings);
        self.findings.extend(report.findings);
    }

    pub fn take_findings(&mut self) -> Vec<Finding> {
        std::mem::take(&mut self.findings)
    }

    /// The states and transitions of a given model.
    pub fn given_size(&self) -> Option<[u64; 2]> {
        let model = self.given.as_ref()?.model.as_ref().ok()?;
        Some([model.state_count() as u64, model.edge_count() as u64])
    }

    pub fn bytes(&self) -> usize {
        self.learner.as_ref().map_or(0, Learner::bytes) + self.tracker.as_ref().map_or(0, Tracker::bytes)
    }
}
