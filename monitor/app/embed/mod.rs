//! The library's public face: a spec, a monitor, and what it reports.

#[cfg(feature = "files")]
mod check;
#[cfg(feature = "files")]
mod discover;
mod error;
#[cfg(feature = "files")]
mod input;
#[cfg(feature = "layer")]
mod layer;
mod outcome;
mod problem;
mod spec;
mod witness;

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail};
use hypermon_adapters::{Request, decode_json, decode_json_lines};
use hypermon_audit::{Strictness, refusal, warnings};
use hypermon_core::{KINDS, fresh_secret};
use hypermon_problems::{Action, Causes, Ledger};
use hypermon_specs::Batch;
use hypermon_traces::Options;
use serde::Serialize;

#[cfg(feature = "files")]
pub use check::Check;
#[cfg(feature = "files")]
pub use discover::{Candidate, Discovery, discover};
use error::OfKind;
pub use error::{Error, ErrorKind};
#[cfg(feature = "files")]
pub use input::Input;
#[cfg(feature = "layer")]
pub use layer::MonitorLayer;
pub use outcome::{Concern, Finding, Outcome, Verdict};
pub use problem::Problem;
pub use spec::Spec;
pub use witness::{Choice, Reason, Step, Trace, Value};

/// How often a monitor looks for traces that `retain` lets go.
const SWEEP_EVERY: Duration = Duration::from_secs(1);
const NO_FIELDS: &str = "an event must serialize as a struct or a map, so that it has fields";

/// Judges a stream of events against a spec, as `hypermon check` does a log.
///
/// It keeps every trace, because any of them may yet be compared with a new one. In a program that runs for long,
/// give the spec a `retain` line.
pub struct Monitor {
    spec: Spec,
    core: hypermon_core::Monitor,
    request: Request,
    source: Arc<str>,
    pushed: u64,
    swept: Option<Instant>,
    causes: Causes,
    ledger: Ledger,
    /// Findings that the ledger has, and the caller has not.
    untold: Vec<Finding>,
}

impl Monitor {
    /// A monitor that has seen nothing yet.
    pub fn new(spec: &Spec) -> Result<Self, Error> {
        let secret = fresh_secret().context("cannot make a key for redaction").of_kind(ErrorKind::System)?;
        let core = hypermon_core::Monitor::new(spec.compiled.clone(), Options::live(secret), KINDS);
        core.validate().of_kind(ErrorKind::Spec)?;
        Ok(Self {
            spec: spec.clone(),
            core,
            request: hypermon_core::request(&spec.compiled),
            source: "event".into(),
            pushed: 0,
            swept: None,
            causes: Causes::new(&spec.compiled),
            ledger: Ledger::default(),
            untold: Vec::new(),
        })
    }

    /// Takes one event, which must serialize as a struct or a map, and returns the findings that are now decided.
    ///
    /// The spec's `input` line plays no part. A finding cites the n-th event as `event:n`.
    pub fn push(&mut self, event: &impl Serialize) -> Result<Vec<Finding>, Error> {
        self.pushed += 1;
        let record = serde_json::to_value(event).context("cannot serialize the event").of_kind(ErrorKind::Input)?;
        self.push_from(&self.source.clone(), self.pushed, &record).of_kind(ErrorKind::Input)
    }

    /// As [`Monitor::push`] for each event, but faster, since they are judged together.
    ///
    /// If one does not serialize as a struct or a map, none is taken. If one cannot be read, say for its time, the
    /// others are taken, and the next call returns their findings.
    pub fn push_all(&mut self, events: impl IntoIterator<Item = impl Serialize>) -> Result<Vec<Finding>, Error> {
        let mut lines = Vec::new();
        for (event, number) in events.into_iter().zip(1_u64..) {
            let line = json_line(&event).with_context(|| format!("cannot take event {number} of the batch"));
            lines.extend(line.of_kind(ErrorKind::Input)?);
        }
        self.push_json_lines(&lines)
    }

    /// As [`Monitor::push_all`], for events that are JSON already: an object on each line.
    pub fn push_json_lines(&mut self, lines: &[u8]) -> Result<Vec<Finding>, Error> {
        let count = lines.split_inclusive(|&byte| byte == b'\n').count() as u64;
        let batch = decode_json_lines(&self.request, &self.source, self.pushed + 1, lines);
        self.pushed += count;
        self.push_batches([batch])
    }

    /// As [`Monitor::push_all`], with an event for each row. Only the columns that the spec reads are looked at.
    #[cfg(feature = "parquet")]
    pub fn push_arrow(&mut self, batches: Vec<arrow_array::RecordBatch>) -> Result<Vec<Finding>, Error> {
        let count: u64 = batches.iter().map(|batch| batch.num_rows() as u64).sum();
        let mut decoded = Vec::new();
        let source = hypermon_adapters::Source::from_arrow(&self.source, batches);
        for chunk in source.open(&self.request).of_kind(ErrorKind::Input)? {
            let mut batch = chunk.of_kind(ErrorKind::Input)?.decode();
            batch.shift_lines(self.pushed);
            decoded.push(batch);
        }
        self.pushed += count;
        self.push_batches(decoded)
    }

