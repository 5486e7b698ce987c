//! `hypermon check`: replays logs against a spec.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use hypermon_core::{Monitor, load_spec, request};
use hypermon_outcome::Finding;
use hypermon_replay::replay;
use hypermon_traces::Options;

use super::results::Destinations;
use super::{Status, progress};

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
    /// How many threads read and parse [default: one per core].
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    destinations: Destinations,
}

impl Check {
    pub(super) fn run(mut self) -> Result<Status> {
        let spec = load_spec(&self.spec)?;
        if self.inputs.is_empty() && !spec.scopes.is_empty() {
            if io::stdin().is_terminal() {
                bail!("there is nothing to read: name a file or folder, pipe a log in, or give `-` to type events");
            }
            self.inputs.push("-".into());
        }
        let sources = hypermon_adapters::discover(&self.inputs, &request(&spec))?;
        let options = Options { end_traces: self.end_traces, replay: true, secret: hypermon_core::fresh_secret()? };
        let mut results = self.destinations.open(&spec, &self.spec)?;
        let mut monitor = Monitor::new(spec, options);
        monitor.validate()?;
        monitor.warnings().iter().for_each(|warning| tracing::warn!("{warning}"));

        let threads = self.threads.or(std::thread::available_parallelism().ok()).map_or(1, usize::from);
        let bar = progress::bytes(sources.iter().map(|source| source.size()).sum());
        let write = |findings: &[Finding]| bar.suspend(|| results.findings(findings));
        let audit = replay(&mut monitor, &sources, threads, write, &|bytes| progress::advance(&bar, bytes));
        bar.finish_and_clear();
        let warnings = audit?.conclude(&monitor, self.strict)?;
        let inputs = sources.iter().map(|source| source.name().to_string()).collect();
        let status = results.finish(monitor.verdicts(), inputs, warnings)?;
        // The process is about to end, and freeing millions of traces one by one would only delay that.
        std::mem::forget(monitor);
        Ok(status)
    }
}
