//! Findings and verdicts for a terminal and as JSON Lines.

pub mod csv;
pub mod grid;
pub mod json;
mod model;
pub mod privacy;
pub mod problems;
mod statistics;
mod style;
pub mod text;
mod witness;
pub mod words;

use std::io;

use hypermon_outcome::{Finding, Grade, Problem, Truth, Verdict};
use serde::{Serialize, Serializer};

/// One way to write the results of a run.
pub trait Printer {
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
#[derive(Default)]
pub struct Run {
    pub inputs: Vec<String>,
    /// Of the spec, the files that it names, and the inputs. Only reports have them.
    pub checksums: Vec<Checksum>,
    /// The most urgent first.
    pub problems: Vec<Problem>,
    pub tallies: Vec<Tally>,
    /// What was skipped or looked wrong, and so narrows every verdict.
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct Checksum {
    pub file: String,
    /// In hexadecimal. `None` if the file was not read to its end.
    pub sha256: Option<String>,
}

/// A verdict, with how many of its findings the baseline has.
pub struct Tally {
    pub verdict: Verdict,
    pub accepted: u64,
}

impl Tally {
    /// For a live monitor, whose baseline accepts whole problems.
    pub fn all(verdicts: Vec<Verdict>, problems: &[Problem]) -> Vec<Self> {
        let tally = |verdict: Verdict| {
            let accepted = problems.iter().filter(|problem| problem.accepted && problem.property == verdict.property);
            Self { accepted: accepted.map(|problem| problem.findings).sum(), verdict }
        };
        verdicts.into_iter().map(tally).collect()
    }

    pub fn grade(&self) -> Grade {
        match self.verdict.grade() {
            Grade::Violated if !self.fails() => Grade::Accepted,
            grade => grade,
        }
    }

    /// Whether a concern leaves room for a finding that was missed, and that would have mattered.
    pub fn is_in_doubt(&self) -> bool {
        !self.verdict.concerns.is_empty() && !matches!(self.grade(), Grade::Violated | Grade::Found)
    }

    /// Whether the property is violated in a way that the baseline does not accept.
    pub fn fails(&self) -> bool {
        // Not every violating state of a model has a finding.
        let due = if self.verdict.model.is_some() { self.verdict.involved } else { self.verdict.findings };
        self.verdict.verdict == Truth::False && (self.accepted == 0 || self.accepted < due)
    }
}

/// With the words that the page shows, so that it need not classify the verdict again.
impl Serialize for Tally {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Worded<'a> {
            #[serde(flatten)]
            verdict: &'a Verdict,
            #[serde(skip_serializing_if = "is_default")]
            accepted: u64,
            grade: Grade,
            label: &'static str,
            summary: String,
            #[serde(skip_serializing_if = "Option::is_none")]
            tested: Option<String>,
            remarks: Vec<String>,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            advice: Vec<String>,
        }
        let verdict = &self.verdict;
        let grade = self.grade();
        let label = words::label(grade, verdict);
        let summary = words::summary(verdict);
        Worded {
            verdict,
            accepted: self.accepted,
            grade,
            label,
            summary,
            tested: words::coverage(verdict),
            remarks: words::caveats(verdict),
            advice: privacy::remedies(&verdict.remedies),
        }
        .serialize(serializer)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
