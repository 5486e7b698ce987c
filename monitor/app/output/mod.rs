//! Findings and verdicts for people and for other programs.

#[cfg(feature = "cli")]
pub(crate) mod baseline;
pub(crate) mod dot;
pub(crate) mod grid;
pub(crate) mod json;
#[cfg(feature = "cli")]
pub(crate) mod junit;
mod model;
#[cfg(feature = "cli")]
pub(crate) mod sarif;
#[cfg(feature = "cli")]
pub(crate) mod standing;
pub(crate) mod text;
pub(crate) mod verification;
mod witness;
pub(crate) mod words;

use std::io;

use hypermon_traces::{Finding, Truth, Verdict};
use serde::Serialize;

/// One way to write the results of a run.
pub(crate) trait Printer {
    /// `accepted` says that the baseline has it.
    fn finding(&mut self, finding: &Finding, accepted: bool) -> io::Result<()>;

    /// Whether it takes model findings as they are raised and cleared, rather than those that stand at the end.
    fn keeps_history(&self) -> bool {
        false
    }

    /// Passes on what has been written so far, if this kind of output streams.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn finish(&mut self, run: &Run) -> io::Result<()>;
}

/// How a run ended.
pub(crate) struct Run {
    pub inputs: Vec<String>,
    pub tallies: Vec<Tally>,
    /// What was skipped or looked wrong, and so narrows every verdict.
    pub warnings: Vec<String>,
}

/// A verdict, with how many of its findings the baseline has.
#[derive(Serialize)]
pub(crate) struct Tally {
    #[serde(flatten)]
    pub verdict: Verdict,
    #[serde(skip_serializing_if = "is_default")]
    pub accepted: u64,
}

impl Tally {
    /// Whether the property is violated in a way that the baseline does not accept.
    pub fn fails(&self) -> bool {
        // Not every violating state of a model has a finding.
        let due = if self.verdict.model.is_some() { self.verdict.involved } else { self.verdict.findings };
        self.verdict.verdict == Truth::False && (self.accepted == 0 || self.accepted < due)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
