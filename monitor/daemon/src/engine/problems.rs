//! Changes to problems, and the alerts that are still due when the daemon stops.

use std::time::{Duration, Instant};

use anyhow::Result;
use hypermon_outcome::words::counted;
use hypermon_problems::{Action, Unfit};
use hypermon_server::pager::Pager;

use super::Engine;
use crate::store::Entry;

/// How long alerts are still begun once the daemon stops.
const LAST_CALL: Duration = Duration::from_secs(2);

impl Engine {
    /// The inner error is the asker's fault.
    pub(super) fn change_problem(&mut self, id: &str, action: Action) -> Result<Result<(), Unfit>> {
        self.state.monitor.settle();
        self.state.note_findings();
        let change = self.state.announcer.lock().ledger.plan(id, action);
        if let Ok(Some(change)) = &change {
            self.state.record(Entry::ProblemChange(change.clone()));
        }
        self.flush()?;
        Ok(change.map(drop))
    }

    pub fn send_last_alerts(&mut self, mut pager: Pager) -> Result<()> {
        let started = Instant::now();
        let round = pager.send(&self.state.problems(), self.state.monitor.spec(), &|| started.elapsed() < LAST_CALL);
        for (id, action) in round.sent {
            let _is_still_there = self.change_problem(&id, action)?;
        }
        if let due @ 1.. = hypermon_server::pager::due(&self.state.problems()) {
            tracing::warn!("{} did not go out; with --state the next start sends them", counted(due, "alert"));
        }
        Ok(())
    }
}
