//! What `check`, `watch`, the library and a cluster share: the monitor with every kind of property, and its audit.

mod audit;
mod monitor;
mod turns;

use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use hypermon_specs::Spec;

pub use audit::{Audit, describe_skipped};
pub use monitor::{Monitor, fresh_secret, request};
pub use turns::Turns;

pub fn load_spec(path: &Path) -> anyhow::Result<Arc<Spec>> {
    let text = Spec::read_text(path).with_context(|| format!("cannot read the spec {}", path.display()))?;
    Ok(Arc::new(Spec::parse(&path.to_string_lossy(), &text)?))
}
