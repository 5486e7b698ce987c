//! What stops a source from being read. A line that merely does not parse is part of its batch instead.

use std::io;
use std::sync::Arc;

use crate::MAX_RECORD_BYTES;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot read {name}: {cause}")]
    Io { name: Arc<str>, cause: io::Error },
    #[error("{name}: {reason}")]
    Unusable { name: Arc<str>, reason: String },
    #[error("{name}:{line}: {reason}")]
    Malformed { name: Arc<str>, line: u64, reason: String },
    /// See [`Source::stop_when`](crate::Source::stop_when).
    #[error("reading was stopped")]
    Stopped,
}

impl Error {
    pub(crate) fn io(name: &str, cause: io::Error) -> Self {
        Self::Io { name: name.into(), cause }
    }

    pub(crate) fn unusable(name: &str, reason: impl Into<String>) -> Self {
        Self::Unusable { name: name.into(), reason: reason.into() }
    }

    pub(crate) fn at(name: &str, line: u64, reason: impl Into<String>) -> Self {
        Self::Malformed { name: name.into(), line, reason: reason.into() }
    }
}

pub(crate) fn too_long() -> String {
    format!("this record is longer than the limit of {} MiB", MAX_RECORD_BYTES >> 20)
}

pub(crate) fn too_deep() -> String {
    format!("this record is nested deeper than the limit of {} levels", crate::MAX_NESTING)
}

pub(crate) fn only_whole(kind: &str) -> String {
    format!("{kind} can be read only as a whole file; use `hypermon check`")
}
