//! `hypermon check`: replays logs against a spec.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use bytesize::ByteSize;
use clap::Args;
use hypermon_adapters::Source;
use hypermon_core::{KINDS, Monitor, load_spec_with, request};
use hypermon_discover::ViolatingPairs;
use hypermon_outcome::Finding;
use hypermon_output::Run;
use hypermon_replay::{Replayed, replay};
use hypermon_traces::{Crew, Options};

use super::results::Destinations;
use super::rows::RowFiles;
use super::{Status, checksums, progress};
use crate::ending;

const LEAST_MEMORY: ByteSize = ByteSize::mb(32);
/// Each thread has some 16 MB of chunks on their way, and all of those are to take at most a quarter of the limit.
const LIMIT_PER_THREAD: usize = 64_000_000;

#[derive(Args)]
pub(super) struct Check {
    /// The `.hyper` file with the properties.
    spec: PathBuf,
    /// Files or folders; `-` or none for standard input.
    inputs: Vec<PathBuf>,
    /// Take the end of the input as the end of every trace.
    #[arg(long)]
    end_traces: bool,
    /// Fail on a line that does not parse, or an event that is skipped or late.
    #[arg(long)]
    strict: bool,
    /// How many threads read and judge [default: one per core].
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Stay within this much memory, by keeping the traces in a temporary file.
    #[arg(long, value_name = "SIZE", value_parser = memory_limit, conflicts_with_all = ["write_involved", "write_remaining"])]
    max_memory: Option<usize>,
    #[command(flatten)]
    destinations: Destinations,
    #[command(flatten)]
    row_files: RowFiles,
}

fn memory_limit(text: &str) -> Result<usize, String> {
    let bytes = super::size(text)?;
    if ByteSize(bytes as u64) < LEAST_MEMORY {
        return Err(format!("the least is {LEAST_MEMORY}"));
    }
    Ok(bytes)
}

impl Check {
    fn crew(&self) -> Crew {
        let wanted = self.threads.map_or(Crew::default().threads(), usize::from);
        Crew::new(self.max_memory.map_or(wanted, |limit| wanted.min((limit / LIMIT_PER_THREAD).max(2))))
    }

    pub(super) fn run(mut self) -> Result<Status> {
        let crew = self.crew();
        let spec = load_spec_with(&self.spec, &crew)?;
        if self.inputs.is_empty() && !spec.scopes.is_empty() {
            if io::stdin().is_terminal() {
                bail!("there is nothing to read: name a file or folder, pipe a log in, or give `-` to type events");
            }
            self.inputs.push("-".into());
        }
        let mut sources = hypermon_adapters::discover(&self.inputs, &request(&spec))?;
        let spec_checksums = self.destinations.shows_checksums().then(|| checksums::of_spec(&spec, &self.spec));
        if spec_checksums.is_some() {
            sources.iter_mut().for_each(Source::keep_checksum);
        }
        let mut rows = self.row_files.plan(&spec, &sources)?;
        let options = hypermon_replay::options(&sources, hypermon_core::fresh_secret()?);
        let options = Options { end_traces: self.end_traces, crew, ..options };
        let mut pairs = (self.destinations.is_text() && self.max_memory.is_none()).then(ViolatingPairs::default);
        let mut results = self.destinations.open(&spec, &self.spec)?;
        let mut monitor = Monitor::new(spec, options, KINDS);
        monitor.validate()?;
        monitor.spec_warnings().iter().for_each(|warning| tracing::warn!("{warning}"));

        if let Some(limit) = self.max_memory {
            // It has no name, so it goes with the process however that ends.
            let file =
                tempfile::tempfile().context("cannot make a file for `--max-memory`; `TMPDIR` names the folder")?;
            monitor.spill_onto(Box::new(file), limit);
        }
        let bar = progress::bytes(sources.iter().map(|source| source.size()).sum());
        let write = |findings: &mut [Finding]| {
            if let Some(pairs) = &mut pairs {
                findings.iter().for_each(|finding| pairs.note(finding));
            }
            if let Some(rows) = &mut rows {
                findings.iter().for_each(|finding| rows.note(finding));
            }
            bar.suspend(|| results.findings(findings))
        };
        let replayed = replay(&mut monitor, &sources, write, &|bytes| progress::advance(&bar, bytes));
        bar.finish_and_clear();
        let Replayed { ledger, empty_sources } = replayed?;
        let checksums = spec_checksums.map(|of_spec| checksums::with_sources(of_spec, &sources)).unwrap_or_default();
        let verdicts = ending::verdicts(&monitor, &sources, self.strict)?;
        let spec = monitor.spec();
        let warnings = ending::input_warnings(&empty_sources, &verdicts);
        warnings.iter().for_each(|text| tracing::warn!("{text}"));
        let inputs = sources.iter().map(|source| source.name().to_string()).collect();
        let status = results.finish(verdicts, &ledger, Run { inputs, checksums, warnings, ..Run::default() })?;
        rows.iter().try_for_each(|rows| rows.write(&monitor, &sources))?;
        // The verdicts stand, even if a file has gone since it was read.
        match pairs.filter(|_| status == Status::Violated).map_or(Ok(Vec::new()), |pairs| pairs.explain(spec, &sources))
        {
            Ok(sentences) => sentences.iter().for_each(|sentence| tracing::info!("{sentence}")),
            Err(error) => tracing::warn!("cannot look for a field that explains the violations: {error:#}"),
        }
        // The process is about to end, and freeing millions of traces one by one would only delay that.
        std::mem::forget(monitor);
        Ok(status)
    }
}