    fn push_batches(&mut self, batches: impl IntoIterator<Item = Batch>) -> Result<Vec<Finding>, Error> {
        let mut first_unread = None;
        for batch in batches {
            first_unread = first_unread.or(batch.rejected.first().cloned());
            self.push_batch(batch);
        }
        self.core.settle();
        match first_unread {
            Some(bad) => Err(anyhow!("cannot read event {}: {}", bad.line, bad.reason)).of_kind(ErrorKind::Input),
            None => Ok(self.take_findings()),
        }
    }

    fn push_from(&mut self, source: &Arc<str>, line: u64, record: &serde_json::Value) -> anyhow::Result<Vec<Finding>> {
        if !record.is_object() {
            bail!(NO_FIELDS);
        }
        if let Some(reason) = self.push_batch(decode_json(&self.request, source, line, record)) {
            bail!("cannot read the event: {reason}");
        }
        self.core.settle();
        Ok(self.take_findings())
    }

    /// Returns why its first unparsed record is so.
    fn push_batch(&mut self, batch: Batch) -> Option<String> {
        if self.swept.is_none_or(|swept| swept.elapsed() >= SWEEP_EVERY) {
            self.core.advance(now(), 0.0);
            self.core.evict_expired();
            self.swept = Some(Instant::now());
        }
        let mut prepared = self.core.preparer().prepare(batch);
        prepared.count_as_part_of(&self.source);
        let unparsed = prepared.unparsed().first().map(|rejected| rejected.reason.clone());
        self.core.push(prepared);
        unparsed
    }

    fn take_findings(&mut self) -> Vec<Finding> {
        self.note_findings();
        std::mem::take(&mut self.untold)
    }

    fn note_findings(&mut self) {
        for mut finding in self.core.take_findings() {
            self.ledger.note(&self.causes, &mut finding, Some(now()));
            self.untold.push(Finding(finding));
        }
    }

    /// The findings so far, sorted by their causes, the most urgent first. It waits as [`Monitor::verdicts`] does.
    pub fn problems(&mut self) -> Vec<Problem> {
        self.core.catch_up(None);
        self.note_findings();
        self.ledger.problems(self.core.spec()).into_iter().map(Problem).collect()
    }

    /// Says that someone is looking into the problem with this id.
    pub fn acknowledge(&mut self, problem: &str) -> Result<(), Error> {
        self.change_problem(problem, Action::Acknowledge)
    }

    /// Says that the problem with this id is fixed as of now.
    ///
    /// For it alone, the traces so far are not compared with later ones. The same leak among later ones reopens it.
    pub fn resolve(&mut self, problem: &str) -> Result<(), Error> {
        self.change_problem(problem, Action::Resolve)
    }

    fn change_problem(&mut self, problem: &str, action: Action) -> Result<(), Error> {
        self.core.settle();
        self.note_findings();
        if let Some(change) = self.ledger.plan(problem, action).of_kind(ErrorKind::Problem)? {
            self.ledger.apply(&change);
            self.core.change_problem(&change);
        }
        Ok(())
    }

    /// Where each property stands after the events so far. It waits for models to be checked, and findings that come of
    /// that are returned by the next [`Monitor::push`].
    pub fn verdicts(&mut self) -> Vec<Verdict> {
        self.core.catch_up(None);
        self.core.verdicts().into_iter().map(Verdict).collect()
    }

    /// Reasons to doubt a clean verdict: a field that no event has had, events that were skipped, and the like.
    pub fn warnings(&self) -> Vec<String> {
        let verdicts = self.core.verdicts();
        let mut texts = self.core.spec_warnings();
        for warning in warnings(&verdicts) {
            // The spec's own warnings have said that already.
            if !texts.contains(&warning.concern.message) {
                texts.push(format!("{warning:#}"));
            }
        }
        for verdict in &verdicts {
            texts.extend(
                hypermon_output::words::caveats(verdict).iter().map(|caveat| format!("{}: {caveat}", verdict.property)),
            );
        }
        texts
    }

    /// Ends the input, which is when counting properties with no `window` are judged.
    ///
    /// It fails where a clean verdict would be hollow: no event was left to check, or a field never appeared.
    pub fn finish(mut self) -> Result<Outcome, Error> {
        self.core.finish();
        let core = &self.core;
        refusal(core.spec(), core.counters(), &core.verdicts(), Strictness::Usual, Vec::new)
            .of_kind(ErrorKind::Unchecked)?;
        Ok(Outcome {
            findings: self.take_findings(),
            problems: self.problems(),
            verdicts: self.verdicts(),
            warnings: self.warnings(),
            inputs: Vec::new(),
            spec: self.spec,
        })
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Monitor").field("verdicts", &self.core.verdicts()).finish_non_exhaustive()
    }
}

fn json_line(event: &impl Serialize) -> anyhow::Result<Vec<u8>> {
    // By way of a value, as in `push`, so that raw JSON with line breaks in it stays one line.
    let record = serde_json::to_value(event)?;
    if !record.is_object() {
        bail!(NO_FIELDS);
    }
    Ok(format!("{record}\n").into_bytes())
}

/// In seconds since the Unix epoch.
fn now() -> f64 {
    jiff::Timestamp::now().as_duration().as_secs_f64()
}
