//! One self-contained HTML page, which either holds a finished run or asks the daemon that serves it.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use flate2::Compression;
use flate2::write::GzEncoder;
use hypermon_outcome::Finding;
use hypermon_output::json::{self, Entry};
use hypermon_output::{Printer, Run};
use hypermon_specs::Spec;
use serde::Serialize;
use tempfile::TempPath;

use crate::markup;
use crate::outline::Outline;

/// The findings of one property that a report holds. The page says when there were more.
const MOST_FINDINGS: u64 = 100_000;
/// The page unpacks this much to open a finding.
const BLOCK_BYTES: usize = 512 << 10;

/// The page that shows a daemon's `v1/status` and `v1/findings`. It carries its own content security policy.
pub fn live_page(title: &str, spec: &Spec, generation: &str) -> String {
    markup::head(&Outline::of_spec(title, spec).live(generation)) + &markup::tail()
}

/// Writes the page as findings arrive, in compressed blocks, so that neither side holds them all.
pub struct Report {
    /// It takes its name only once it is whole, so a run that fails leaves no page that looks like a result.
    draft: TempPath,
    file: File,
    path: PathBuf,
    block: Vec<u8>,
    /// New and accepted findings are counted apart, so that a baseline never crowds out what is new.
    counts: HashMap<(Arc<str>, bool), u64>,
}

/// Reads `--report`. Asking for the extension keeps a forgotten name from overwriting the log that follows it.
pub fn html_path(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    let is_html =
        path.extension().is_some_and(|end| end.eq_ignore_ascii_case("html") || end.eq_ignore_ascii_case("htm"));
    if is_html { Ok(path) } else { Err("a report's name ends in .html") }
}

impl Report {
    pub fn create(path: &Path, outline: &Outline) -> anyhow::Result<Self> {
        let create = || {
            let folder = path.parent().unwrap_or(Path::new(""));
            let draft = tempfile::Builder::new().prefix(".report").make_in(folder, |name| File::create_new(name))?;
            let (mut file, draft) = draft.into_parts();
            file.write_all(markup::head(outline).as_bytes())?;
            io::Result::Ok(Self { draft, file, path: path.to_owned(), block: Vec::new(), counts: HashMap::new() })
        };
        create().with_context(|| format!("cannot write the report {}", path.display()))
    }

    pub(crate) fn add(&mut self, finding: &impl Serialize) -> io::Result<()> {
        json::write_line(&mut self.block, finding)?;
        if self.block.len() < BLOCK_BYTES { Ok(()) } else { self.write_block() }
    }

    pub(crate) fn close(&mut self, verdicts: &[impl Serialize], run: &Run) -> io::Result<()> {
        self.write_block()?;
        self.file.write_all((markup::run(verdicts, run) + &markup::tail()).as_bytes())?;
        fs::rename(&self.draft, &self.path)
            .map_err(|error| io::Error::other(format!("cannot write the report {}: {error}", self.path.display())))
    }

    fn write_block(&mut self) -> io::Result<()> {
        if self.block.is_empty() {
            return Ok(());
        }
        let mut packer = GzEncoder::new(Vec::new(), Compression::new(2));
        packer.write_all(&std::mem::take(&mut self.block))?;
        self.file.write_all(markup::findings(&packer.finish()?).as_bytes())
    }
}

impl Printer for Report {
    fn finding(&mut self, finding: &Finding, accepted: bool) -> io::Result<()> {
        let count = self.counts.entry((finding.property.clone(), accepted)).or_default();
        *count += 1;
        if *count > MOST_FINDINGS { Ok(()) } else { self.add(&Entry::Finding { finding, accepted }) }
    }

    fn finish(&mut self, run: &Run) -> io::Result<()> {
        self.close(&run.tallies, run)
    }
}
