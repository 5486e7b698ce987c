//! Model properties: learns or tracks each model from the shaped stream, and hands snapshots of it to a checker.

mod checker;
mod conformance;
mod explain;
mod file;
mod formula;
mod handoff;
mod history;
mod learner;
mod snapshot;
mod tracker;
mod watched;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use hypermon_outcome::{Finding, Verdict};
use hypermon_specs::{Spec, Value};
use hypermon_traces::{Listener, Monitor, Observer, Row, Step, Stream, TraceId};

pub use explain::Explanation;
use watched::{Saved, Watched};

/// The models of a spec.
pub struct Models {
    /// One for each scope, and a last for the models that read no traces.
    groups: Vec<Group>,
}

#[derive(Default)]
struct Group {
    models: Vec<Watched>,
    /// While retained traces are told again, only the models that have started afresh listen.
    retelling: bool,
}

impl Models {
    pub fn new(spec: &Spec, replay: bool) -> Self {
        let mut groups: Vec<Group> = (0..=spec.scopes.len()).map(|_| Group::default()).collect();
        for model in &spec.models {
            let watched = Watched::new(Arc::new(model.clone()), model.scope.map(|scope| &spec.scopes[scope]), replay);
            groups[model.scope.unwrap_or(spec.scopes.len())].models.push(watched);
        }
        Self { groups }
    }

    /// Takes over what [`Models::save`] gave. No snapshot is taken until [`Models::resume`].
    pub fn restore(traces: &Monitor, replay: bool, saved: &str) -> Self {
        let mut saved: BTreeMap<String, Saved> = serde_json::from_str(saved).unwrap_or_default();
        let mut models = Self::new(traces.spec(), replay);
        models.all_mut().for_each(|model| model.restore(saved.remove(&model.spec.name), traces));
        models.retell(traces);
        models
    }

    /// What cannot be rebuilt from the retained traces. It is JSON, so that later releases can add to it.
    pub fn save(&self, traces: &Monitor) -> String {
        let saved: BTreeMap<_, _> = self.all().map(|model| (&model.spec.name, model.save(traces))).collect();
        serde_json::to_string(&saved).expect("saved models have only text keys")
    }

    /// Takes from a later [`Models::save`] only which findings stand.
    pub fn recall(&mut self, saved: &str) {
        let mut saved: BTreeMap<String, Saved> = serde_json::from_str(saved).unwrap_or_default();
        self.all_mut().for_each(|model| saved.remove(&model.spec.name).into_iter().for_each(|one| model.recall(one)));
    }

    pub fn identities(&self) -> impl Iterator<Item = (Arc<str>, String)> {
        self.all().flat_map(|model| {
            let conformance = model.spec.tracking().map(|tracking| (tracking.conformance.as_str(), String::new()));
            let properties = model.spec.properties.iter().map(|one| (one.name.as_str(), one.formula.text()));
            properties.chain(conformance).map(|(name, text)| (name.into(), format!("{}: {text}", model.spec.name)))
        })
    }

    fn all(&self) -> impl Iterator<Item = &Watched> {
        self.groups.iter().flat_map(|group| &group.models)
    }

    fn all_mut(&mut self) -> impl Iterator<Item = &mut Watched> {
        self.groups.iter_mut().flat_map(|group| &mut group.models)
    }

    /// Fails on the first model that cannot be read, or that lacks what a property names.
    pub fn validate(&self) -> Result<()> {
        self.all().try_for_each(Watched::validate)
    }

    pub fn resume(&mut self) {
        self.all_mut().for_each(Watched::resume);
    }

    /// Takes in changed files and finished checks, and takes the snapshots that are due.
    pub fn tend(&mut self, traces: &Monitor) {
        self.all_mut().for_each(|model| model.look_for_change(traces));
        self.retell(traces);
        self.all_mut().for_each(Watched::tend);
    }

    /// Snapshots every change, and says whether all the checks ended before the deadline.
    pub fn catch_up(&mut self, deadline: Option<Instant>) -> bool {
        self.all_mut().for_each(|model| model.flush(false));
        self.all_mut().map(|model| model.wait(deadline)).filter(|done| !done).count() == 0
    }

    pub fn finish(&mut self) {
        self.all_mut().for_each(|model| model.flush(true));
        self.all_mut().for_each(|model| _ = model.wait(None));
    }

    /// Rebuilds from the traces that are left.
    pub fn after_eviction(&mut self, traces: &Monitor) {
        self.all_mut().for_each(|model| model.start_afresh(traces));
        self.retell(traces);
    }

    pub fn replace(&mut self, name: &str, text: &str, traces: &Monitor) -> Result<()> {
        let model = self.all_mut().find(|model| model.spec.name == name);
        model.with_context(|| format!("the spec has no model `{name}`"))?.replace(text, traces)?;
        self.retell(traces);
        Ok(())
    }

    fn retell(&mut self, traces: &Monitor) {
        if !self.all().any(Watched::is_rebuilding) {
            return;
        }
        self.groups.iter_mut().for_each(|group| group.retelling = true);
        traces.replay_retained(self);
        self.groups.iter_mut().for_each(|group| group.retelling = false);
        self.all_mut().for_each(Watched::end_rebuild);
    }

    pub fn take_findings(&mut self) -> impl Iterator<Item = Finding> {
        self.all_mut().flat_map(Watched::take_findings)
    }

    pub fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        self.all().flat_map(Watched::verdicts)
    }

    pub fn explain(&self) -> impl Iterator<Item = Explanation> {
        self.all().flat_map(|model| explain::model(&model.spec, model.given_size()))
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.all().flat_map(|model| explain::warnings(&model.spec))
    }

    /// An estimate of the bytes that grow with the input.
    pub fn memory(&self) -> usize {
        self.all().map(Watched::bytes).sum()
    }
}

impl Observer for Models {
    fn listener(&mut self, scope: usize) -> Option<&mut dyn Listener> {
        let group = &mut self.groups[scope];
        let is_heard = group.listeners().next().is_some();
        is_heard.then_some(group)
    }
}

impl Group {
    fn listeners(&mut self) -> impl Iterator<Item = &mut Watched> {
        let retelling = self.retelling;
        self.models.iter_mut().filter(move |model| !retelling || model.is_rebuilding())
    }
}

impl Stream for Group {
    fn begin(&mut self, trace: TraceId, key: &[Value]) {
        self.listeners().for_each(|model| model.begin(trace, key));
    }

    fn step(&mut self, step: &Step<'_>) {
        self.listeners().for_each(|model| model.step(step));
    }

    fn end(&mut self, _: TraceId) {}
}

impl Listener for Group {
    fn wants_steps(&self) -> bool {
        self.models.iter().any(|model| !model.is_learned())
    }

    fn wants_rows(&self) -> bool {
        self.models.iter().any(Watched::is_learned)
    }

    fn rows(&mut self, rows: &[Row<'_>]) {
        self.listeners().for_each(|model| model.learn(rows));
    }
}
