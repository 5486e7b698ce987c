//! Tells an examiner that one of its problems is resolved.

use hypermon_stored::{Fix, Mark, ProblemChange, TraceId};

use crate::compare::cut_now;
use crate::monitor::Monitor;

impl Monitor {
    /// It must have settled, and the ledger must have noted all its findings.
    pub fn change_problem(&mut self, change: &ProblemChange) {
        self.change_problem_among(change, 1);
    }

    /// `senders` number the traces, each in an order of its own.
    pub(crate) fn change_problem_among(&mut self, change: &ProblemChange, senders: usize) {
        let Mark::Resolved { reach, .. } = &change.mark else { return };
        for (place, panel) in self.panels.iter_mut().enumerate() {
            let next = self.shapers.get(place).map_or(TraceId::FIRST, |shaper| shaper.next_trace());
            for examiner in &mut panel.examiners {
                if examiner.identities(&panel.traces).iter().any(|(name, _)| *name == change.property) {
                    let cut = cut_now(&panel.traces.store, senders, next);
                    examiner.fix(&Fix { problem: change.problem.clone(), reach: reach.clone(), cut }, &panel.traces);
                }
            }
        }
    }
}
