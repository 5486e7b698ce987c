//! Saved offsets. They hold checksums of a file's text, never the text.

use serde::{Deserialize, Serialize};

use super::identity::FileId;
use super::mark::Mark;
use crate::Error;

const VERSION: u32 = 1;

/// How far each file has been read. It suits formats that do not describe themselves, such as postcard.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    version: u32,
    since: i64,
    files: Vec<Position>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Position {
    /// The path at which the file was first seen, which its records cite.
    pub name: String,
    /// The path without what rotation appends.
    pub family: String,
    /// Whether it now has a rotated name.
    pub rotated: bool,
    pub id: FileId,
    /// When it had last changed as of the last read, in nanoseconds since the Unix epoch.
    pub modified: i64,
    pub read: Mark,
    /// The number of the next line.
    pub line: u64,
    /// The offset and line from which the decoder holds lines that are not yet records.
    pub unfinished: Option<(u64, u64)>,
    /// Whether the offset lies within a line that is too long.
    pub skipping: bool,
    /// Whether it is compressed and has been read to its end.
    pub complete: bool,
}

impl Checkpoint {
    pub(super) fn new(since: i64, files: Vec<Position>) -> Self {
        Self { version: VERSION, since, files }
    }

    pub(super) fn open(self) -> Result<(i64, Vec<Position>), Error> {
        if self.version != VERSION {
            let reason = format!("they have version {}, and this release reads version {VERSION}", self.version);
            return Err(Error::unusable("saved file offsets", reason));
        }
        Ok((self.since, self.files))
    }
}
