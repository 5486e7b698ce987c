//! What a monitor reports.

use std::collections::HashMap;
use std::{fmt, io};

use hypermon_outcome::{Kind, Truth};
use hypermon_output::json::Entry;
use hypermon_output::text::{self, Showing, Style, Terminal};
use hypermon_output::{Printer, Run, Tally, words};
use serde::{Serialize, Serializer};

use super::problem::Problem;
use super::spec::Spec;
use super::witness::{self, Reason, Trace};

pub(super) const STYLE: Style = Style { colour: false, width: 120 };

/// Traces or states that decide a property.
///
/// It displays as `hypermon check` prints it, and serializes as a line of `--output json`, which has every detail.
#[derive(Clone, Debug)]
pub struct Finding(pub(super) hypermon_outcome::Finding);

impl Finding {
    /// The property's name.
    pub fn property(&self) -> &str {
        &self.0.property
    }

    /// The id of its [`Problem`]. An example of an `exists` property has none.
    pub fn problem(&self) -> Option<&str> {
        self.0.problem.as_deref()
    }

    /// False for an example of an `exists` property, and for the notice that a model finding is cleared.
    pub fn is_violation(&self) -> bool {
        self.0.kind != Kind::Exists && !self.0.cleared
    }

    /// Each trace's `trace by` values, joined by commas, in the order of the property's variables.
    pub fn keys(&self) -> Vec<String> {
        self.0.witness.iter().map(|trace| words::key(&trace.key)).collect()
    }

    /// Its traces, in the order of the property's variables. A counting finding has the failing one, then some partners.
    pub fn witness(&self) -> Vec<Trace> {
        self.0.witness.iter().map(|trace| witness::trace(trace, &self.0.fields)).collect()
    }

    /// For a property of a model, why it fails: a reason for each part of the formula that bears on that.
    pub fn evidence(&self) -> Vec<Reason> {
        self.0.model.as_ref().and_then(|model| model.evidence.as_ref()).map(witness::reasons).unwrap_or_default()
    }
}

/// Where a property stands. It displays and serializes as `hypermon check` writes it.
#[derive(Clone, Debug)]
pub struct Verdict(pub(super) hypermon_outcome::Verdict);

impl Verdict {
    /// The property's name.
    pub fn property(&self) -> &str {
        &self.0.property
    }

    /// Whether the property holds, or `None` while more events could change that. A `forall` property is never
    /// `Some(true)`, so a test asks for `!is_violated()`.
    pub fn holds(&self) -> Option<bool> {
        (self.0.verdict != Truth::Unknown).then_some(self.0.verdict == Truth::True)
    }

    /// Whether the property is known not to hold.
    pub fn is_violated(&self) -> bool {
        self.0.verdict == Truth::False
    }

    /// The reasons to doubt a pass. A test that must not pass by mistake asks for none.
    pub fn concerns(&self) -> Vec<Concern> {
        self.0.concerns.iter().cloned().map(Concern).collect()
    }

    /// The number of traces so far.
    pub fn traces(&self) -> u64 {
        self.0.traces
    }

    /// The number of traces, or of a model's states, that have a part in deciding the property.
    pub fn involved(&self) -> u64 {
        self.0.involved
    }
}

/// A reason to doubt a pass. It displays as what was seen, and what to change.
#[derive(Clone, Debug)]
pub struct Concern(hypermon_outcome::Concern);

impl Concern {
    /// The name by which a spec can `allow` it, such as `vacuous`.
    pub fn kind(&self) -> &str {
        self.0.kind.name()
    }
}

impl fmt::Display for Concern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0.message)
    }
}

/// How a run ended. It displays as `hypermon check` prints it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// Of a [`Monitor`](super::Monitor), those that only the end of the input decided. Of a `Check`, all.
    pub findings: Vec<Finding>,
    /// See [`Monitor::problems`](super::Monitor::problems).
    pub problems: Vec<Problem>,
    /// One for each property.
    pub verdicts: Vec<Verdict>,
    /// See [`Monitor::warnings`](super::Monitor::warnings).
    pub warnings: Vec<String>,
    pub(super) inputs: Vec<String>,
    #[cfg_attr(not(feature = "files"), expect(dead_code, reason = "only a report shows the spec"))]
    pub(super) spec: Spec,
}

impl Outcome {
    /// Leaves out the model findings that a later one clears, and those later ones.
    pub(super) fn print(&self, printer: &mut dyn Printer) -> io::Result<()> {
        let mut standing: Vec<_> = self.findings.iter().map(|finding| Some(&finding.0)).collect();
        let mut raised = HashMap::new();
        for (place, Finding(finding)) in self.findings.iter().enumerate().filter(|(_, it)| it.0.kind == Kind::Model) {
            if !finding.cleared {
                raised.insert(&finding.id, place);
            } else if let Some(earlier) = raised.remove(&finding.id) {
                (standing[earlier], standing[place]) = (None, None);
            }
        }
        standing.into_iter().flatten().try_for_each(|finding| printer.finding(finding, false))?;
        printer.finish(&Run {
            inputs: self.inputs.clone(),
            problems: self.problems.iter().map(|problem| problem.0.clone()).collect(),
            tallies: self.verdicts.iter().map(|verdict| Tally { verdict: verdict.0.clone(), accepted: 0 }).collect(),
            warnings: self.warnings.clone(),
            ..Run::default()
        })
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        display(out, |bytes| self.print(&mut Terminal::new(bytes, STYLE, Showing::Problems)))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        display(out, |bytes| text::finding(bytes, &self.0, STYLE))
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        display(out, |bytes| text::verdict(bytes, &self.0, 0, STYLE))
    }
}

pub(super) fn display(out: &mut fmt::Formatter<'_>, write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> fmt::Result {
    let mut bytes = Vec::new();
    write(&mut bytes).map_err(|_| fmt::Error)?;
    out.write_str(String::from_utf8_lossy(&bytes).trim_end())
}

impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Entry::Finding { finding: &self.0, accepted: false }.serialize(serializer)
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Entry::Verdict(&Tally { verdict: self.0.clone(), accepted: 0 }).serialize(serializer)
    }
}
