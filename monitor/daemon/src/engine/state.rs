//! All that a restart must bring back.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use hypermon_adapters::tail::Checkpoint;
use hypermon_core::{KINDS, Monitor, fresh_secret};
use hypermon_outcome::{Kind, Problem};
use hypermon_report::baseline::Baseline;
use hypermon_server::feed::Feed;
use hypermon_server::handle::Bookmark;
use hypermon_specs::{ListOrders, Spec};
use hypermon_stored::{Batch, Trace};
use hypermon_traces::{Options, Prepared};

use super::announcer::{Announcer, SharedAnnouncer};
use super::backlog::Backlog;
use super::keys::Keys;
use crate::preview::{losses, ordered_as};
use crate::revisions::Revisions;
use crate::store::{Entry, Head};

pub(super) struct State {
    pub monitor: Monitor,
    pub secret: [u8; 32],
    list_orders: ListOrders,
    pub announcer: SharedAnnouncer,
    pub keys: Keys,
    pub offsets: Option<Checkpoint>,
    pub backlog: Backlog,
    /// One for each stream.
    pub bookmarks: Vec<Bookmark>,
    pub feed: Arc<Feed>,
}

pub(super) fn options(secret: [u8; 32], most_index_bytes: usize) -> Options {
    Options { most_index_bytes: Some(most_index_bytes), ..Options::live(secret) }
}

fn restore_all(batches: Vec<Batch<'_>>) -> Vec<Prepared> {
    batches.into_iter().map(Prepared::restore).collect()
}

impl State {
    pub fn fresh(spec: Arc<Spec>, baseline: Baseline, most_index_bytes: usize) -> Result<Self> {
        let secret = fresh_secret()?;
        let (spec, list_orders) = ordered_as(spec, &ListOrders::default());
        let monitor = Monitor::new(spec, options(secret, most_index_bytes), KINDS);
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
        let feed = Arc::<Feed>::default();
        Self {
            announcer: SharedAnnouncer::new(earlier.succeed(monitor.identities()), baseline, feed.clone()),
            monitor,
            secret,
            list_orders,
            keys: Keys::default(),
            offsets: None,
            backlog: Backlog::default(),
            bookmarks: Vec::new(),
            feed,
        }
    }

    pub fn record(&mut self, entry: Entry<'_>) {
        self.announcer.lock().log(&entry);
        self.apply(entry);
    }

    /// The one way in which the state changes between snapshots, both live and in recovery.
    pub fn apply(&mut self, entry: Entry<'_>) {
        match entry {
            Entry::Clock { wall, idle } => self.monitor.advance(wall, idle),
            Entry::Batches(batches) => Backlog::default().take(batches.into_owned(), &[], &mut self.monitor),
            Entry::Files { batches, behind } => self.backlog.take(batches, &behind, &mut self.monitor),
            Entry::UnpackedBatches(batches) => self.apply(Entry::Batches(restore_all(batches).into())),
            Entry::UnpackedFiles { batches, behind } => {
                self.apply(Entry::Files { batches: restore_all(batches), behind })
            }
            Entry::Key(key) => self.keys.remember(key),
            Entry::Offsets(offsets) => self.offsets = Some(offsets.into_owned()),
            Entry::Bookmark(bookmark) => {
                self.bookmarks.retain(|other| other.stream != bookmark.stream);
                self.bookmarks.push(bookmark);
            }
            Entry::Finding(finding) => self.announcer.lock().add(finding),
            Entry::ProblemChange(change) => {
                self.announcer.lock().ledger.apply(&change);
                self.monitor.change_problem(&change);
            }
            Entry::Eviction(eviction) => _ = self.monitor.evict(&eviction),
            Entry::Delivered { .. }
            | Entry::Examiners(_)
            | Entry::Problems(_)
            | Entry::Head(_)
            | Entry::Trace(..)
            | Entry::Complete => {}
        }
    }

