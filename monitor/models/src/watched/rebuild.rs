//! Starting a model afresh from the retained traces: after a restart, a reload, an eviction or a replacement.

use std::sync::Arc;

use hypermon_outcome::ModelState;
use hypermon_specs::ModelProperty;
use hypermon_stored as stored;
use hypermon_traces::{TraceId, Traces};

use super::{Counts, ModelExaminer};
use crate::checker::{Open, Ruling};
use crate::file::Given;
use crate::tracker::Tracker;

/// Set while the retained traces are told again.
pub(super) struct Rebuild {
    pub retold: Counts,
}

fn identity(property: &ModelProperty) -> String {
    format!("{}: {}", property.name, property.formula.text())
}

impl ModelExaminer {
    pub(super) fn save_model(&self, traces: &Traces) -> stored::Model {
        let mut properties = Vec::new();
        for (property, ruling) in self.spec.properties.iter().zip(&self.rulings) {
            let mut open = Vec::new();
            for finding in &ruling.open {
                let ModelState { name, values } = finding.state.clone();
                open.push(stored::OpenFinding {
                    state: stored::ModelState { name, values },
                    snapshot: finding.snapshot,
                });
            }
            properties.push(stored::ModelProperty { identity: identity(property), open, cleared: ruling.cleared });
        }
        stored::Model {
            scope: traces.identity().to_owned(),
            counts: self.counts.clone(),
            sent: self.given.as_ref().and_then(Given::sent),
            deviant: self.conformance.iter().flat_map(|conformance| &conformance.deviant).copied().collect(),
            properties,
        }
    }

    /// No snapshot is taken until the input pauses.
    pub(super) fn restore_model(&mut self, saved: Option<&stored::Model>, traces: &Traces) {
        let has_same_traces = saved.is_some_and(|saved| saved.scope == traces.identity());
        if let Some(saved) = saved {
            if let Some((given, sent)) = self.given.as_mut().zip(saved.sent.as_ref()) {
                given.restore(sent);
            }
            if let Some(conformance) = self.conformance.as_mut().filter(|_| has_same_traces) {
                conformance.deviant = saved.deviant.iter().copied().collect();
            }
            self.counts = saved.counts.clone();
            self.restore_rulings(&saved.properties);
        }
        self.paused = true;
        self.start_afresh(traces, !has_same_traces);
    }

    pub(super) fn restore_rulings(&mut self, saved: &[stored::ModelProperty]) {
        for (property, ruling) in self.spec.properties.iter().zip(&mut self.rulings) {
            *ruling = Ruling::default();
            let Some(saved) = saved.iter().find(|saved| saved.identity == identity(property)) else { continue };
            ruling.cleared = saved.cleared;
            for stored::OpenFinding { state, snapshot } in saved.open.iter().cloned() {
                ruling
                    .open
                    .push(Arc::new(Open { state: ModelState { name: state.name, values: state.values }, snapshot }));
            }
        }
    }

    /// Starts afresh if the model's file has changed, or if the newest traces lacked a field.
    pub(super) fn look_for_change(&mut self, traces: &Traces) {
        if self.follows_file && self.given.as_mut().is_some_and(Given::has_changed) {
            self.adopt_model(traces);
        } else if self.first_trace != self.first_whole_trace(traces) {
            self.start_afresh(traces, false);
        }
    }

    pub(super) fn adopt_model(&mut self, traces: &Traces) {
        self.changed = true;
        self.tracker = None;
        self.passed.clear();
        self.start_afresh(traces, false);
    }

    fn first_whole_trace(&self, traces: &Traces) -> TraceId {
        let columns: Vec<usize> = self.spec.slots().into_iter().map(|slot| self.column(slot)).collect();
        traces.first_with(&columns)
    }

    /// `are_uncounted` says that the model has not counted these traces before.
    pub(super) fn start_afresh(&mut self, traces: &Traces, are_uncounted: bool) {
        if self.spec.scope.is_none() {
            return;
        }
        self.passed.extend(self.tracker.iter_mut().flat_map(|tracker| tracker.take_whereabouts().passed));
        self.forget_traces();
        self.first_trace = self.first_whole_trace(traces);
        self.changed = true;
        self.rebuild = Some(Rebuild { retold: Counts::default() });
        traces.retell(true, |news| self.read(news));
        let retold = self.rebuild.take().map(|rebuild| rebuild.retold).unwrap_or_default();
        if are_uncounted {
            self.counts.traces = retold.traces;
            self.counts.events = retold.events;
        }
        self.counts.evicted = self.counts.traces.saturating_sub(retold.traces - retold.evicted);
        // The next snapshot is due whatever the pace.
        self.snapshot_at = None;
        self.tracker.iter_mut().for_each(Tracker::forget_passed);
        let snapshot = self.counts.snapshots + 1;
        self.findings.extend(self.conformance.iter_mut().flat_map(|conformance| conformance.end_rebuild(snapshot)));
    }
}
