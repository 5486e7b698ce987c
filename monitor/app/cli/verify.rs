//! `hypermon verify`: checks a formula, or a file's own formulas, on one model.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use hypermon_report::verification::Verification;
use hypermon_report::{dot, html, verification_page};
use hypermon_specs::logic::ModelFormula;
use hypermon_strategy::{Engine, Limits, ModelFormat, Options, Progress, Request, Strategies, verify};

use super::limits::{SolverFlags, advice};
use super::{Status, progress};

/// The most states that `--dot` draws; Graphviz makes little sense of more.
const DRAWN_STATES: usize = 200;

#[derive(Args)]
pub(super) struct Verify {
    /// An STV or ISPL model, a concurrent game structure or an `.aut` file; `-` for standard input.
    model: PathBuf,
    /// What must hold in the initial states [default: the formulas of an STV or ISPL file].
    formula: Option<String>,
    /// The model's format [default: told by its extension or first keyword].
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Check only this one of the file's own formulas, counted from 1.
    #[arg(long, value_name = "N", conflicts_with = "formula")]
    only: Option<usize>,
    /// How to hold the model's states.
    #[arg(long, value_enum, default_value_t = Holding::Auto)]
    engine: Holding,
    #[arg(long, value_enum, default_value_t = Output::Text)]
    output: Output,
    /// List the states in which the formula holds.
    #[arg(long)]
    states: bool,
    /// Exit with status 2 if the formula holds, but there is a reason to doubt that.
    #[arg(long)]
    deny_concerns: bool,
    /// Print long strategies and runs in full.
    #[arg(long)]
    full: bool,
    /// Draw the model for Graphviz, with the evidence marked. Without FILE, print only the drawing.
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-", value_parser = dot_path)]
    dot: Option<PathBuf>,
    /// Also write one self-contained page, with the model drawn and the evidence marked.
    #[arg(long, value_name = "FILE.html", value_parser = html::html_path)]
    report: Option<PathBuf>,
    /// What a coalition's strategy controls.
    #[arg(long, value_enum, default_value_t = Control::Any)]
    strategies: Control,
    /// Make strategies win from every state that a member cannot tell from the current one.
    #[arg(long)]
    subjective: bool,
    /// Give up on a model with more states than this.
    #[arg(long, value_name = "N", default_value_t = Limits::default().states)]
    max_states: u32,
    #[command(flatten)]
    flags: SolverFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Stv,
    Cgs,
    Aut,
    Ispl,
}

#[derive(Clone, Copy, ValueEnum)]
enum Holding {
    /// Explicit for a small model, and symbolic for a large one.
    Auto,
    /// List every state.
    Explicit,
    /// Hold sets of states as decision diagrams.
    Symbolic,
}

#[derive(Clone, Copy, ValueEnum)]
enum Output {
    Text,
    /// JSON Lines: the evidence, then the verdict.
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
enum Control {
    /// A member may refuse any event that it takes part in, even if the run then stalls.
    Any,
    /// A member decides only the events that it owns, and may not stall the run.
    Owned,
}

impl Verify {
    pub(super) fn run(self) -> Result<Status> {
        let verification = self.verify()?;
        if let Some(path) = &self.report {
            verification_page::write(path, &self.model, &verification)?;
        }
        let mut out = BufWriter::new(io::stdout().lock());
        let drawing = self
            .dot
            .as_deref()
            .and_then(|path| Some((path, dot::source(&verification.shown().drawing(DRAWN_STATES)?))));
        match (&drawing, self.output) {
            (Some((path, source)), _) if *path == "-" => out.write_all(source.as_bytes())?,
            (_, Output::Text) => verification.write_text(&mut out, self.full, super::stdout_style())?,
            (_, Output::Json) => verification.write_json(&mut out)?,
        }
        out.flush()?;
        if let Some((path, source)) = drawing.filter(|(path, _)| *path != "-") {
            fs::write(path, source).with_context(|| format!("cannot write {}", path.display()))?;
        }
        match &verification.shown().decision {
            Ok(decision) if !decision.evidence.holds => Ok(Status::Violated),
            Ok(_) if self.deny_concerns && !verification.concerns().is_empty() => {
                bail!("the verdict has a concern, and `--deny-concerns` is set")
            }
            Ok(_) => Ok(Status::Clean),
            Err(gave_up) => bail!(advice(gave_up)),
        }
    }

