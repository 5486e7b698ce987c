//! `hypermon check`: replays logs against a spec.

use std::io::{self, BufWriter, IsTerminal};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use hypermon_traces::{Finding, Options};
use indicatif::ProgressBar;

use super::{Status, load_spec, progress};
use crate::monitor::{Monitor, request};
use crate::output::json::JsonLines;
use crate::output::text::Terminal;
use crate::output::{Printer, Run, Tally};
use crate::replay::{Listener, replay};

#[derive(Args)]
pub(super) struct Check {
    /// The `.hyper` file with the properties.
    spec: PathBuf,
    /// Files or folders; `-` or none for standard input.
    inputs: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    output: Format,
    /// How many findings of each property the text output shows.
    #[arg(long, value_name = "N", default_value_t = 3)]
    show: u64,
    /// Take the end of the input as the end of every trace.
    #[arg(long)]
    end_traces: bool,
    /// Fail on a line that does not parse, or an event that is skipped or late.
    #[arg(long)]
    strict: bool,
    /// How many threads read and parse [default: one per core].
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    /// JSON Lines: findings as they are decided, then one verdict per property.
    Json,
}

impl Check {
    pub(super) fn run(mut self) -> Result<Status> {
        let spec = load_spec(&self.spec)?;
        if self.inputs.is_empty() {
            if io::stdin().is_terminal() {
                bail!("there is nothing to read: name a file or folder, pipe a log in, or give `-` to type events");
            }
            self.inputs.push("-".into());
        }
        let sources = hypermon_adapters::discover(&self.inputs, &request(&spec))?;
        let options = Options { end_traces: self.end_traces, replay: true, secret: crate::monitor::fresh_secret()? };
        let mut monitor = Monitor::new(spec, options);
        monitor.warnings().iter().for_each(|warning| tracing::warn!("{warning}"));

        let threads = self.threads.or(std::thread::available_parallelism().ok()).map_or(1, usize::from);
        let bar = progress::bytes(sources.iter().map(|source| source.size()).sum());
        let out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        let printer: Box<dyn Printer> = match self.output {
            Format::Text => Box::new(Terminal::new(out, super::stdout_style(), self.show)),
            Format::Json => Box::new(JsonLines(out)),
        };
        let mut results = Results { printer, bar };
        let audit = replay(&mut monitor, &sources, threads, &mut results);
        results.bar.finish_and_clear();
        let warnings = audit?.conclude(&monitor, self.strict)?;
        let (verdicts, inputs) = (monitor.verdicts(), sources.iter().map(|source| source.name().to_string()).collect());
        let status = Status::of(&verdicts);
        let tallies = verdicts.into_iter().map(|verdict| Tally { verdict, accepted: 0 }).collect();
        results.printer.finish(&Run { inputs, tallies, warnings })?;
        // The process is about to end, and freeing millions of traces one by one would only delay that.
        std::mem::forget(monitor);
        Ok(status)
    }
}

struct Results {
    printer: Box<dyn Printer>,
    bar: ProgressBar,
}

impl Listener for Results {
    fn findings(&mut self, findings: Vec<Finding>) -> Result<()> {
        self.bar.suspend(|| {
            findings.iter().try_for_each(|finding| self.printer.finding(finding, false))?;
            Ok(self.printer.flush()?)
        })
    }

    fn progress(&mut self, bytes: u64) {
        progress::advance(&self.bar, bytes);
    }
}
