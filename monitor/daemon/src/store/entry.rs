//! What frames hold in format version 2, in postcard. Once it is released, variants may only be appended.

use std::borrow::Cow;
use std::sync::Arc;

use hypermon_adapters::tail::Checkpoint;
use hypermon_server::feed::{Announced, Feed};
use hypermon_server::handle::{Bookmark, Key, Submission};
use hypermon_specs::ListOrders;
use hypermon_stored as stored;
use hypermon_traces::Prepared;
use postcard::ser_flavors::Flavor;
use serde::{Deserialize, Serialize};

use crate::revisions::Revisions;

const USUAL_RECORD_BYTES: usize = 48;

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
    Batches(Cow<'a, [Prepared]>),
    Key(Key),
    Offsets(Cow<'a, Checkpoint>),
    Finding(Announced),
    Delivered {
        printed: u64,
        posted: u64,
    },
    /// What a replay of the log would not bring back, such as which findings about models stand.
    Examiners(Vec<stored::Examiner>),
    /// What has been read of the followed files, and which of them have more.
    Files {
        batches: Vec<Prepared>,
        behind: Vec<Arc<str>>,
    },
    Bookmark(Bookmark),
    /// The ledger of problems. It follows the snapshot's findings, which it has counted already.
    Problems(String),
    ProblemChange(stored::ProblemChange),
    Eviction(stored::Eviction),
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
        let room = batches.iter().map(Prepared::records).sum::<usize>() * USUAL_RECORD_BYTES;
        let entry = Self::Files { batches, behind: submission.behind.clone() };
        entry.append_to(submission.encoded.insert(Vec::with_capacity(room)));
        if let Self::Files { batches, .. } = entry {
            submission.batches = batches;
        }
    }

    pub(super) fn append_to(&self, payload: &mut Vec<u8>) {
        postcard::serialize_with_flavor(self, Appender(payload)).expect("every entry has a known length");
    }
}

/// Most of what postcard writes is numbers of a few bytes, for which a call to copy them costs more than the bytes.
struct Appender<'a>(&'a mut Vec<u8>);

impl Flavor for Appender<'_> {
    type Output = ();

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    #[inline(always)]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        match *bytes {
            [a] => self.0.push(a),
            [a, b] => self.0.extend_from_slice(&[a, b]),
            [a, b, c] => self.0.extend_from_slice(&[a, b, c]),
            [a, b, c, d] => self.0.extend_from_slice(&[a, b, c, d]),
            _ => self.0.extend_from_slice(bytes),
        }
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_are_appended_as_postcard_writes_them() {
        let (mut appended, mut plain) = (Vec::new(), Vec::new());
        for bits in 0..u64::BITS {
            let entries =
                [Entry::Delivered { printed: 1 << bits, posted: 0 }, Entry::Problems("é".repeat(bits as usize))];
            for entry in entries {
                entry.append_to(&mut appended);
                plain.extend(postcard::to_stdvec(&entry).unwrap());
            }
        }
        assert_eq!(appended, plain);
    }
}
