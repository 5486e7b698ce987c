//! `hypermon discover`: proposes the rules that a log nearly obeys.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use hypermon_adapters::{Request, Source};
use hypermon_discover::{Discovery, Progress, Question, discover, write_json, write_page, write_text};
use hypermon_output::words::counted;
use hypermon_report::html::html_path;
use hypermon_specs::{Format, Input};

use super::inspect::format_parser;
use super::{Status, progress, stdout_style};

/// A pipe can be read only once, so it is kept in memory.
const MOST_PIPE_BYTES: u64 = 256 << 20;

#[derive(Args)]
pub(super) struct Discover {
    /// Files or folders; `-` or none for standard input.
    inputs: Vec<PathBuf>,
    /// Also look for fields, timings and sizes that give this field away.
    #[arg(long, value_name = "FIELD")]
    secret: Option<String>,
    /// Read the inputs in this format, instead of the detected one.
    #[arg(long, value_name = "FORMAT", value_parser = format_parser())]
    input: Option<Format>,
    /// What to write to standard output.
    #[arg(long, value_enum, value_name = "FORMAT", default_value_t = Output::Text)]
    output: Output,
    /// How many candidates to show in full; JSON has them all [default: those worth a look, up to 5].
    #[arg(long, value_name = "N")]
    show: Option<usize>,
    /// Print only the spec of the candidate with this number.
    #[arg(long, value_name = "N", conflicts_with_all = ["output", "show"])]
    spec: Option<NonZeroUsize>,
    /// Also write one self-contained page.
    #[arg(long, value_name = "FILE.html", value_parser = html_path)]
    report: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Output {
    /// The best candidates with their exceptions and specs, then the rest in brief.
    Text,
    /// JSON Lines: one for each candidate, best first, then one about the search.
    Json,
}

impl Discover {
    pub(super) fn run(self) -> Result<Status> {
        let sources = self.sources()?;
        let bar = progress::bytes(sources.iter().map(Source::size).sum());
        let question = Question { secret: self.secret, format: self.input };
        let found = discover(&sources, &question, &|step| match step {
            Progress::Read(bytes) => progress::advance(&bar, bytes),
            Progress::Stage(stage) => progress::stage(&bar, stage),
        });
        bar.finish_and_clear();
        let discovery = found?;
        if let Some(path) = &self.report {
            report(&discovery, path).with_context(|| format!("cannot write the report {}", path.display()))?;
        }
        let mut out = BufWriter::new(io::stdout().lock());
        match (self.spec, self.output) {
            (Some(number), _) => {
                let count = counted(discovery.candidates.len() as u64, "candidate");
                let candidate = discovery.candidates.get(number.get() - 1);
                write!(
                    out,
                    "{}",
                    candidate.with_context(|| format!("there is no number {number} among {count}"))?.spec
                )?;
            }
            (None, Output::Text) => write_text(&discovery, self.show, stdout_style(), &mut out)?,
            (None, Output::Json) => write_json(&discovery, &mut out)?,
        }
        out.flush()?;
        Ok(if discovery.has_leads() && self.spec.is_none() { Status::Violated } else { Status::Clean })
    }

    fn sources(&self) -> Result<Vec<Source>> {
        let mut inputs = self.inputs.clone();
        if inputs.is_empty() {
            if io::stdin().is_terminal() {
                bail!("there is nothing to read: name a file or folder, or pipe a log in");
            }
            inputs.push("-".into());
        }
        let request = Request::new(&Input { format: self.input.clone(), ..Input::default() }, &[]);
        hypermon_adapters::discover(&inputs, &request)?.into_iter().map(rereadable).collect()
    }
}

fn rereadable(source: Source) -> Result<Source> {
    if source.size().is_some() {
        return Ok(source);
    }
    let name = source.name();
    let bytes = source.first_bytes(MOST_PIPE_BYTES + 1)?;
    if bytes.len() as u64 > MOST_PIPE_BYTES {
        bail!("{name} is a pipe with more than {} MiB; save it to a file, and name that", MOST_PIPE_BYTES >> 20);
    }
    Ok(Source::from_bytes(name, bytes))
}

fn report(discovery: &Discovery, path: &Path) -> io::Result<()> {
    let mut page = Vec::new();
    write_page(discovery, &mut page)?;
    std::fs::write(path, page)
}
