//! A compiled spec.

use std::path::Path;
use std::sync::Arc;

use anyhow::Context;

use super::error::{Error, ErrorKind, OfKind};

/// A compiled `.hyper` spec. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Spec {
    pub(super) compiled: Arc<hypermon_specs::Spec>,
    /// Its path, or `spec`.
    #[cfg_attr(not(feature = "files"), expect(dead_code, reason = "only a report shows it"))]
    pub(super) title: Arc<str>,
}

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
        Self::compile(&path.to_string_lossy(), &text.of_kind(ErrorKind::Spec)?)
    }

    fn compile(path: &str, text: &str) -> Result<Self, Error> {
        let spec = hypermon_specs::Spec::parse(path, text).of_kind(ErrorKind::Spec)?;
        hypermon_core::Tables::read(&spec, &hypermon_traces::Crew::default()).of_kind(ErrorKind::Spec)?;
        Ok(Self { compiled: Arc::new(spec), title: path.into() })
    }
}
