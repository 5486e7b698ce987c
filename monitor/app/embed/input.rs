//! Whole inputs, for a check or a search.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use hypermon_adapters::{Request, Source};

use super::error::{Error, ErrorKind, OfKind};

/// What a [`Check`](super::Check) or [`discover`](super::discover()) reads. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Input {
    origin: Origin,
    stop: Option<Arc<AtomicBool>>,
}

#[derive(Clone, Debug)]
enum Origin {
    Paths(Vec<PathBuf>),
    Memory(Source),
}

impl Input {
    /// Files and folders, in any format that the command reads.
    pub fn paths(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { origin: Origin::Paths(paths.into_iter().map(Into::into).collect()), stop: None }
    }

    /// JSON Lines in memory, whatever the spec's `input` line says. Findings cite them as `name:line`.
    pub fn json_lines(name: &str, bytes: impl Into<Arc<[u8]>>) -> Self {
        Self { origin: Origin::Memory(Source::from_json_lines(name, bytes)), stop: None }
    }

    /// The rows of a table in memory, which is not copied. Findings cite them as `name:row`, from 1.
    #[cfg(feature = "parquet")]
    pub fn arrow(name: &str, batches: Vec<arrow_array::RecordBatch>) -> Self {
        Self { origin: Origin::Memory(Source::from_arrow(name, batches)), stop: None }
    }

    /// Once another thread sets the flag, the run fails with [`ErrorKind::Stopped`] the next time that it reads.
    #[must_use]
    pub fn stop_when(self, flag: Arc<AtomicBool>) -> Self {
        Self { stop: Some(flag), ..self }
    }

    pub(super) fn sources(&self, request: &Request) -> Result<Vec<Source>, Error> {
        let mut sources = match &self.origin {
            Origin::Paths(paths) => hypermon_adapters::discover(paths, request).of_kind(ErrorKind::Input)?,
            Origin::Memory(source) => vec![source.clone()],
        };
        if let Some(flag) = &self.stop {
            sources.iter_mut().for_each(|source| source.stop_when(Arc::clone(flag)));
        }
        Ok(sources)
    }
}
