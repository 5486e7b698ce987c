//! Numbers findings, counts them with their problems, and publishes them once they are stored.
//!
//! One batch can decide millions, so the monitor hands them over in lots while it is still at work.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use hypermon_outcome::{Finding, Kind};
use hypermon_problems::Ledger;
use hypermon_report::baseline::Baseline;
use hypermon_server::feed::{Announced, Feed};
use hypermon_server::health::Health;
use hypermon_traces::Outlet;

use crate::revisions::Revisions;
use crate::store::{Entry, Journal};

/// How long standard output may go unread before the daemon counts as unhealthy.
const PATIENCE: Duration = Duration::from_secs(2);

pub(super) struct Announcer {
    pub journal: Option<Journal>,
    pub revisions: Revisions,
    pub ledger: Ledger,
    /// It is empty if none was given. It is read from its own file, and not stored.
    pub baseline: Baseline,
    pub feed: Arc<Feed>,
    pub last_cursor: u64,
    /// Numbered findings, which reach the feed once they are stored.
    pub unpublished: Vec<Announced>,
    /// Findings about models that came in a lot. They must be stored together with their examiner's state.
    pub of_models: Vec<Finding>,
}

/// It must not be locked while the monitor judges.
#[derive(Clone)]
pub(super) struct SharedAnnouncer(Arc<Mutex<Announcer>>);

impl SharedAnnouncer {
    pub fn new(revisions: Revisions, baseline: Baseline, feed: Arc<Feed>) -> Self {
        let (ledger, unpublished, of_models) = Default::default();
        let announcer =
            Announcer { journal: None, revisions, ledger, baseline, feed, last_cursor: 0, unpublished, of_models };
        Self(Arc::new(Mutex::new(announcer)))
    }

    pub fn lock(&self) -> MutexGuard<'_, Announcer> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn outlet(&self, health: Health) -> Outlet {
        let shared = self.clone();
        Arc::new(move |findings| {
            let mut announcer = shared.lock();
            for finding in findings {
                if finding.kind == Kind::Model {
                    announcer.of_models.push(finding)
                } else {
                    announcer.announce(finding)
                }
            }
            // Without this, a restart would hold all the lots at once.
            let delivered = Entry::delivered(&announcer.feed);
            announcer.log(&delivered);
            // A failure stays, and so stops the engine at its own next commit.
            if announcer.commit(|| ()).is_ok() {
                wait_for_printer(&announcer.feed, &health);
            }
        })
    }
}

impl Announcer {
    pub fn log(&mut self, entry: &Entry<'_>) {
        self.journal.iter_mut().for_each(|journal| journal.log(entry));
    }

    /// Gives a finding its cursor and its final id, and counts it with its problem.
    pub fn announce(&mut self, mut finding: Finding) {
        finding.id.extend(self.revisions.suffix(&finding.property));
        let accepted = self.baseline.enter(&mut self.ledger, &mut finding);
        let announced = Announced::new(self.last_cursor + 1, &finding, accepted);
        self.log(&Entry::Finding(announced.clone()));
        self.add(announced);
    }

    pub fn add(&mut self, finding: Announced) {
        self.last_cursor = self.last_cursor.max(finding.cursor);
        self.unpublished.push(finding);
    }

    /// Once all that was logged is stored, the findings are published and `answer` is called.
    pub fn commit(&mut self, answer: impl FnOnce() + Send + 'static) -> Result<()> {
        let (feed, findings) = (self.feed.clone(), std::mem::take(&mut self.unpublished));
        let when_stored = move || {
            feed.publish(findings);
            answer();
        };
        match &mut self.journal {
            Some(journal) => return journal.commit(when_stored),
            None => when_stored(),
        }
        Ok(())
    }

    /// Commits, and waits for that.
    pub fn flush(&mut self) -> Result<()> {
        self.commit(|| ())?;
        self.journal.as_mut().map_or(Ok(()), Journal::flush)
    }
}

/// No finding is dropped before it is printed, so a stuck standard output holds the inputs back.
pub(super) fn wait_for_printer(feed: &Feed, health: &Health) {
    let (started, mut sensor) = (Instant::now(), health.sensor());
    while !feed.trim() && !feed.is_closed() {
        if started.elapsed() > PATIENCE {
            sensor.report("standard output is not read, so no events are taken");
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}
