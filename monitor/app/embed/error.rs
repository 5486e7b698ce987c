//! What the library fails with.

use std::fmt;

/// Why a spec, an event or a whole run could not be used. A mistake in a spec displays with its place underlined.
pub struct Error {
    kind: ErrorKind,
    cause: anyhow::Error,
}

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The spec, or a file that it names, cannot be read or has a mistake.
    Spec,
    /// An event or an input cannot be read.
    Input,
    /// A clean verdict would be hollow: no event was left to check, or a field never appeared. In a strict check,
    /// also that a record was skipped.
    Unchecked,
    /// There is no such problem, or its status rules the change out.
    Problem,
    /// The caller stopped the run.
    Stopped,
    /// The operating system refused something, such as writing a report.
    System,
}

impl Error {
    /// What it is about.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

pub(super) trait OfKind<T> {
    fn of_kind(self, kind: ErrorKind) -> Result<T, Error>;
}

impl<T, E: Into<anyhow::Error>> OfKind<T> for Result<T, E> {
    fn of_kind(self, kind: ErrorKind) -> Result<T, Error> {
        self.map_err(|cause| {
            let cause = cause.into();
            let is_stopped = matches!(cause.downcast_ref(), Some(hypermon_adapters::Error::Stopped));
            Error { kind: if is_stopped { ErrorKind::Stopped } else { kind }, cause }
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:#}", self.cause)
    }
}

/// As it displays, so that `?` in `main` and `unwrap` show the underlined place.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}
