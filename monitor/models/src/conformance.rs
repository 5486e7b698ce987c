//! The property that comes with `track`: every trace is a run of the model.

use std::collections::BTreeSet;
use std::sync::Arc;

use hypermon_outcome::{Finding, ModelWitness, Origin, Truth, Verdict};
use hypermon_traces::TraceId;

use super::snapshot::witness;
use super::tracker::Deviation;

pub(super) struct Conformance {
    property: Arc<str>,
    model: Arc<str>,
    fields: Arc<[String]>,
    /// The traces with a finding that stands.
    pub deviant: BTreeSet<TraceId>,
    /// During a rebuild, those of them that were told again and have not deviated again.
    absolved: BTreeSet<TraceId>,
}

impl Conformance {
    pub fn new(property: &str, model: &str, fields: Arc<[String]>) -> Self {
        Self {
            property: property.into(),
            model: model.into(),
            fields,
            deviant: BTreeSet::new(),
            absolved: BTreeSet::new(),
        }
    }

    pub fn retry(&mut self, trace: TraceId) {
        self.absolved.extend(self.deviant.get(&trace));
    }

    pub fn note(&mut self, Deviation { before, visit, expected }: Deviation, snapshot: u64) -> Option<Finding> {
        self.absolved.remove(&visit.trace);
        self.deviant.insert(visit.trace).then(|| {
            let mut finding = self.finding(visit.trace, snapshot, expected);
            (finding.step, finding.witness) =
                (visit.step, vec![witness(&Vec::from_iter(before.iter().chain([&visit])))]);
            finding
        })
    }

    /// Clears the findings on traces that a new model can make.
    pub fn end_rebuild(&mut self, snapshot: u64) -> Vec<Finding> {
        let absolved = std::mem::take(&mut self.absolved);
        let clear = |trace| {
            self.deviant.remove(&trace);
            let mut finding = self.finding(trace, snapshot, Vec::new());
            finding.cleared = true;
            finding
        };
        absolved.into_iter().map(clear).collect()
    }

    fn finding(&self, trace: TraceId, snapshot: u64, expected: Vec<String>) -> Finding {
        let (name, expected) = (self.model.clone(), Some(expected));
        let mut finding = Finding::default();
        (finding.id, finding.property) = (format!("{}-{trace}", self.property), self.property.clone());
        finding.fields = self.fields.clone();
        finding.model = Some(Box::new(ModelWitness {
            name,
            origin: Origin::Tracked,
            snapshot,
            expected,
            ..ModelWitness::default()
        }));
        finding
    }

    pub fn verdict(&self, mut verdict: Verdict) -> Verdict {
        verdict.property = self.property.clone();
        verdict.verdict = if self.deviant.is_empty() { Truth::Unknown } else { Truth::False };
        (verdict.involved, verdict.findings) = (self.deviant.len() as u64, self.deviant.len() as u64);
        verdict
    }
}