    /// Announces what the monitor has found.
    pub fn note_findings(&mut self) {
        let mut announcer = self.announcer.lock();
        let mut findings = std::mem::take(&mut announcer.of_models);
        findings.extend(self.monitor.take_findings());
        let on_models = findings.iter().filter(|finding| finding.kind == Kind::Model);
        let properties: HashSet<&str> = on_models.map(|finding| &*finding.property).collect();
        if announcer.journal.is_some() && !properties.is_empty() {
            announcer.log(&Entry::Examiners(self.monitor.save_examiners(|property| properties.contains(property))));
        }
        findings.into_iter().for_each(|finding| announcer.announce(finding));
    }

    /// Goes on under another spec, and says what became of the properties. An error changes nothing.
    pub fn change_spec(&mut self, spec: Arc<Spec>, baseline: Baseline) -> Result<String> {
        let (spec, list_orders) = ordered_as(spec, &self.list_orders);
        let monitor = self.monitor.under(spec);
        monitor.validate()?;
        losses(&monitor, &self.monitor.save()).iter().for_each(|loss| tracing::warn!("{loss}"));
        self.list_orders = list_orders;
        self.monitor = monitor;
        let earlier = {
            let mut announcer = self.announcer.lock();
            announcer.baseline = baseline;
            let next = announcer.revisions.succeed(self.monitor.identities());
            std::mem::replace(&mut announcer.revisions, next)
        };
        Ok(self.forget_changed(&earlier))
    }

    /// Drops the findings and the counts of the properties that are not what they were, and says which those are.
    pub fn forget_changed(&mut self, earlier: &Revisions) -> String {
        let Announcer { revisions, ledger, .. } = &mut *self.announcer.lock();
        let goes_on = |property: &str| revisions.continues(earlier, property);
        self.feed.retain_properties(goes_on);
        ledger.recount(self.monitor.spec(), goes_on);
        revisions.describe(earlier)
    }

    pub fn problems(&self) -> Vec<Problem> {
        let announcer = self.announcer.lock();
        announcer.baseline.problems(&announcer.ledger, self.monitor.spec())
    }

    /// No commit may be on its way. `traces` are the monitor's.
    pub fn snapshot<T: Iterator<Item = (u32, Trace)>>(
        &self,
        traces: T,
    ) -> impl Iterator<Item = Entry<'static>> + use<T> {
        let announcer = self.announcer.lock();
        let feed = &self.feed;
        let head = Head {
            secret: self.secret,
            last_cursor: announcer.last_cursor,
            revisions: announcer.revisions.clone(),
            list_orders: self.list_orders.clone(),
            monitor: self.monitor.save(),
        };
        let findings = [feed.after(0, usize::MAX), announcer.unpublished.clone()];
        std::iter::once(Entry::Head(Box::new(head)))
            .chain(traces.map(|(scope, trace)| Entry::Trace(scope, trace)))
            .chain(self.backlog.save().map(|(batches, behind)| Entry::Files { batches, behind }))
            .chain(self.keys.iter().collect::<Vec<_>>().into_iter().map(Entry::Key))
            .chain(self.offsets.clone().map(|offsets| Entry::Offsets(Cow::Owned(offsets))))
            .chain(self.bookmarks.clone().into_iter().map(Entry::Bookmark))
            .chain(findings.into_iter().flatten().map(Entry::Finding))
            .chain([Entry::delivered(feed)])
            .chain([Entry::Problems(announcer.ledger.save())])
    }

    /// Puts a snapshot in the place of all that was stored or logged, and waits for that. No commit may be on its way.
    pub fn store_afresh(&mut self) -> Result<()> {
        if self.announcer.lock().journal.is_none() {
            return Ok(());
        }
        let snapshot = self.snapshot(self.monitor.saved_traces());
        self.announcer.lock().journal.as_mut().map_or(Ok(()), |journal| journal.replace(snapshot))
    }
}
