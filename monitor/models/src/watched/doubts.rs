//! What the traces add to a model's verdicts: reasons to doubt a pass, and who is exposed by a failure.

use std::sync::Arc;

use hypermon_outcome::Exposed;
use hypermon_specs::ConcernKind;
use hypermon_specs::ModelProperty;
use hypermon_strategy::Mistake;
use hypermon_traces::Snapshots;

use super::ModelExaminer;
use crate::checker::Ruling;
use crate::formula::strategists;

/// The most exposed traces that a live monitor names. Its verdicts are asked for often, and travel in one message.
const MOST_NAMED_LIVE: usize = 1000;

impl ModelExaminer {
    /// The reasons to doubt that a property holds.
    pub(super) fn mistakes(&self, property: &ModelProperty, ruling: &Ruling) -> Vec<Mistake> {
        // All else would follow from this.
        if let Some(mistake) = self.nothing_tracked().or_else(|| self.nothing_learned(property)) {
            return vec![mistake];
        }
        let idle = self.idle_agents(property).map(|message| Mistake::new(ConcernKind::IdleAgent, message));
        ruling.mistakes.iter().cloned().chain(idle).collect()
    }

    pub(super) fn nothing_tracked(&self) -> Option<Mistake> {
        if self.tracker.as_ref()?.has_stepped() || self.counts.evicted > 0 {
            return None;
        }
        let (model, field) = (&self.spec.name, self.fields.first()?);
        let cause = if self.counts.events == 0 {
            "no event was read; give it a log".to_owned()
        } else if self.conformance.as_ref().is_some_and(|conformance| !conformance.deviant.is_empty()) {
            format!("the model cannot make any trace's first event; spell the values of `{field}` as its events")
        } else {
            format!("`{field}` is null in every event; `track` the field that names the model's event")
        };
        Some(Mistake::new(ConcernKind::NoStep, format!("no trace took a step in `{model}`, because {cause}")))
    }

    fn nothing_learned(&self, property: &ModelProperty) -> Option<Mistake> {
        let [_, states, transitions] = self.checked;
        (self.learner.is_some() && states > 0 && transitions == 0 && property.formula.looks_ahead()).then(|| {
            let model = &self.spec.name;
            let message = format!(
                "`{model}` has no step, because each trace has one event; `trace by` what the events of a run share"
            );
            Mistake::new(ConcernKind::NoStep, message)
        })
    }

    pub(super) fn idle_agents(&self, property: &ModelProperty) -> impl Iterator<Item = String> {
        let learner = self.learner.as_ref().filter(|learner| learner.size() > 0);
        strategists(&property.formula).into_iter().filter_map(move |agent| learner?.idleness(agent))
    }

    /// The traces that may be in a violating state.
    pub(super) fn exposed(&self, ruling: &Ruling) -> Option<Exposed> {
        let (tracker, (model, violating)) = self.tracker.as_ref().zip(ruling.violating.as_ref())?;
        // The states of a model that has been replaced mean nothing to the tracker.
        if !Arc::ptr_eq(model, tracker.model()) {
            return None;
        }
        let mut traces = tracker.traces_in(violating);
        let count = traces.len() as u64;
        traces.truncate(if self.snapshots == Snapshots::ByEvents { usize::MAX } else { MOST_NAMED_LIVE });
        (count > 0).then(|| Exposed { count, traces: traces.into_iter().map(|key| key.to_vec()).collect() })
    }
}
