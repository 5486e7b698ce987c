//! The model findings of a replay. Most that early snapshots raise are cleared later, so readers get them at the end.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use hypermon_outcome::{Finding, Origin};

/// For each property.
const MOST_CLEARED: usize = 100;

#[derive(Default)]
pub struct OpenFindings {
    /// By order of arrival.
    open: BTreeMap<u64, Finding>,
    places: HashMap<String, u64>,
    raised: u64,
    /// That a tracked trace passed through a violating state is worth knowing even when it has moved on.
    cleared: BTreeMap<Arc<str>, Vec<Finding>>,
}

impl OpenFindings {
    pub fn note(&mut self, finding: &Finding) {
        if !finding.cleared {
            self.raised += 1;
            self.open.insert(*self.places.entry(finding.id.clone()).or_insert(self.raised), finding.clone());
        } else if let Some(mut raised) = self.places.remove(&finding.id).and_then(|place| self.open.remove(&place)) {
            let kept = self.cleared.entry(raised.property.clone()).or_default();
            let is_tracked = raised.model.as_ref().is_some_and(|model| model.origin == Origin::Tracked);
            if is_tracked && !raised.witness.is_empty() && kept.len() < MOST_CLEARED {
                raised.cleared = true;
                kept.push(raised);
            }
        }
    }

    /// Those that stand, then the cleared warnings.
    pub fn into_findings(self) -> impl Iterator<Item = Finding> {
        self.open.into_values().chain(self.cleared.into_values().flatten())
    }
}
