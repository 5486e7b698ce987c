//! All that a restart must bring back.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::Result;
use hypermon_adapters::tail::Checkpoint;
use hypermon_core::{KINDS, Monitor, fresh_secret};
use hypermon_outcome::{Finding, Problem};
use hypermon_problems::Ledger;
use hypermon_report::baseline::Baseline;
use hypermon_server::feed::{Announced, Feed};
use hypermon_server::handle::Bookmark;
use hypermon_specs::{ListOrders, Spec};
use hypermon_traces::Options;

use super::backlog::Backlog;
use super::keys::Keys;
use crate::preview::{losses, ordered_as};
use crate::revisions::Revisions;
use crate::store::{Entry, Head};

pub(super) struct State {
    pub monitor: Monitor,
    pub secret: [u8; 32],
    pub revisions: Revisions,
    list_orders: ListOrders,
    pub ledger: Ledger,
    /// It is empty if none was given. It is read from its own file, and not stored.
    pub baseline: Baseline,
    pub keys: Keys,
    pub offsets: Option<Checkpoint>,
    pub backlog: Backlog,
    /// One for each stream.
    pub bookmarks: Vec<Bookmark>,
    pub feed: Arc<Feed>,
    pub last_cursor: u64,
    /// Numbered findings, which reach the feed once they are stored.
    pub unpublished: Vec<Announced>,
}

impl State {
    pub fn fresh(spec: Arc<Spec>, baseline: Baseline) -> Result<Self> {
        let secret = fresh_secret()?;
        let (spec, list_orders) = ordered_as(spec, &ListOrders::default());
        let monitor = Monitor::new(spec, Options::live(secret), KINDS);
        monitor.validate()?;
        Ok(Self::around(monitor, list_orders, baseline, secret, &Revisions::default()))
    }

    pub fn around(
        monitor: Monitor,
        list_orders: ListOrders,
        baseline: Baseline,
        secret: [u8; 32],
        earlier: &Revisions,
    ) -> Self {
        Self {
            revisions: earlier.succeed(monitor.identities()),
            monitor,
            secret,
            list_orders,
            ledger: Ledger::default(),
            baseline,
            keys: Keys::default(),
            offsets: None,
            backlog: Backlog::default(),
            bookmarks: Vec::new(),
            feed: Arc::default(),
            last_cursor: 0,
            unpublished: Vec::new(),
        }
    }

    /// The one way in which the state changes between snapshots, both live and in recovery.
    pub fn apply(&mut self, entry: Entry<'_>) {
        match entry {
            Entry::Clock { wall, idle } => self.monitor.advance(wall, idle),
            Entry::Batches(batches) => Backlog::default().take(batches.into_owned(), &[], &mut self.monitor),
            Entry::Files { batches, behind } => self.backlog.take(batches, &behind, &mut self.monitor),
            Entry::Key(key) => self.keys.remember(key),
            Entry::Offsets(offsets) => self.offsets = Some(offsets.into_owned()),
            Entry::Bookmark(bookmark) => {
                self.bookmarks.retain(|other| other.stream != bookmark.stream);
                self.bookmarks.push(bookmark);
            }
            Entry::Finding(finding) => {
                self.last_cursor = self.last_cursor.max(finding.cursor);
                self.unpublished.push(finding);
            }
            Entry::ProblemChange(change) => {
                self.ledger.apply(&change);
                self.monitor.change_problem(&change);
            }
            Entry::Delivered { .. }
            | Entry::Examiners(_)
            | Entry::Problems(_)
            | Entry::Head(_)
            | Entry::Trace(..)
            | Entry::Complete => {}
        }
    }

    /// Gives a finding its cursor and its final id, and counts it with its problem.
    pub fn number(&mut self, mut finding: Finding) -> Entry<'static> {
        finding.id.extend(self.revisions.suffix(&finding.property));
        let accepted = self.baseline.enter(&mut self.ledger, &mut finding);
        Entry::Finding(Announced::new(self.last_cursor + 1, &finding, accepted))
    }

    /// Goes on under another spec, and says what became of the properties. An error changes nothing.
    pub fn change_spec(&mut self, spec: Arc<Spec>, baseline: Baseline) -> Result<String> {
        let (spec, list_orders) = ordered_as(spec, &self.list_orders);
        let monitor = self.monitor.under(spec);
        monitor.validate()?;
        losses(&monitor, &self.monitor.save()).iter().for_each(|loss| tracing::warn!("{loss}"));
        self.list_orders = list_orders;
        self.monitor = monitor;
        self.baseline = baseline;
        let next = self.revisions.succeed(self.monitor.identities());
        let earlier = std::mem::replace(&mut self.revisions, next);
        self.forget_changed(&earlier);
        Ok(self.revisions.describe(&earlier))
    }

    /// Drops the findings and the counts of the properties that are not what they were.
    pub fn forget_changed(&mut self, earlier: &Revisions) {
        let goes_on = |property: &str| self.revisions.continues(earlier, property);
        self.feed.retain_properties(goes_on);
        self.ledger.recount(self.monitor.spec(), goes_on);
    }

    pub fn problems(&self) -> Vec<Problem> {
        self.baseline.problems(&self.ledger, self.monitor.spec())
    }

    pub fn snapshot(&self) -> impl Iterator<Item = Entry<'_>> {
        let feed = &self.feed;
        let (secret, last_cursor, revisions) = (self.secret, self.last_cursor, self.revisions.clone());
        [Entry::Head(Box::new(Head {
            secret,
            last_cursor,
            revisions,
            list_orders: self.list_orders.clone(),
            monitor: self.monitor.save(),
        }))]
        .into_iter()
        .chain(self.monitor.saved_traces().map(|(scope, trace)| Entry::Trace(scope, trace)))
        .chain(self.backlog.save().map(|(batches, behind)| Entry::Files { batches, behind }))
        .chain(self.keys.iter().map(Entry::Key))
        .chain(self.offsets.iter().map(|offsets| Entry::Offsets(Cow::Borrowed(offsets))))
        .chain(self.bookmarks.iter().cloned().map(Entry::Bookmark))
        .chain(feed.after(0, usize::MAX).into_iter().chain(self.unpublished.iter().cloned()).map(Entry::Finding))
        .chain([Entry::Delivered { printed: feed.printed.get(), posted: feed.posted.get() }])
        .chain([Entry::Problems(self.ledger.save())])
    }
}
