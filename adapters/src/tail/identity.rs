//! Tells whether a file is the one that was read before.

use std::fs::Metadata;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

/// How many bytes each checksum covers.
pub(super) const SPAN: usize = 1024;

/// Stays the same when a file is renamed. The time of birth tells apart the files that reuse an inode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct FileId {
    inode: u64,
    birth_or_device: i64,
}

impl FileId {
    pub fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let (inode, device) =
            (std::os::unix::fs::MetadataExt::ino(metadata), std::os::unix::fs::MetadataExt::dev(metadata));
        #[cfg(not(unix))]
        let (inode, device) = (0, 0_u64);
        Self { inode, birth_or_device: metadata.created().map_or(device as i64, nanoseconds) }
    }
}

pub(super) fn is_deleted(metadata: &Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::nlink(metadata) == 0;
    #[cfg(not(unix))]
    false
}

/// Changes whenever the file does, within the precision of its clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp {
    pub length: u64,
    pub modified: i64,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        Self { length: metadata.len(), modified: metadata.modified().map_or(0, nanoseconds) }
    }
}

pub(super) const SECOND: i64 = 1_000_000_000;

pub(super) fn now() -> i64 {
    nanoseconds(SystemTime::now())
}

fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |age| age.as_nanos() as i64)
}
