//! What a store says has been announced.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use hypermon_outcome::{Finding, Kind};

use crate::store::{Entry, Reader};

#[derive(Default)]
pub(super) struct Told {
    /// Per property, the traces that a finding has involved.
    traces: HashMap<Arc<str>, HashSet<u64>>,
    /// For the kinds whose ids do not depend on the witness; each with whether it was a withdrawal.
    ids: HashSet<(String, bool)>,
    /// Why the store was not read to its end.
    pub fault: Option<String>,
}

fn is_about_tuples(finding: &Finding) -> bool {
    matches!(finding.kind, Kind::Forall | Kind::Exists) && finding.model.is_none()
}

impl Told {
    /// Of the properties that go on. After a fault it has those before that.
    pub fn read(mut reader: Reader, goes_on: impl Fn(&str) -> bool) -> Self {
        let mut told = Self::default();
        for entry in reader.by_ref() {
            if let Entry::Finding(announced) = entry
                && goes_on(&announced.property)
                && let Ok(finding) = announced.finding()
            {
                told.add(finding);
            }
        }
        told.fault = reader.fault().map(|fault| format!("{fault:#}"));
        told
    }

    fn add(&mut self, finding: Finding) {
        if is_about_tuples(&finding) {
            self.traces.entry(finding.property).or_default().extend(finding.witness.iter().map(|trace| trace.trace));
        } else {
            self.ids.extend(finding.id.split('@').next().map(|id| (id.into(), finding.cleared)));
        }
    }

    /// Keeps the findings that tell something new.
    pub fn sift(&self, findings: Vec<Finding>) -> impl Iterator<Item = Finding> {
        findings.into_iter().filter_map(|mut finding| {
            if !is_about_tuples(&finding) {
                return (!self.ids.contains(&(finding.id.clone(), finding.cleared))).then_some(finding);
            }
            if let Some(told) = self.traces.get(&finding.property) {
                finding.witness.iter_mut().for_each(|trace| trace.new &= !told.contains(&trace.trace));
                finding.id = format!("{}-{}", finding.property, finding.witness.iter().find(|trace| trace.new)?.trace);
            }
            Some(finding)
        })
    }
}
