//! The one monitor that `check`, `watch` and the library drive.

use std::sync::Arc;

use hypermon_adapters::Request;
use hypermon_specs::Spec;
use hypermon_traces::{Finding, Options, Prepared, Preparer, Saved, SavedTrace, Verdict};

pub(crate) struct Monitor {
    traces: hypermon_traces::Monitor,
}

/// What adapters are to read of each record for `spec`.
pub(crate) fn request(spec: &Spec) -> Request {
    Request::new(&spec.input, &spec.fields.iter().map(|field| field.path.clone()).collect::<Vec<_>>())
}

/// A key for redaction that no other run has, so that no one can try guesses against its hashes.
pub(crate) fn fresh_secret() -> std::io::Result<[u8; 32]> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret)?;
    Ok(secret)
}

impl Monitor {
    pub fn new(spec: Arc<Spec>, options: Options) -> Self {
        Self { traces: hypermon_traces::Monitor::new(spec, options) }
    }

    /// Takes over the state that [`hypermon_traces::Monitor::save`] gave, be it under another spec.
    pub fn restore(
        spec: Arc<Spec>,
        options: Options,
        saved: &Saved,
        traces: impl IntoIterator<Item = (u32, SavedTrace)>,
    ) -> Self {
        Self { traces: hypermon_traces::Monitor::restore(spec, options, saved, traces) }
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
        self.traces.push(prepared, until, &mut ())
    }

    /// Tells the wall clock's time, and moves event time on by the `idle` seconds in which nothing came.
    pub fn advance(&mut self, wall: f64, idle: f64) {
        self.traces.advance(wall, idle, &mut ());
    }

    /// Brings the verdicts up to date with all that was pushed.
    pub fn settle(&mut self) {
        self.traces.settle();
    }

    /// Says, once, that the input is over.
    pub fn finish(&mut self) {
        self.traces.finish(&mut ());
    }

    /// Applies `retain`, and returns how many traces that evicted.
    pub fn evict_expired(&mut self) -> u64 {
        self.traces.evict_expired()
    }

    /// Evicts about this share of the stored events, and returns how many traces that was.
    pub fn evict_oldest(&mut self, share: f64) -> u64 {
        self.traces.evict_oldest(share)
    }

    /// An estimate of the bytes that grow with the input.
    pub fn memory(&self) -> usize {
        self.traces.memory()
    }

    /// The findings since the last call.
    pub fn take_findings(&mut self) -> Vec<Finding> {
        self.traces.take_findings().collect()
    }

    pub fn verdicts(&self) -> Vec<Verdict> {
        self.traces.verdicts()
    }

    /// Ways in which the spec probably does not mean what its author does.
    pub fn warnings(&self) -> Vec<String> {
        self.traces.explain().into_iter().flat_map(|explanation| explanation.warnings).collect()
    }
}
