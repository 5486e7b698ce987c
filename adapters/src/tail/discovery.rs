//! Lists the files that the patterns name, and their rotated forms.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use hashbrown::HashSet;
use hypermon_specs::Format;

use super::content::is_compressed;
use super::identity::{FileId, SECOND, Stamp, now};
use crate::Error;
use crate::discover::may_hold;
use crate::rotation::Rotation;

pub(super) struct Found {
    pub path: PathBuf,
    pub id: FileId,
    pub stamp: Stamp,
    /// The path without what rotation appends.
    pub family: String,
    pub rotated: bool,
    /// Whether a pattern names it, and not only its family.
    pub named: bool,
    rotation: Rotation,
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
            (&a.family, a.rotation.age(), &a.path, !a.named).cmp(&(&b.family, b.rotation.age(), &b.path, !b.named))
        });
        // A compressor removes its input once its output is whole.
        let paths: HashSet<PathBuf> = all.iter().map(|found| found.path.clone()).collect();
        let is_whole = |path: &Path| {
            !is_compressed(path) || !(paths.contains(&path.with_extension("")) || path.with_extension("").exists())
        };
        let mut ids = HashSet::new();
        all.retain(|found| is_whole(&found.path) && ids.insert(found.id));
        for family in all.chunk_by_mut(|a, b| a.family == b.family) {
            // A log with a date in its name may be the one that is being written.
            if let [.., newest] = family
                && newest.named
                && newest.rotation.is_dated_within
            {
                newest.rotated = is_compressed(&newest.path);
            }
        }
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
        let links: Vec<(PathBuf, String)> = all
            .iter()
            .filter(|found| found.path.is_symlink())
            .map(|link| (link.path.clone(), link.family.clone()))
            .collect();
        for (link, family) in links {
            all.extend(self.beside_target(&link).into_iter().map(|found| Found { family: family.clone(), ..found }));
        }
        if let Some(last) = last.filter(|_| !pattern.ends_with('*')) {
            all.extend(self.rotated_forms(&pattern, &last));
        }
        all
    }

    /// The rotated forms of the files that `pattern` names, whose last part is `last`.
    fn rotated_forms(&mut self, pattern: &str, last: &Pattern) -> Vec<Found> {
        let stem = match pattern.rsplit_once('.') {
            Some((stem, extension)) if extension.bytes().all(|byte| byte.is_ascii_alphabetic()) => stem,
            _ => pattern,
        };
        let is_rotated = |path: &&PathBuf| {
            let name = file_name(path);
            !last.matches(&name) && last.matches(&Rotation::of(&name).family)
        };
        let candidates = self.expand(&format!("{}*", stem.strip_suffix('*').unwrap_or(stem)));
        candidates.iter().filter(is_rotated).filter_map(|path| found(path, false)).collect()
    }

    /// A log that is followed through a symbolic link is rotated where the link leads.
    fn beside_target(&mut self, link: &Path) -> Vec<Found> {
        let Ok(target) = link.canonicalize() else { return Vec::new() };
        let Rotation { family, counter, .. } = Rotation::of(&target.to_string_lossy());
        // Beside `worker.1`, `worker.2` is another log.
        let (Ok(last), None) = (Pattern::new(&Pattern::escape(&file_name(Path::new(&family)))), counter) else {
            return Vec::new();
        };
        let mut forms = self.rotated_forms(&Pattern::escape(&family), &last);
        forms.retain(|found| found.path != target);
        forms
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
    let rotation = Rotation::of(&path.to_string_lossy());
    Some(Found {
        path: path.into(),
        id: FileId::of(&metadata),
        stamp: Stamp::of(&metadata),
        family: rotation.family.clone(),
        rotated: rotation.is_rotated(),
        named,
        rotation,
    })
}

/// Looks for a file that was renamed from `name`, within its folder or, if it is a link, within its target's.
pub(super) fn find_by_id(name: &Path, id: FileId) -> Option<PathBuf> {
    let folder = name.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let target = name.canonicalize().or_else(|_| name.read_link().map(|target| folder.join(target))).ok();
    let folders = [Some(folder), target.as_deref().and_then(Path::parent)];
    let entries = folders.into_iter().flatten().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    entries.map(|entry| entry.path()).find(|path| path.metadata().is_ok_and(|metadata| FileId::of(&metadata) == id))
}
