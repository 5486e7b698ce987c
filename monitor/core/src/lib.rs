//! What `check`, `watch`, the library and a cluster share: the list of the kinds of property, and how a spec is set up.

mod merge;
mod tables;
mod turns;

use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use hypermon_adapters::Request;
use hypermon_specs::Spec;
pub use hypermon_traces::Monitor;
use hypermon_traces::{Appoint, Crew};

pub use merge::{Merge, Queue};
pub use tables::{OnChange, Tables};

/// Every kind of property. Stored traces name their examiners by place, so a new kind goes last.
pub const KINDS: &[Appoint] =
    &[hypermon_traces::trace_properties, hypermon_models::model_properties, hypermon_samples::statistical_properties];

/// What adapters are to read of each record for `spec`.
pub fn request(spec: &Spec) -> Request {
    Request::new(&spec.input, &spec.fields.iter().map(|field| field.path.clone()).collect::<Vec<_>>())
}

/// A key for redaction that no other run has, so that no one can try guesses against its hashes.
pub fn fresh_secret() -> std::io::Result<[u8; 32]> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret)?;
    Ok(secret)
}

/// The spec, with the rows that its tables have now.
pub fn load_spec(path: &Path) -> anyhow::Result<Arc<Spec>> {
    load_spec_with(path, &Crew::default())
}

pub fn load_spec_with(path: &Path, crew: &Crew) -> anyhow::Result<Arc<Spec>> {
    let spec = compile(path)?;
    Tables::read(&spec, crew)?;
    Ok(spec)
}

/// The spec, whose tables are watched for as long as it is in use.
pub fn load_live_spec(path: &Path, on_change: OnChange) -> anyhow::Result<Arc<Spec>> {
    let spec = compile(path)?;
    Tables::read(&spec, &Crew::default())?
        .follow(&spec, on_change)
        .context("cannot start the thread that follows the tables")?;
    Ok(spec)
}

fn compile(path: &Path) -> anyhow::Result<Arc<Spec>> {
    let text = Spec::read_text(path).with_context(|| format!("cannot read the spec {}", path.display()))?;
    Ok(Arc::new(Spec::parse(&path.to_string_lossy(), &text)?))
}
