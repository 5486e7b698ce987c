//! What nodes say to each other. Logs outlive releases, so variants may only be appended.

use std::fmt;

use hypermon_outcome::Verdict;
use hypermon_problems::Ledger;
use hypermon_stored::{Counters, Parcel, ProblemChange, Share, v1};
use serde::{Deserialize, Serialize};

use super::stamps::Stamp;

/// What is leased, checkpointed and moved as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Partition {
    /// Of a scope.
    Dispatcher(usize, u32),
    /// Of a division.
    Shard(usize, u32),
}

impl fmt::Display for Partition {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // Stored subjects have this name.
            Self::Dispatcher(scope, number) => write!(out, "sorter-{scope}-{number}"),
            Self::Shard(division, number) => write!(out, "shard-{division}-{number}"),
        }
    }
}

/// A message in a partition's log, in postcard. Clocks are read by the sender, so that a replay sees the same times.
#[derive(Serialize, Deserialize)]
pub(super) enum Entry {
    /// As format version 1 has them. They are only read.
    #[serde(skip_serializing)]
    OldShares {
        wall: f64,
        shares: Vec<v1::cluster::Share>,
    },
    Idle {
        wall: f64,
        seconds: f64,
    },
    Parcel(Parcel),
    /// Asks for an [`Answer`] on this subject, once all before it has been dealt with and passed on.
    Question {
        reply: String,
        new_model: Option<String>,
    },
    Shares {
        wall: f64,
        shares: Vec<Share>,
        /// Version 1 has none.
        stamp: Option<Stamp>,
    },
    /// For a shard, which answers as it does a question.
    ProblemChange {
        reply: String,
        change: ProblemChange,
    },
}

impl Entry {
    pub fn migrate(self) -> Self {
        match self {
            Self::OldShares { wall, shares } => {
                Self::Shares { wall, shares: shares.into_iter().map(Share::from).collect(), stamp: None }
            }
            current => current,
        }
    }
}

/// In JSON, cut into [`Slice`]s.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Answer {
    pub counters: Counters,
    /// Each with whether it has a model's part, which flat JSON cannot tell from an empty one.
    pub verdicts: Vec<(Verdict, bool)>,
    /// Only a shard has one.
    #[serde(default)]
    pub ledger: Option<Ledger>,
    pub memory: usize,
    pub checkpoint_bytes: u64,
    /// The sequence number of the partition's newest finding.
    pub last_finding: u64,
    /// Why the new model was not taken.
    pub refusal: Option<String>,
}

/// A part of what may be too long for one message.
#[derive(Serialize, Deserialize)]
pub(super) struct Slice<'a> {
    /// Tells the whole from others on its subject.
    pub whole: &'a str,
    pub offset: usize,
    pub length: usize,
    pub bytes: &'a [u8],
}

impl Slice<'_> {
    const BYTES: usize = 256 << 10;

    pub fn cut<'a>(whole: &'a str, all: &'a [u8]) -> impl Iterator<Item = Vec<u8>> + use<'a> {
        let slice = move |(place, bytes)| Slice { whole, offset: place * Self::BYTES, length: all.len(), bytes };
        all.chunks(Self::BYTES).enumerate().map(move |chunk| encode(&slice(chunk)))
    }

    /// Adds itself unless it is a repeat, and tells whether that completes the whole.
    pub fn add_to(&self, all: &mut Vec<u8>) -> bool {
        if self.offset == all.len() {
            all.extend_from_slice(self.bytes);
        }
        all.len() == self.length
    }
}

pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("all that is sent has a known length")
}
