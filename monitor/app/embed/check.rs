//! Replays a whole input against a spec.

use std::path::Path;

use anyhow::Context;
use hypermon_core::{KINDS, fresh_secret};
use hypermon_outcome::Kind;
use hypermon_replay::{Replayed, replay};
use hypermon_report::html::Report;
use hypermon_report::open_findings::OpenFindings;
use hypermon_report::outline::Outline;
use hypermon_traces::Options;

use super::error::{Error, ErrorKind, OfKind};
use super::input::Input;
use super::outcome::{Finding, Outcome, Verdict};
use super::problem::Problem;
use super::spec::Spec;
use crate::ending;

/// Judges a whole input, on every core, as `hypermon check` does.
///
/// ```
/// use hypermon::{Check, Input, Spec, Value};
///
/// let spec = Spec::read("examples/reset_leak.hyper")?;
/// let outcome = Check::new(&spec).run(&Input::paths(["datasets/web"]))?;
/// let witness = outcome.findings[0].witness();
/// assert_eq!(witness[0].steps[2].values["status"], Value::Int(404));
/// # Ok::<(), hypermon::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Check {
    spec: Spec,
    end_traces: bool,
    strict: bool,
}

impl Check {
    /// With the command's defaults.
    pub fn new(spec: &Spec) -> Self {
        Self { spec: spec.clone(), end_traces: false, strict: false }
    }

    /// Takes the end of the input as the end of every trace.
    pub fn end_traces(self, end_traces: bool) -> Self {
        Self { end_traces, ..self }
    }

    /// Fails on a line that does not parse, or an event that is skipped or late.
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// Remarks on how a file was read, such as which files of a folder were left out, are logged with `tracing`.
    pub fn run(&self, input: &Input) -> Result<Outcome, Error> {
        let spec = &self.spec.compiled;
        let sources = input.sources(&hypermon_core::request(spec))?;
        let secret = fresh_secret().context("cannot make a key for redaction").of_kind(ErrorKind::System)?;
        let options = Options { end_traces: self.end_traces, ..hypermon_replay::options(&sources, secret) };
        let mut monitor = hypermon_core::Monitor::new(spec.clone(), options, KINDS);
        monitor.validate().of_kind(ErrorKind::Spec)?;
        let mut warnings = monitor.spec_warnings();

        let (mut findings, mut of_models) = (Vec::new(), OpenFindings::default());
        let keep = |lot: &mut [hypermon_outcome::Finding]| {
            for finding in lot {
                match finding.kind {
                    Kind::Model => of_models.note(finding),
                    _ => findings.push(Finding(std::mem::take(finding))),
                }
            }
            Ok(())
        };
        let Replayed { ledger, empty_sources } =
            replay(&mut monitor, &sources, keep, &|_| ()).of_kind(ErrorKind::Input)?;
        findings.extend(of_models.into_findings().map(Finding));

        let verdicts = ending::verdicts(&monitor, &sources, self.strict).of_kind(ErrorKind::Unchecked)?;
        warnings.extend(ending::input_warnings(&empty_sources, &verdicts));
        Ok(Outcome {
            findings,
            problems: ending::problems(&ledger, spec).into_iter().map(Problem).collect(),
            verdicts: verdicts.into_iter().map(Verdict).collect(),
            warnings,
            inputs: sources.iter().map(|source| source.name().to_string()).collect(),
            spec: self.spec.clone(),
        })
    }
}

impl Outcome {
    /// Writes the page of `hypermon check --report`, without its checksums.
    pub fn write_report(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let outline = Outline::of_spec(&self.spec.title, &self.spec.compiled);
        let mut report = Report::create(path.as_ref(), &outline).of_kind(ErrorKind::System)?;
        self.print(&mut report).of_kind(ErrorKind::System)
    }
}
