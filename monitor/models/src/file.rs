//! A given model: its file, and what replaces it.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, anyhow};
use hypermon_specs::{Diagnostic, ModelSpec};
use hypermon_stored::SentModel;
use hypermon_strategy::{Error, Model, read_model};

use super::digest::digest;
use super::formula::{advice, options, validate};

const LOOK_EVERY: Duration = Duration::from_millis(200);

/// A model, with the digest of its file.
type Loaded = Result<(Arc<Model>, String), Unread>;

pub(super) struct Given {
    spec: Arc<ModelSpec>,
    path: PathBuf,
    pub model: Result<Arc<Model>, Unread>,
    /// Of the file's bytes, when they last gave a model.
    digest: String,
    /// The text that stands in for the file until that changes.
    sent: Option<String>,
    /// Why the newest version of the file is not the model.
    pub refusal: Option<String>,
    /// The file as it was when it was last read, and when it was last looked at.
    stamps: [Option<(SystemTime, u64)>; 2],
    looked: Instant,
    reading: Option<JoinHandle<Loaded>>,
}

#[derive(Clone)]
pub(super) enum Unread {
    Mistake(Box<Diagnostic>),
    TooLarge(String),
}

impl Unread {
    pub fn reason(&self) -> String {
        match self {
            Self::Mistake(error) => format!("{}:{}: {}", error.span.path(), error.span.line(), error.message),
            Self::TooLarge(reason) => reason.clone(),
        }
    }
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    fs::metadata(path).and_then(|file| Ok((file.modified()?, file.len()))).ok()
}

fn parse(spec: &ModelSpec, name: &str, bytes: &[u8]) -> Result<Arc<Model>, Unread> {
    match read_model(name, bytes, None, &options(&spec.settings).limits, &|_| {}) {
        Ok(file) => {
            // A warning about the file's own formula does not concern a spec.
            file.warnings
                .iter()
                .filter(|_| file.formula.is_none())
                .for_each(|warning| tracing::warn!("{name}: {warning}"));
            validate(spec, &file.model).map(|()| file.model).map_err(|error| Unread::Mistake(error.into()))
        }
        Err(Error::Invalid(error)) => Err(Unread::Mistake(error.into())),
        Err(Error::GaveUp(gave_up)) => Err(Unread::TooLarge(advice(&gave_up))),
    }
}

fn read(spec: &ModelSpec, path: &Path) -> Loaded {
    let (mut bytes, most) = (Vec::new(), options(&spec.settings).limits.memory);
    match File::open(path).and_then(|file| file.take(most as u64).read_to_end(&mut bytes)) {
        Ok(length) if length < most => Ok((parse(spec, &path.to_string_lossy(), &bytes)?, digest(&bytes, 16))),
        Ok(_) => Err(Unread::TooLarge(format!(
            "{} does not fit in memory; a `limit N MiB` line raises the limit",
            path.display()
        ))),
        Err(error) => {
            let error = Diagnostic::new(format!("cannot read {}: {error}", path.display()), spec.span.clone());
            Err(Unread::Mistake(error.with_help("the path is relative to this file").into()))
        }
    }
}

impl Given {
    pub fn read(spec: Arc<ModelSpec>, path: &Path) -> Self {
        let stamps = [stamp(path); 2];
        let (model, digest) = match read(&spec, path) {
            Ok((model, digest)) => (Ok(model), digest),
            Err(unread) => (Err(unread), String::new()),
        };
        let (path, looked) = (path.to_owned(), Instant::now());
        Self { spec, path, model, digest, sent: None, refusal: None, stamps, looked, reading: None }
    }

    /// On an error, the old model stays.
    pub fn replace(&mut self, text: &str) -> Result<()> {
        // With no extension to go by, the first keyword tells the format.
        self.model = Ok(parse(&self.spec, &self.spec.name, text.as_bytes()).map_err(|unread| match unread {
            Unread::Mistake(error) => anyhow::Error::from(*error),
            Unread::TooLarge(reason) => anyhow!(reason),
        })?);
        (self.sent, self.refusal, self.reading) = (Some(text.to_owned()), None, None);
        Ok(())
    }

    pub fn sent(&self) -> Option<SentModel> {
        Some(SentModel { text: self.sent.clone()?, replaces: self.digest.clone() })
    }

    /// A file that has changed meanwhile is the newer of the two.
    pub fn restore(&mut self, sent: &SentModel) {
        if (sent.replaces == self.digest || self.model.is_err()) && self.replace(&sent.text).is_err() {
            tracing::warn!(
                "the model that was sent for `{}` does not fit this spec, so its file counts",
                self.spec.name
            );
        }
    }

    /// Reads a changed file on another thread, and says whether a new model has come of that.
    pub fn has_changed(&mut self) -> bool {
        if let Some(reading) = self.reading.take_if(|reading| reading.is_finished()) {
            return self.adopt(reading.join().unwrap_or_else(|_| Err(Unread::TooLarge("reading it failed".into()))));
        }
        if self.reading.is_none() && self.looked.elapsed() >= LOOK_EVERY {
            let ([known, before], now) = (self.stamps, stamp(&self.path));
            (self.stamps[1], self.looked) = (now, Instant::now());
            // A file that is still being written may well parse, so it must first be the same twice.
            if now != known && now == before {
                let (spec, path) = (self.spec.clone(), self.path.clone());
                self.reading =
                    thread::Builder::new().stack_size(super::handoff::STACK).spawn(move || read(&spec, &path)).ok();
                self.stamps[0] = if self.reading.is_some() { now } else { known };
            }
        }
        false
    }

    fn adopt(&mut self, read: Loaded) -> bool {
        self.refusal = read
            .as_ref()
            .err()
            .map(|unread| format!("its file has changed, but the old model stays: {}", unread.reason()));
        self.refusal.iter().for_each(|refusal| tracing::warn!("model `{}`: {refusal}", self.spec.name));
        let Some((model, digest)) = read.ok().filter(|(_, digest)| *digest != self.digest) else { return false };
        tracing::info!("model `{}`: read {} again", self.spec.name, self.path.display());
        (self.model, self.digest, self.sent) = (Ok(model), digest, None);
        true
    }
}
