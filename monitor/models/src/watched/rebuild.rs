//! Starting a model afresh from the retained traces: after a restart, a reload, an eviction or a replacement.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use hypermon_specs::ModelProperty;
use hypermon_traces::{Monitor, TraceId};
use serde::{Deserialize, Serialize};

use super::{Counts, Watched};
use crate::checker::Standing;
use crate::file::{Given, Sent};
use crate::tracker::Tracker;

pub(super) struct Rebuild {
    pub retold: Counts,
    /// Whether the model has not counted these traces before.
    is_new: bool,
}

/// What the retained traces do not tell. Stores hold it, so fields may only be added.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Saved {
    /// The identity of the scope whose traces were counted.
    scope: String,
    counts: Counts,
    sent: Option<Sent>,
    deviant: BTreeSet<TraceId>,
    /// By name and formula.
    properties: BTreeMap<String, Standing>,
}

fn identity(property: &ModelProperty) -> String {
    format!("{}: {}", property.name, property.formula.text())
}

impl Watched {
    fn scope_identity<'a>(&self, traces: &'a Monitor) -> &'a str {
        self.spec.scope.map_or("", |scope| traces.scope_identity(scope))
    }

    pub fn save(&self, traces: &Monitor) -> Saved {
        Saved {
            scope: self.scope_identity(traces).to_owned(),
            counts: self.counts,
            sent: self.given.as_ref().and_then(Given::sent),
            deviant: self.conformance.as_ref().map(|conformance| conformance.deviant.clone()).unwrap_or_default(),
            properties: self.spec.properties.iter().map(identity).zip(self.standings.iter().cloned()).collect(),
        }
    }

    pub fn restore(&mut self, saved: Option<Saved>, traces: &Monitor) {
        let is_new = saved.as_ref().is_none_or(|saved| saved.scope != self.scope_identity(traces));
        let Saved { counts, sent, deviant, mut properties, .. } = saved.unwrap_or_default();
        self.given.as_mut().zip(sent).into_iter().for_each(|(given, sent)| given.restore(&sent));
        let standing = |property| properties.remove(&identity(property)).unwrap_or_default();
        (self.standings, self.counts, self.paused) =
            (self.spec.properties.iter().map(standing).collect(), counts, true);
        if let Some(conformance) = self.conformance.as_mut().filter(|_| !is_new) {
            conformance.deviant = deviant;
        }
        self.start_afresh(traces);
        self.rebuild.iter_mut().for_each(|rebuild| rebuild.is_new = is_new);
    }

    pub fn recall(&mut self, mut saved: Saved) {
        (self.counts.snapshots, self.counts.skipped) = (saved.counts.snapshots, saved.counts.skipped);
        for (property, standing) in self.spec.properties.iter().zip(&mut self.standings) {
            *standing = saved.properties.remove(&identity(property)).unwrap_or_default();
        }
    }

    pub fn replace(&mut self, text: &str, traces: &Monitor) -> Result<()> {
        let learned = || format!("the model `{}` is learned from the traces, so it cannot be replaced", self.spec.name);
        self.given.as_mut().with_context(learned)?.replace(text)?;
        self.adopt_model(traces);
        Ok(())
    }

    /// Starts afresh if a live monitor's file has changed, or if the newest traces lacked a field.
    pub fn look_for_change(&mut self, traces: &Monitor) {
        if !self.replay && self.given.as_mut().is_some_and(Given::has_changed) {
            self.adopt_model(traces);
        } else if self.first_trace != self.first_whole_trace(traces) {
            self.start_afresh(traces);
        }
    }

    fn adopt_model(&mut self, traces: &Monitor) {
        (self.changed, self.tracker, self.passed) = (true, None, Vec::new());
        self.start_afresh(traces);
    }

    fn first_whole_trace(&self, traces: &Monitor) -> TraceId {
        let columns: Vec<usize> = self.spec.slots().into_iter().map(|slot| self.column(slot)).collect();
        self.spec.scope.map_or(TraceId::FIRST, |scope| traces.first_trace_with(scope, &columns))
    }

    /// The retained traces must be told again next.
    pub fn start_afresh(&mut self, traces: &Monitor) {
        if self.spec.scope.is_none() {
            return;
        }
        self.passed.extend(self.tracker.iter_mut().flat_map(|tracker| tracker.take_whereabouts().passed));
        self.forget_traces();
        (self.first_trace, self.changed) = (self.first_whole_trace(traces), true);
        self.rebuild = Some(Rebuild { retold: Counts::default(), is_new: false });
    }

    pub fn is_rebuilding(&self) -> bool {
        self.rebuild.is_some()
    }

    pub fn end_rebuild(&mut self) {
        let Some(Rebuild { retold, is_new }) = self.rebuild.take() else { return };
        if is_new {
            (self.counts.traces, self.counts.events) = (retold.traces, retold.events);
        }
        self.counts.evicted = self.counts.traces.saturating_sub(retold.traces - retold.evicted);
        // The next snapshot is due whatever the pace.
        self.snapshot_at = None;
        self.tracker.iter_mut().for_each(Tracker::forget_passed);
        let snapshot = self.counts.snapshots + 1;
        self.findings.extend(self.conformance.iter_mut().flat_map(|conformance| conformance.end_rebuild(snapshot)));
    }
}