    fn verify(&self) -> Result<Verification> {
        let given = self.formula.as_deref().map(|text| ModelFormula::parse("formula", text)).transpose()?;
        let options = self.options();
        let bytes = read_bytes(&self.model, &options.limits)?;
        let bar = progress::bar(None, "{spinner} {human_pos} {msg} in {elapsed}");
        let shown = bar.clone();
        let verdicts = verify(&Request {
            path: &self.model.to_string_lossy(),
            bytes: &bytes,
            format: self.format(),
            formula: given.as_ref(),
            only: self.only,
            every_state: self.states,
            engine: self.engine(),
            options,
            progress: Rc::new(move |progress| show(&shown, progress)),
        });
        bar.finish_and_clear();
        let Some(verification) = Verification::of(verdicts?) else {
            if let Some(number) = self.only {
                bail!("{} has no formula {number}", self.model.display());
            }
            bail!("there is nothing to check: give a formula after the model, as in `hypermon verify MODEL 'AG safe'`");
        };
        verification.warnings().iter().for_each(|warning| tracing::warn!("{warning}"));
        Ok(verification)
    }

    fn options(&self) -> Options {
        let strategies = match self.strategies {
            Control::Any => Strategies::Any,
            Control::Owned => Strategies::Owned,
        };
        let limits = Limits { states: self.max_states, ..self.flags.limits() };
        Options { strategies, subjective: self.subjective, parity_solver: self.flags.solver(), limits }
    }

    fn format(&self) -> Option<ModelFormat> {
        self.format.map(|format| match format {
            Format::Stv => ModelFormat::Stv,
            Format::Cgs => ModelFormat::Cgs,
            Format::Aut => ModelFormat::Aut,
            Format::Ispl => ModelFormat::Ispl,
        })
    }

    fn engine(&self) -> Engine {
        match self.engine {
            Holding::Auto => Engine::Auto,
            Holding::Explicit => Engine::Explicit,
            Holding::Symbolic => Engine::Symbolic,
        }
    }
}

fn show(bar: &indicatif::ProgressBar, progress: Progress) {
    let (count, what) = match progress {
        Progress::States(count) => (count, "states found"),
        Progress::Nodes(count) => (count, "diagram nodes made"),
    };
    // Either count starts again when another engine takes over.
    if count < bar.position() || bar.position() == 0 {
        bar.set_message(what);
        bar.set_position(0);
    }
    progress::advance(bar, count - bar.position());
}

/// A whole file, or standard input for `-`.
pub(super) fn read_bytes(path: &Path, limits: &Limits) -> Result<Vec<u8>> {
    let (mut bytes, most) = (Vec::new(), limits.memory as u64);
    let read = if path == "-" {
        io::stdin().take(most).read_to_end(&mut bytes)
    } else {
        File::open(path).and_then(|file| {
            bytes.reserve_exact(file.metadata()?.len().min(most) as usize + 1);
            file.take(most).read_to_end(&mut bytes)
        })
    };
    if read.with_context(|| format!("cannot read {}", path.display()))? == limits.memory {
        bail!("{} does not fit in memory; `--max-memory` raises the limit", path.display());
    }
    Ok(bytes)
}

/// The file is optional, so a formula after `--dot` must not pass for one.
fn dot_path(text: &str) -> Result<PathBuf, &'static str> {
    let is_drawing = text == "-" || [".dot", ".gv"].iter().any(|end| text.to_lowercase().ends_with(end));
    if is_drawing { Ok(text.into()) } else { Err("a drawing's name ends in .dot or .gv; put the formula before --dot") }
}
