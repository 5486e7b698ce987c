//! A model as the monitor drives it.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use hypermon_outcome::{Explanation, Verdict};
use hypermon_stored::{ExaminerState, Model};
use hypermon_traces::{Examiner, News, Occasion, Outbox, Past, TraceId, Traces};

use super::ModelExaminer;
use crate::explain;
use crate::learner::Learner;
use crate::tracker::Tracker;

impl ModelExaminer {
    fn hand_over_findings(&mut self, outbox: &mut Outbox) {
        self.findings.drain(..).for_each(|finding| outbox.push(finding));
    }
}

impl Examiner for ModelExaminer {
    fn name(&self) -> Arc<str> {
        Model::examiner_name(&self.spec.name)
    }

    fn identities(&self, _: &Traces) -> Vec<(Arc<str>, String)> {
        let model = &self.spec.name;
        let mut identities = Vec::new();
        for property in &self.spec.properties {
            identities.push((property.name.as_str().into(), format!("{model}: {}", property.formula.text())));
        }
        if let Some(tracking) = self.spec.tracking() {
            identities.push((tracking.conformance.as_str().into(), format!("{model}: ")));
        }
        identities
    }

    fn wants_rows(&self) -> bool {
        true
    }

    fn take(&mut self, news: &News<'_>, outbox: &mut Outbox) {
        if self.handoff.is_none() && self.given.is_some() {
            // A given model is first checked as it is before any event.
            self.exchange_with_checker();
        }
        self.read(news);
        self.hand_over_findings(outbox);
    }

    fn judge(&mut self, occasion: Occasion, traces: &mut Traces, outbox: &mut Outbox) {
        self.paused &= matches!(occasion, Occasion::Batch | Occasion::WindowsClosed(_));
        self.look_for_change(traces);
        self.exchange_with_checker();
        if matches!(occasion, Occasion::Question | Occasion::End) {
            self.flush(occasion == Occasion::End);
        }
        self.hand_over_findings(outbox);
    }

    fn wait(&mut self, deadline: Option<Instant>, outbox: &mut Outbox) -> bool {
        let is_done = self.await_reports(deadline);
        self.hand_over_findings(outbox);
        is_done
    }

    fn verdicts(&self) -> Vec<Verdict> {
        self.all_verdicts().collect()
    }

    fn explain(&self, _: &Traces) -> Vec<Explanation> {
        explain::model(&self.spec, self.given_size())
    }

    fn save(&self, traces: &Traces) -> ExaminerState {
        ExaminerState::Model(self.save_model(traces))
    }

    fn restore(&mut self, past: Past<'_>, traces: &Traces, outbox: &mut Outbox) {
        let saved = if let Some(ExaminerState::Model(saved)) = past.saved { Some(saved) } else { None };
        self.restore_model(saved, traces);
        self.hand_over_findings(outbox);
    }

    fn forget(&mut self, _: &[TraceId], _: &[TraceId], traces: &Traces, outbox: &mut Outbox) {
        self.start_afresh(traces, false);
        self.hand_over_findings(outbox);
    }

    /// Which findings stand depends on when the checks ran.
    fn recall(&mut self, later: &ExaminerState) {
        if let ExaminerState::Model(later) = later {
            self.counts.snapshots = later.counts.snapshots;
            self.counts.skipped = later.counts.skipped;
            self.restore_rulings(&later.properties);
        }
    }

    fn bytes(&self) -> usize {
        self.learner.as_ref().map_or(0, Learner::bytes) + self.tracker.as_ref().map_or(0, Tracker::bytes)
    }

    fn validate(&self) -> Result<()> {
        self.check_fit()
    }

    fn replace_file(&mut self, text: &str, traces: &Traces, outbox: &mut Outbox) -> Result<()> {
        let learned = || format!("the model `{}` is learned from the traces, so it cannot be replaced", self.spec.name);
        self.given.as_mut().with_context(learned)?.replace(text)?;
        self.adopt_model(traces);
        self.hand_over_findings(outbox);
        Ok(())
    }
}
