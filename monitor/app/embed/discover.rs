//! Proposes the rules that a log nearly obeys.

use std::fmt;
use std::sync::Arc;

use anyhow::anyhow;
use hypermon_adapters::Request;
use hypermon_discover::{Question, write_page, write_text};
use serde::{Serialize, Serializer};

use super::error::{Error, ErrorKind, OfKind};
use super::input::Input;
use super::outcome::{STYLE, display};

/// Searches a log that has no spec, as `hypermon discover` does. With a `secret`, it also looks for fields, timings
/// and sizes that give that field away.
///
/// ```
/// let discovery = hypermon::discover(&hypermon::Input::paths(["datasets/billing"]), None)?;
/// let best = &discovery.candidates()[0];
/// assert_eq!((best.kind(), best.exception_count()), ("ownership", 4));
/// let spec = hypermon::Spec::parse(best.spec())?;
/// # Ok::<(), hypermon::Error>(())
/// ```
pub fn discover(input: &Input, secret: Option<&str>) -> Result<Discovery, Error> {
    let sources = input.sources(&Request::new(&hypermon_specs::Input::default(), &[]))?;
    if let Some(pipe) = sources.iter().find(|source| source.size().is_none()) {
        return Err(anyhow!("{} is a pipe, and a search reads its input twice", pipe.name())).of_kind(ErrorKind::Input);
    }
    let question = Question { secret: secret.map(String::from), format: None };
    let found = hypermon_discover::discover(&sources, &question, &|_| ()).of_kind(ErrorKind::Input)?;
    Ok(Discovery(Arc::new(found)))
}

/// What a search found. It displays as `hypermon discover` prints it.
#[derive(Clone)]
pub struct Discovery(Arc<hypermon_discover::Discovery>);

impl Discovery {
    /// The best first.
    pub fn candidates(&self) -> Vec<Candidate> {
        (0..self.0.candidates.len()).map(|place| Candidate { discovery: Arc::clone(&self.0), place }).collect()
    }

    /// What was sampled, skipped or out of reach.
    pub fn notes(&self) -> &[String] {
        &self.0.notes
    }

    /// Writes the page of `hypermon discover --report`.
    pub fn write_report(&self, path: impl AsRef<std::path::Path>) -> Result<(), Error> {
        let (path, mut page) = (path.as_ref(), Vec::new());
        let written = write_page(&self.0, &mut page).and_then(|()| std::fs::write(path, page));
        written
            .map_err(|cause| anyhow!("cannot write the report {}: {cause}", path.display()))
            .of_kind(ErrorKind::System)
    }
}

/// A rule that the log obeys, or nearly. It displays as a sentence, and serializes with the keys of `--output json`.
#[derive(Clone)]
pub struct Candidate {
    discovery: Arc<hypermon_discover::Discovery>,
    place: usize,
}

impl Candidate {
    fn inner(&self) -> &hypermon_discover::Candidate {
        &self.discovery.candidates[self.place]
    }

    /// `ownership`, `determinism`, `leak` or `identifier`.
    pub fn kind(&self) -> &str {
        self.inner().kind
    }

    /// Whether it is worth a look. The others hold, or have exceptions of a kind that sound logs have too.
    pub fn is_lead(&self) -> bool {
        self.inner().is_lead()
    }

    /// The text of a spec that checks it.
    pub fn spec(&self) -> &str {
        &self.inner().spec
    }

    /// How many records break it.
    pub fn exception_count(&self) -> usize {
        self.inner().exception_count
    }

    /// The input and the line or row of the first 10,000 of them.
    pub fn exceptions(&self) -> Vec<(&str, u64)> {
        self.inner().exception_sources().collect()
    }
}

impl fmt::Display for Discovery {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        display(out, |bytes| write_text(&self.0, None, STYLE, bytes))
    }
}

impl fmt::Debug for Discovery {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Discovery").field("candidates", &self.candidates()).field("notes", &self.notes()).finish()
    }
}

impl fmt::Display for Candidate {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&hypermon_specs::printable(&self.inner().sentence))
    }
}

impl fmt::Debug for Candidate {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Candidate").field(&self.inner().sentence).finish()
    }
}

impl Serialize for Candidate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.inner().serialize(serializer)
    }
}
