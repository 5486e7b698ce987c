//! The spec in force, as far as inputs need it. Any thread can turn bytes into batches with it.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use hypermon_adapters::{Request, Source};
use hypermon_core::OnChange;
use hypermon_specs::{Batch, ConcernKind, Diagnostic, Doubt, Format, Input, Quantifier, Spec};
use hypermon_traces::{Prepared, Preparer};

use super::key::Key;

pub struct Reading {
    pub title: String,
    /// Changes whenever what a client has learnt may no longer hold. All the nodes of a cluster have the same.
    pub generation: String,
    pub spec: Arc<Spec>,
    pub preparer: Preparer,
    /// For files and standard input, whose format may be left to detection.
    pub request: Request,
    pub syslog_request: Request,
    body_request: Request,
    secret: [u8; 32],
}

/// Reads a spec, and refuses what only an input that ends could answer.
pub fn load(path: &Path, on_change: OnChange) -> Result<Arc<Spec>> {
    let spec = hypermon_core::load_live_spec(path, on_change)?;
    for scope in &spec.scopes {
        for property in &scope.properties {
            let refuse = |reason: &str, help: &str| {
                let message = format!("`{}` {reason}, and the input of `watch` never ends", property.name);
                Err(Diagnostic::new(message, property.span.clone()).with_help(help).into())
            };
            if matches!(property.quantifier, Quantifier::Counting { .. }) && scope.clock.window.is_none() {
                return refuse("counts partners among all traces", "add a line such as `window 1h`");
            }
            if scope.clock.lateness.is_some_and(f64::is_infinite) {
                let help = "say how long to wait for a late event, as in `order by time within 1m`";
                return refuse("is under a bare `order by time`, which sorts the whole input", help);
            }
        }
    }
    Ok(spec)
}

/// A batch of no records, which makes every verdict tell of a loss from the input `name`.
pub fn loss(preparer: &Preparer, name: &str, line: u64, reason: String) -> Prepared {
    let doubts = vec![Doubt { kind: ConcernKind::Lost, field: None, line, reason }];
    preparer.prepare(Batch { source: name.into(), doubts, ..Batch::default() })
}

impl Reading {
    pub fn new(path: &Path, spec: Arc<Spec>, preparer: Preparer, secret: [u8; 32]) -> Self {
        let fields: Vec<_> = spec.fields.iter().map(|field| field.path.clone()).collect();
        let request_in = |format| Request::new(&Input { format: Some(format), ..spec.input.clone() }, &fields);
        Self {
            title: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            generation: blake3::Hash::from(blake3::derive_key("hypermon generation", &secret)).to_hex()[..12].into(),
            preparer,
            request: hypermon_core::request(&spec),
            syslog_request: request_in(Format::Syslog),
            body_request: request_in(spec.input.format.clone().unwrap_or(Format::Jsonl)),
            spec,
            secret,
        }
    }

    /// Reads a whole message in the spec's format, or else as JSON. Findings cite it as `name`.
    pub fn decode(&self, name: &str, body: &[u8]) -> Result<Vec<Prepared>, hypermon_adapters::Error> {
        let chunks = Source::from_unpacked(name, body).open(&self.body_request)?;
        chunks.map(|chunk| Ok(self.preparer.prepare(chunk?.decode()).of_message())).collect()
    }

    /// The hashes are keyed because they are stored, and the content may hold what is redacted.
    pub fn key(&self, name: &[u8], content: &[u8]) -> Key {
        let hash = |bytes| *blake3::keyed_hash(&self.secret, bytes).as_bytes();
        let (name, content) = (hash(name), hash(content));
        Key { name: std::array::from_fn(|at| name[at]), content: std::array::from_fn(|at| content[at]) }
    }
}
