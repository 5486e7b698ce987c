//! `hypermon verify`: checks one formula on one model.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use hypermon_report::verification::{Decision, Verification};
use hypermon_report::{dot, html, verification_page};
use hypermon_specs::logic::ModelFormula;
use hypermon_strategy::{
    Error, Limits, ModelFile, ModelFormat, Options, Question, Strategies, check, draw, forgetting, read_model, review,
};

use super::limits::{SolverFlags, advice};
use super::{Status, progress};

/// The most states that `--dot` draws; Graphviz makes little sense of more.
const DRAWN_STATES: usize = 200;

#[derive(Args)]
pub(super) struct Verify {
    /// An STV model, a concurrent game structure or an `.aut` file; `-` for standard input.
    model: PathBuf,
    /// What must hold in the initial state [default: an STV file's own FORMULA].
    formula: Option<String>,
    /// The model's format [default: told by its extension or first keyword].
    #[arg(long, value_enum)]
    format: Option<Format>,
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
            .zip(verification.model.as_ref())
            .map(|(path, model)| (path, dot::source(&draw(model, verification.evidence(), DRAWN_STATES))));
        match (&drawing, self.output) {
            (Some((path, source)), _) if *path == "-" => out.write_all(source.as_bytes())?,
            (_, Output::Text) => verification.write_text(&mut out, self.full, super::stdout_style())?,
            (_, Output::Json) => verification.write_json(&mut out)?,
        }
        out.flush()?;
        if let Some((path, source)) = drawing.filter(|(path, _)| *path != "-") {
            fs::write(path, source).with_context(|| format!("cannot write {}", path.display()))?;
        }
        match &verification.decision {
            Ok(decision) if !decision.evidence.holds => Ok(Status::Violated),
            Ok(decision) if self.deny_concerns && !decision.concerns.is_empty() => {
                bail!("the verdict has a concern, and `--deny-concerns` is set")
            }
            Ok(_) => Ok(Status::Clean),
            Err(gave_up) => bail!(advice(gave_up)),
        }
    }

    fn verify(&self) -> Result<Verification> {
        let given = self.formula.as_deref().map(|text| ModelFormula::parse("formula", text)).transpose()?;
        let options = self.options();
        let file = match self.read(&options.limits)? {
            Ok(file) => file,
            Err(Error::Invalid(diagnostic)) => return Err(diagnostic.into()),
            Err(Error::GaveUp(gave_up)) => {
                return Ok(Verification { formula: given, model: None, decision: Err(gave_up) });
            }
        };
        let ModelFile { model, formula: own, formula_mistakes, warnings } = file;
        let mut concerns = if given.is_none() { formula_mistakes } else { Vec::new() };
        warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        let Some(formula) = given.or(own) else {
            bail!("there is nothing to check: give a formula after the model, as in `hypermon verify MODEL 'AG safe'`");
        };
        let initial = model.initial_states();
        let asked = if self.states { model.all_states() } else { initial.clone() };
        let decision = match check(&model, &formula, &asked, &options) {
            Ok(checked) => {
                checked.warnings().iter().for_each(|warning| tracing::warn!("{warning}"));
                let start = initial.iter().next().context("the model has no initial state")?;
                let evidence = checked.evidence(start);
                let question = Question { formula: &formula, states: &asked, holds: evidence.holds };
                concerns.extend(review(&model, &question, &options));
                Ok(Decision {
                    evidence,
                    concerns,
                    remark: forgetting(&model, &formula),
                    satisfying: self.states.then(|| checked.satisfying().clone()),
                })
            }
            Err(Error::Invalid(diagnostic)) => return Err(diagnostic.into()),
            Err(Error::GaveUp(gave_up)) => Err(gave_up),
        };
        Ok(Verification { formula: Some(formula), model: Some(model), decision })
    }

    fn options(&self) -> Options {
        let strategies = match self.strategies {
            Control::Any => Strategies::Any,
            Control::Owned => Strategies::Owned,
        };
        let limits = Limits { states: self.max_states, ..self.flags.limits() };
        Options { strategies, subjective: self.subjective, parity_solver: self.flags.solver(), limits }
    }

    fn read(&self, limits: &Limits) -> Result<Result<ModelFile, Error>> {
        let format = self.format.map(|format| match format {
            Format::Stv => ModelFormat::Stv,
            Format::Cgs => ModelFormat::Cgs,
            Format::Aut => ModelFormat::Aut,
        });
        let bytes = read_bytes(&self.model, limits)?;
        let bar = progress::bar(None, "{spinner} {human_pos} states found in {elapsed}");
        let found = |states: usize| progress::advance(&bar, states as u64 - bar.position());
        let file = read_model(&self.model.to_string_lossy(), &bytes, format, limits, &found);
        bar.finish_and_clear();
        Ok(file)
    }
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
