//! Where a model's properties stand, with all that narrows their verdicts.

use hypermon_outcome::words::counted;
use hypermon_outcome::{Concern, Kind, ModelVerdict, Truth, Verdict};
use hypermon_specs::ModelProperty;
use hypermon_strategy::Mistake;

use super::ModelExaminer;
use crate::checker::{Ruling, origin};
use crate::formula::reads_costs;
use crate::handoff::Handoff;
use crate::learner::Learner;
use crate::tracker::Tracker;

impl ModelExaminer {
    pub(super) fn all_verdicts(&self) -> impl Iterator<Item = Verdict> {
        let conformance = self.conformance.iter().map(|conformance| conformance.verdict(self.shared_verdict()));
        let properties = self.spec.properties.iter().zip(&self.rulings);
        conformance.chain(properties.map(|(property, ruling)| self.verdict(property, ruling)))
    }

    /// What is the same for all that is asked of this model.
    fn shared_verdict(&self) -> Verdict {
        let mut verdict = Verdict::default();
        (verdict.traces, verdict.events, verdict.evicted) =
            (self.counts.traces, self.counts.events, self.counts.evicted);
        let unread = self.given.as_ref().and_then(|given| given.model.as_ref().err()).map(|unread| unread.reason());
        let overflow =
            self.learner.as_ref().and_then(Learner::overflow).or(self.tracker.as_ref().and_then(Tracker::overflow));
        verdict.gave_up = unread.or(overflow.map(str::to_owned));
        verdict
    }

    fn verdict(&self, property: &ModelProperty, ruling: &Ruling) -> Verdict {
        let mut verdict = self.shared_verdict();
        (verdict.property, verdict.kind, verdict.findings) =
            (property.name.as_str().into(), Kind::Model, ruling.open.len() as u64);
        let bad_cost = self.learner.as_ref().and_then(Learner::bad_cost).filter(|_| reads_costs(&property.formula));
        let failure = self.handoff.as_ref().is_some_and(|handoff| handoff.failed).then_some("the checker has stopped");
        verdict.gave_up =
            verdict.gave_up.or(bad_cost.or(failure).map(str::to_owned)).or_else(|| ruling.gave_up.clone());
        (verdict.verdict, verdict.involved) =
            if verdict.gave_up.is_some() { (Truth::Unknown, 0) } else { (ruling.verdict, ruling.involved) };
        if verdict.verdict == Truth::True {
            for Mistake { kind, message } in self.mistakes(property, ruling) {
                verdict.concerns.push(Concern { kind, message, examples: Vec::new() });
            }
        }
        let [snapshot, states, transitions] = self.checked;
        verdict.model = Some(ModelVerdict {
            model: self.spec.name.as_str().into(),
            origin: origin(&self.spec),
            snapshot,
            skipped_snapshots: self.counts.skipped,
            pending: self.changed || self.handoff.as_ref().is_some_and(Handoff::is_busy),
            states,
            transitions,
            cleared: ruling.cleared,
            caveats: ruling.caveats.iter().cloned().chain(self.caveats(property, ruling)).collect(),
            exposed: self.exposed(ruling),
        });
        verdict
    }

    fn caveats(&self, property: &ModelProperty, ruling: &Ruling) -> impl Iterator<Item = String> {
        let doubts: Vec<String> = match ruling.verdict {
            Truth::True => Vec::new(),
            _ => self.idle_agents(property).collect(),
        };
        let lost = self.conformance.as_ref().map_or(0, |conformance| conformance.deviant.len() as u64);
        let lost =
            (lost > 0).then(|| format!("{} left the model, and could not be followed further", counted(lost, "trace")));
        doubts.into_iter().chain(lost).chain(self.given.as_ref().and_then(|given| given.refusal.clone()))
    }
}
