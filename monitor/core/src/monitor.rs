//! The one monitor that `check`, `watch` and the library drive.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use hypermon_adapters::Request;
use hypermon_outcome::{Finding, Verdict};
use hypermon_specs::Spec;
use hypermon_traces::shard;
use hypermon_traces::{Options, Outlet, Prepared, Preparer, Saved, SavedTrace};

use hypermon_models::{Explanation, Models};

pub struct Monitor {
    traces: hypermon_traces::Monitor,
    models: Models,
}

/// What adapters are to read of each record for `spec`.
pub fn request(spec: &Spec) -> Request {
    Request::new(&spec.input, &spec.fields.iter().map(|field| field.path.clone()).collect::<Vec<_>>())
}

/// A key for redaction that no other run has, so that no one can try guesses against its hashes.
pub fn fresh_secret() -> std::io::Result<[u8; 32]> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret)?;
    Ok(secret)
}

impl Monitor {
    /// It reads the files of given models, so follow it with [`Monitor::validate`].
    pub fn new(spec: Arc<Spec>, options: Options) -> Self {
        Self { models: Models::new(&spec, options.replay), traces: hypermon_traces::Monitor::new(spec, options) }
    }

    /// Takes over the state that [`Monitor::save`] gave, be it under another spec. Models are next checked on [`Monitor::settle`].
    pub fn restore(
        spec: Arc<Spec>,
        options: Options,
        saved: &Saved,
        traces: impl IntoIterator<Item = (u32, SavedTrace)>,
    ) -> Self {
        let replay = options.replay;
        let traces = hypermon_traces::Monitor::restore(spec, options, saved, traces);
        Self { models: Models::restore(&traces, replay, &saved.observer), traces }
    }

    /// Everything but the retained traces, and the findings that have not been taken.
    pub fn save(&self) -> Saved {
        let mut saved = self.traces.save();
        saved.observer = self.models.save(&self.traces);
        saved
    }

    /// Fails if a model cannot be read, or lacks what the spec names. Its verdicts would say that they gave up.
    pub fn validate(&self) -> Result<()> {
        self.models.validate()
    }

    /// Puts `text` in the place of a given model, until its file changes. On an error, the old model stays.
    pub fn replace_model(&mut self, name: &str, text: &str) -> Result<()> {
        self.models.replace(name, text, &self.traces)
    }

    /// The same state under another spec.
    pub fn under(&self, spec: Arc<Spec>, options: Options) -> Self {
        Self::restore(spec, options, &self.save(), self.traces.saved_traces())
    }

    /// Each property's name, with a text that stays the same as long as its meaning does.
    pub fn identities(&self) -> impl Iterator<Item = (Arc<str>, String)> {
        self.traces.identities().chain(self.models.identities())
    }

    /// Which findings about models stand. Replaying events does not tell, since it depends on when the checks ran.
    pub fn save_model_findings(&self) -> String {
        self.models.save(&self.traces)
    }

    /// Takes that over, between [`Monitor::restore`] and the first [`Monitor::settle`].
    pub fn recall_model_findings(&mut self, saved: &str) {
        self.models.recall(saved);
    }

    /// For what only reads: counts, plans and saved state.
    pub fn traces(&self) -> &hypermon_traces::Monitor {
        &self.traces
    }

    pub fn spec(&self) -> &Arc<Spec> {
        self.traces.spec()
    }

    pub fn preparer(&self) -> &Preparer {
        self.traces.preparer()
    }

    pub fn push(&mut self, mut prepared: Prepared) {
        self.push_until(&mut prepared, f64::INFINITY);
    }

    /// Takes a batch up to its first record that is later than `until`, and returns that record's time.
    pub fn push_until(&mut self, prepared: &mut Prepared, until: f64) -> Option<f64> {
        self.models.tend(&self.traces);
        let next = self.traces.push(prepared, until, &mut self.models);
        self.models.tend(&self.traces);
        next
    }

    /// Takes what a sorter has sent to this shard of a cluster.
    pub fn receive(&mut self, inbox: &mut shard::Inbox, parcel: &shard::Parcel) -> Result<(), shard::Gap> {
        self.models.tend(&self.traces);
        let evicted = self.traces.receive(inbox, parcel, &mut self.models)?;
        self.rebuild_after(evicted);
        self.models.tend(&self.traces);
        Ok(())
    }

    /// Tells the wall clock's time, and moves event time on by the `idle` seconds in which nothing came.
    pub fn advance(&mut self, wall: f64, idle: f64) {
        self.traces.advance(wall, idle, &mut self.models);
    }

    /// Brings the trace verdicts up to date with all that was pushed, and takes in what the model checkers have finished.
    pub fn settle(&mut self) {
        self.traces.settle();
        self.models.resume();
        self.models.tend(&self.traces);
    }

    /// Settles, and has every model checked as it is now. Says whether that was done before the deadline.
    pub fn catch_up(&mut self, deadline: Option<Instant>) -> bool {
        self.settle();
        self.models.catch_up(deadline)
    }

    /// Says, once, that the input is over.
    pub fn finish(&mut self) {
        self.models.tend(&self.traces);
        self.traces.finish(&mut self.models);
        self.models.finish();
    }

    /// Applies `retain`, and returns how many traces that evicted.
    pub fn evict_expired(&mut self) -> u64 {
        let evicted = self.traces.evict_expired();
        self.rebuild_after(evicted)
    }

    /// Evicts about this share of the stored events, and returns how many traces that was.
    pub fn evict_oldest(&mut self, share: f64) -> u64 {
        let evicted = self.traces.evict_oldest(share);
        self.rebuild_after(evicted)
    }

    fn rebuild_after(&mut self, evicted: u64) -> u64 {
        if evicted > 0 {
            self.models.after_eviction(&self.traces);
        }
        evicted
    }

    /// An estimate of the bytes that grow with the input.
    pub fn memory(&self) -> usize {
        self.traces.memory() + self.models.memory()
    }

    /// The findings since the last call.
    pub fn take_findings(&mut self) -> Vec<Finding> {
        self.traces.take_findings().chain(self.models.take_findings()).collect()
    }

    /// Where findings on traces go when many pile up within one call.
    pub fn set_outlet(&mut self, outlet: Option<Outlet>) {
        self.traces.set_outlet(outlet);
    }

    /// In written order.
    pub fn verdicts(&self) -> Vec<Verdict> {
        let mut verdicts = self.traces.verdicts();
        verdicts.extend(self.models.verdicts());
        self.spec().sort(&mut verdicts, |verdict| &verdict.property);
        verdicts
    }

    /// In written order.
    pub fn explain(&self) -> Vec<Explanation> {
        let on_traces = self.traces.explain().into_iter().map(|one| Explanation {
            property: one.property,
            formula: one.formula,
            verdicts: one.verdicts,
            cost: one.cost.to_string(),
            shard: one.shard,
            plan: one.plan,
        });
        let mut explanations: Vec<_> = on_traces.chain(self.models.explain()).collect();
        self.spec().sort(&mut explanations, |explanation| &explanation.property);
        explanations
    }

    /// Ways in which the spec probably does not mean what its author does.
    pub fn warnings(&self) -> Vec<String> {
        self.traces
            .explain()
            .into_iter()
            .flat_map(|explanation| explanation.warnings)
            .chain(self.models.warnings())
            .collect()
    }
}
