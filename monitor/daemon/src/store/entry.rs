//! What frames hold in format version 2, in postcard. Once it is released, variants may only be appended.

use std::borrow::Cow;
use std::sync::Arc;

use hypermon_adapters::tail::Checkpoint;
use hypermon_server::feed::{Announced, Feed};
use hypermon_server::handle::{Bookmark, Key, Submission};
use hypermon_specs::ListOrders;
use hypermon_stored as stored;
use hypermon_traces::Prepared;
use serde::{Deserialize, Serialize};

use crate::revisions::Revisions;

#[derive(Serialize, Deserialize)]
pub(crate) enum Entry<'a> {
    /// Opens the snapshot. Its traces follow at once.
    Head(Box<Head>),
    /// A retained trace, and the number of its scope.
    Trace(u32, stored::Trace),
    /// Ends the snapshot and begins the log.
    Complete,
    Clock {
        wall: f64,
        idle: f64,
    },
    /// Another encoding of [`Entry::Batches`], which is read but never written.
    UnpackedBatches(Vec<stored::Batch<'static>>),
    Key(Key),
    Offsets(Cow<'a, Checkpoint>),
    Finding(Announced),
    Delivered {
        printed: u64,
        posted: u64,
    },
    /// What a replay of the log would not bring back, such as which findings about models stand.
    Examiners(Vec<stored::Examiner>),
    /// Another encoding of [`Entry::Files`], which is read but never written.
    UnpackedFiles {
        batches: Vec<stored::Batch<'static>>,
        behind: Vec<Arc<str>>,
    },
    Bookmark(Bookmark),
    /// The ledger of problems. It follows the snapshot's findings, which it has counted already.
    Problems(String),
    ProblemChange(stored::ProblemChange),
    Eviction(stored::Eviction),
    Batches(Cow<'a, [Prepared]>),
    /// What has been read of the followed files, and which of them have more.
    Files {
        batches: Vec<Prepared>,
        behind: Vec<Arc<str>>,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Head {
    /// Keys the hashes of redacted values and of idempotency keys.
    pub secret: [u8; 32],
    pub last_cursor: u64,
    pub revisions: Revisions,
    pub list_orders: ListOrders,
    pub monitor: stored::Monitor,
}

impl Entry<'_> {
    pub fn delivered(feed: &Feed) -> Self {
        Self::Delivered { printed: feed.printed.get(), posted: feed.posted.get() }
    }

    /// Encodes an [`Entry::Files`] of the submission, which keeps its batches.
    pub fn encode_files(submission: &mut Submission) {
        let batches = std::mem::take(&mut submission.batches);
        let entry = Self::Files { batches, behind: submission.behind.clone() };
        entry.append_to(submission.encoded.insert(Vec::new()));
        if let Self::Files { batches, .. } = entry {
            submission.batches = batches;
        }
    }

    pub(super) fn append_to(&self, payload: &mut Vec<u8>) {
        postcard::to_io(self, payload).expect("every entry has a known length");
    }
}
