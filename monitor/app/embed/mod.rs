//! The library's public face: a spec, a monitor, and what it reports.

#[cfg(feature = "layer")]
mod layer;
mod outcome;

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use hypermon_adapters::{Request, decode_json};
use hypermon_traces::Options;
#[cfg(feature = "layer")]
pub use layer::MonitorLayer;
pub use outcome::{Finding, Outcome, Verdict};
use serde::Serialize;

use hypermon_core::fresh_secret;
use hypermon_core::{Audit, describe_skipped};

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
        hypermon_specs::Spec::parse(path, text).map(|spec| Self(Arc::new(spec))).map_err(|error| Error(error.into()))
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
}

impl Monitor {
    /// A monitor that has seen nothing yet.
    pub fn new(spec: &Spec) -> Result<Self, Error> {
        let secret = fresh_secret().context("cannot make a key for redaction").map_err(Error)?;
        let core = hypermon_core::Monitor::new(spec.0.clone(), Options { secret, ..Options::default() });
        core.validate().map_err(Error)?;
        Ok(Self { core, request: hypermon_core::request(&spec.0), source: "event".into(), pushed: 0, swept: None })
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
        let prepared = self.core.preparer().prepare(decode_json(&self.request, source, line, record));
        let refusal = prepared.unparsed().first().map(|(_, reason)| reason.clone());
        self.core.push(prepared);
        if let Some(reason) = refusal {
            bail!("cannot read the event: {reason}");
        }
        self.core.settle();
        Ok(self.take_findings())
    }

    fn take_findings(&mut self) -> Vec<Finding> {
        self.core.take_findings().into_iter().map(Finding).collect()
    }

    /// Where each property stands after the events so far. It waits for models to be checked, and findings that come of
    /// that are returned by the next [`Monitor::push`].
    pub fn verdicts(&mut self) -> Vec<Verdict> {
        self.core.catch_up(None);
        self.core.verdicts().into_iter().map(Verdict).collect()
    }

    /// Reasons to doubt a clean verdict: a field that no event has had, events that were skipped, and the like.
    pub fn warnings(&self) -> Vec<String> {
        let traces = self.core.traces();
        let unseen = traces.unseen_fields().map(|field| format!("no event has had the field `{}`", field.path));
        let skipped = traces.skipped().iter().map(describe_skipped);
        let caveats = self.core.verdicts().into_iter().flat_map(|verdict| {
            let caveats = hypermon_output::words::caveats(&verdict).into_iter();
            caveats.map(move |caveat| format!("{}: {caveat}", verdict.property))
        });
        self.core.warnings().into_iter().chain(unseen).chain(skipped).chain(caveats).collect()
    }

    /// Ends the input, which is when counting properties with no `window` are judged.
    ///
    /// It fails where a clean verdict would be hollow: no event was left to check, or a field never appeared.
    pub fn finish(mut self) -> Result<Outcome, Error> {
        self.core.finish();
        Audit::default().conclude(&self.core, false).map_err(Error)?;
        Ok(Outcome { findings: self.take_findings(), verdicts: self.verdicts(), warnings: self.warnings() })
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
