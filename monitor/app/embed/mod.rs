//! The library's public face: a spec, a monitor, and what it reports.

#[cfg(feature = "layer")]
mod layer;
mod outcome;
mod problem;

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use hypermon_adapters::{Request, decode_json};
use hypermon_audit::{Strictness, refusal, warnings};
use hypermon_core::{KINDS, fresh_secret};
use hypermon_problems::{Action, Causes, Ledger};
use hypermon_traces::Options;
use serde::Serialize;

#[cfg(feature = "layer")]
pub use layer::MonitorLayer;
pub use outcome::{Concern, Finding, Outcome, Verdict};
pub use problem::Problem;

/// How often a monitor looks for traces that `retain` lets go.
const SWEEP_EVERY: Duration = Duration::from_secs(1);

/// Why a spec, an event or a whole run could not be used. A mistake in a spec displays with its place underlined.
pub struct Error(anyhow::Error);

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:#}", self.0)
    }
}

/// As it displays, so that `?` in `main` and `unwrap` show the underlined place.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}

/// A compiled `.hyper` spec. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Spec(Arc<hypermon_specs::Spec>);

impl Spec {
    /// Compiles a spec's text. Any paths in it are relative to the working directory.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::compile("spec", text)
    }

    /// Compiles a spec file. Any paths in it are relative to that file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let text =
            hypermon_specs::Spec::read_text(path).with_context(|| format!("cannot read the spec {}", path.display()));
        Self::compile(&path.to_string_lossy(), &text.map_err(Error)?)
    }

    fn compile(path: &str, text: &str) -> Result<Self, Error> {
        let spec = hypermon_specs::Spec::parse(path, text).map_err(|error| Error(error.into()))?;
        hypermon_core::Tables::read(&spec).map_err(Error)?;
        Ok(Self(Arc::new(spec)))
    }
}

/// Judges a stream of events against a spec, as `hypermon check` does a log.
///
/// It keeps every trace, because any of them may yet be compared with a new one. In a program that runs for long,
/// give the spec a `retain` line.
pub struct Monitor {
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
        let secret = fresh_secret().context("cannot make a key for redaction").map_err(Error)?;
        let core = hypermon_core::Monitor::new(spec.0.clone(), Options::live(secret), KINDS);
        core.validate().map_err(Error)?;
        Ok(Self {
            core,
            request: hypermon_core::request(&spec.0),
            source: "event".into(),
            pushed: 0,
            swept: None,
            causes: Causes::new(&spec.0),
            ledger: Ledger::default(),
            untold: Vec::new(),
        })
    }

    /// Takes one event, which must serialize as a struct or a map, and returns the findings that are now decided.
    ///
    /// The spec's `input` line plays no part. A finding cites the n-th event as `event:n`.
    pub fn push(&mut self, event: &impl Serialize) -> Result<Vec<Finding>, Error> {
        self.pushed += 1;
        let record = serde_json::to_value(event).context("cannot serialize the event").map_err(Error)?;
        self.push_from(&self.source.clone(), self.pushed, &record).map_err(Error)
    }

    fn push_from(&mut self, source: &Arc<str>, line: u64, record: &serde_json::Value) -> anyhow::Result<Vec<Finding>> {
        if !record.is_object() {
            bail!("an event must serialize as a struct or a map, so that it has fields");
        }
        if self.swept.is_none_or(|swept| swept.elapsed() >= SWEEP_EVERY) {
            self.core.advance(now(), 0.0);
            self.core.evict_expired();
            self.swept = Some(Instant::now());
        }
        let mut prepared = self.core.preparer().prepare(decode_json(&self.request, source, line, record));
        prepared.count_as_part_of(&self.source);
        let unparsed = prepared.unparsed().first().map(|rejected| rejected.reason.clone());
        self.core.push(prepared);
        if let Some(reason) = unparsed {
            bail!("cannot read the event: {reason}");
        }
        self.core.settle();
        Ok(self.take_findings())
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
        if let Some(change) = self.ledger.plan(problem, action).map_err(|unfit| Error(unfit.into()))? {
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
        refusal(core.spec(), core.counters(), &core.verdicts(), Strictness::Usual, Vec::new).map_err(Error)?;
        Ok(Outcome {
            findings: self.take_findings(),
            problems: self.problems(),
            verdicts: self.verdicts(),
            warnings: self.warnings(),
        })
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Monitor").field("verdicts", &self.core.verdicts()).finish_non_exhaustive()
    }
}

/// In seconds since the Unix epoch.
fn now() -> f64 {
    jiff::Timestamp::now().as_duration().as_secs_f64()
}
