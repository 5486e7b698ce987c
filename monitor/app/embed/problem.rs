//! Findings that share a cause.

use std::fmt;

use hypermon_specs::printable;
use serde::{Serialize, Serializer};

/// The findings of one property that share a cause.
///
/// It displays as one line, and serializes as an entry of the daemon's `/v1/problems`, which has every detail.
#[derive(Clone, Debug)]
pub struct Problem(pub(super) hypermon_outcome::Problem);

impl Problem {
    /// It is the same in every run.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// The property's name.
    pub fn property(&self) -> &str {
        &self.0.property
    }

    /// `open`, `acknowledged`, `resolved` or `regressed`.
    pub fn status(&self) -> &str {
        self.0.status.name()
    }

    /// How many findings it has had.
    pub fn findings(&self) -> u64 {
        self.0.findings
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.0.property, printable(&self.0.summary))
    }
}

impl Serialize for Problem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}
