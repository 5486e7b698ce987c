//! Lists the files that the patterns name, and their rotated forms.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use glob::{MatchOptions, Pattern};
use hashbrown::HashSet;
use hypermon_specs::Format;
use regex::Regex;

use super::content::is_compressed;
use super::identity::{FileId, SECOND, Stamp, now};
use crate::Error;
use crate::discover::may_hold;

/// A counter or a date after the name, and then perhaps the extension of a compressor.
static ROTATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:\.([0-9]{1,4})|[-._][0-9]{4}[-0-9_T]{4,})?(?:\.gz|\.zst)?$").expect("the pattern is valid")
});

pub(super) struct Found {
    pub path: PathBuf,
    pub id: FileId,
    pub stamp: Stamp,
    /// The path without what rotation appends.
    pub family: String,
    pub rotated: bool,
    /// Whether a pattern names it, and not only its family.
    pub named: bool,
    /// 2 for `app.log.2`.
    counter: u32,
}

pub(super) struct Discovery {
    patterns: Vec<String>,
    format: Option<Format>,
    warnings: HashSet<String>,
}

impl Discovery {
    pub fn new(patterns: &[PathBuf], format: Option<Format>) -> Result<Self, Error> {
        let pattern = |path: &PathBuf| {
            let text =
                path.to_str().ok_or_else(|| Error::unusable(&path.to_string_lossy(), "the path is not UTF-8"))?;
            match path.metadata() {
                Ok(metadata) if metadata.is_file() || metadata.is_dir() => Ok(Pattern::escape(text)),
                Ok(_) => Err(Error::unusable(text, "only files can be followed; send a pipe to standard input")),
                Err(_) => Pattern::new(text)
                    .map(|_| text.to_owned())
                    .map_err(|error| Error::unusable(text, format!("this is not a valid glob: {}", error.msg))),
            }
        };
        let patterns = patterns.iter().map(pattern).collect::<Result<_, _>>()?;
        let mut discovery = Self { patterns, format, warnings: HashSet::new() };
        for (index, path) in discovery.patterns.clone().iter().enumerate() {
            if discovery.matches(index).is_empty() {
                tracing::warn!("{path}: no such file yet; waiting for it");
            }
        }
        Ok(discovery)
    }

    /// The time up to which rotated files count as history, for a first start.
    pub fn end_of_history(&mut self) -> i64 {
        // The clock of a file system lags a little.
        let (now, lag) = (now(), SECOND / 50);
        let rotated = self.list().into_iter().filter(|found| !found.named);
        rotated.map(|found| found.stamp.modified.min(now)).fold(now - lag, i64::max)
    }

    /// Each file once; within a family, the oldest first.
    pub fn list(&mut self) -> Vec<Found> {
        let mut all: Vec<Found> = (0..self.patterns.len()).flat_map(|index| self.matches(index)).collect();
        all.sort_by(|a, b| {
            let key = |found: &Found| (!found.rotated, Reverse(found.counter));
            (&a.family, key(a), &a.path, !a.named).cmp(&(&b.family, key(b), &b.path, !b.named))
        });
        // A compressor removes its input once its output is whole.
        let paths: HashSet<PathBuf> = all.iter().map(|found| found.path.clone()).collect();
        let is_whole = |path: &Path| {
            !is_compressed(path) || !(paths.contains(&path.with_extension("")) || path.with_extension("").exists())
        };
        let mut ids = HashSet::new();
        all.retain(|found| is_whole(&found.path) && ids.insert(found.id));
        all
    }

    fn matches(&mut self, index: usize) -> Vec<Found> {
        let pattern = self.patterns[index].trim_end_matches('/').to_owned();
        let last = Path::new(&pattern).file_name().and_then(|name| Pattern::new(name.to_str()?).ok());
        let mut all = Vec::new();
        for path in self.expand(&pattern) {
            if path.is_dir() {
                let within = self.expand(&format!("{}/**/*", Pattern::escape(&path.to_string_lossy())));
                let is_data = |path: &&PathBuf| may_hold(&file_name(path), self.format.as_ref());
                all.extend(within.iter().filter(is_data).filter_map(|path| found(path, true)));
            } else {
                all.extend(found(&path, true));
            }
        }
        if let Some(last) = last.filter(|_| !pattern.ends_with('*')) {
            let is_rotated = |path: &&PathBuf| {
                let name = file_name(path);
                !last.matches(&name) && last.matches(&ROTATION.replace(&name, ""))
            };
            all.extend(
                self.expand(&format!("{pattern}*")).iter().filter(is_rotated).filter_map(|path| found(path, false)),
            );
        }
        all
    }

    fn expand(&mut self, pattern: &str) -> Vec<PathBuf> {
        let is_hidden = |path: &PathBuf| {
            file_name(path).starts_with('.') && pattern.rsplit('/').next().is_some_and(|last| !last.starts_with('.'))
        };
        let mut paths = Vec::new();
        for path in glob::glob_with(pattern, MatchOptions::new()).into_iter().flatten() {
            match path {
                Ok(path) => paths.extend(Some(path).filter(|path| !is_hidden(path))),
                Err(error) if self.warnings.insert(error.to_string()) => tracing::warn!("{error}"),
                Err(_) => {}
            }
        }
        paths
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn found(path: &Path, named: bool) -> Option<Found> {
    let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
    let text = path.to_string_lossy();
    let suffix = ROTATION.captures(&text)?;
    Some(Found {
        path: path.into(),
        id: FileId::of(&metadata),
        stamp: Stamp::of(&metadata),
        family: text[..suffix.get(0)?.start()].into(),
        rotated: !suffix[0].is_empty(),
        named,
        counter: suffix.get(1).and_then(|counter| counter.as_str().parse().ok()).unwrap_or(0),
    })
}

/// Looks through a folder for a file that was renamed there.
pub(super) fn find_by_id(folder: &Path, id: FileId) -> Option<PathBuf> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let mut paths = folder.read_dir().ok()?.flatten().map(|entry| entry.path());
    paths.find(|path| path.metadata().is_ok_and(|metadata| FileId::of(&metadata) == id))
}
