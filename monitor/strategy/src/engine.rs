//! From a model file to verdicts, by the engine that suits it.

use std::rc::Rc;
use std::sync::Arc;

use hypermon_specs::Diagnostic;
use hypermon_specs::logic::ModelFormula;

use crate::diagram::Watcher;
use crate::model::encoded::Excerpt;
use crate::model::{EncodedFile, encode_model, format_of};
use crate::source::Source;
use crate::verdict::{Decision, Size, Verdict};
use crate::{Error, GaveUp, Limit, Limits, Mistake, Model, ModelFormat, Options, Question};
use crate::{check, forgetting, read_model, review, symbolic};

/// The turns that the engines take on an STV model: the states that may be listed, then the work for diagrams.
/// Each turn is short next to the time that the model would take if only that engine suited it.
const TURNS: [(u32, Option<u64>); 2] = [(300_000, Some(15_000_000)), (5_000_000, None)];
/// Up to here, listing a model that is encoded already takes a fraction of a second.
const FEW_EDGES: u128 = 20_000;

/// How states are held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// Explicit for a small model. For a large one, symbolic, and explicit if that finds no verdict.
    #[default]
    Auto,
    /// Lists every state, and knows every logic.
    Explicit,
    /// Holds sets of states as decision diagrams.
    Symbolic,
}

/// How far a long job has come.
#[derive(Clone, Copy, Debug)]
pub enum Progress {
    States(u64),
    /// The nodes of decision diagrams made so far.
    Nodes(u64),
}

/// A model file, and what to ask of it.
#[derive(Clone)]
pub struct Request<'a> {
    pub path: &'a str,
    pub bytes: &'a [u8],
    pub format: Option<ModelFormat>,
    /// Without one, the file's own formulas are asked.
    pub formula: Option<&'a ModelFormula>,
    /// Of those, only the one at this position, from 1.
    pub only: Option<usize>,
    /// Whether to find all states in which a formula holds.
    pub every_state: bool,
    pub engine: Engine,
    pub options: Options,
    pub progress: Rc<dyn Fn(Progress)>,
}

/// A verdict for each formula that is asked. There may be none to ask.
pub fn verify(request: &Request<'_>) -> Result<Vec<Verdict>, Diagnostic> {
    let source = Source::new(request.path, request.bytes);
    let format = format_of(&source, request.format)?;
    let verdicts = match (request.engine, format) {
        (Engine::Symbolic, _) | (_, ModelFormat::Ispl) => {
            request.encode(&source, format).and_then(|file| request.encoded(file))
        }
        (Engine::Auto, ModelFormat::Stv) if request.suits_diagrams() => request.by_turns(&source),
        _ => request.listed(format, &request.options.limits),
    };
    match verdicts {
        Ok(verdicts) => Ok(verdicts),
        Err(Error::Invalid(diagnostic)) => Err(diagnostic),
        Err(Error::GaveUp(gave_up)) => Ok(vec![Verdict::unknown(request.formula, gave_up)]),
    }
}

impl Request<'_> {
    fn suits_diagrams(&self) -> bool {
        !self.every_state && self.formula.is_none_or(|formula| symbolic::admit(formula).is_ok())
    }

    /// An STV file does not show which engine suits it, so they try in turns, with growing allowances.
    fn by_turns(&self, source: &Source<'_>) -> Result<Vec<Verdict>, Error> {
        let limits = &self.options.limits;
        for (states, work) in TURNS {
            match self.listed(ModelFormat::Stv, &Limits { states: limits.states.min(states), ..*limits }) {
                Err(Error::GaveUp(GaveUp { limit: Limit::States, .. })) if limits.states > states => {}
                Err(Error::GaveUp(GaveUp { limit: Limit::Memory, .. })) if work.is_none() => {}
                decided => return decided,
            }
            let mut turn = self.clone();
            turn.options.limits.work = work.into_iter().chain(limits.work).min();
            match turn.encode(source, ModelFormat::Stv) {
                Ok(file) => match turn.encoded(file) {
                    Ok(verdicts) if verdicts.iter().any(|verdict| verdict.decision.is_err()) => {}
                    Err(Error::GaveUp(_)) => {}
                    decided => return decided,
                },
                Err(Error::GaveUp(_)) => {}
                // Either the diagrams cannot hold this model, or it has a mistake that listing finds again.
                Err(Error::Invalid(_)) => break,
            }
        }
        self.listed(ModelFormat::Stv, limits)
    }

    fn listed(&self, format: ModelFormat, limits: &Limits) -> Result<Vec<Verdict>, Error> {
        let found = |states: usize| (self.progress)(Progress::States(states as u64));
        let file = read_model(self.path, self.bytes, Some(format), limits, &found)?;
        let formulas = self.asked(Vec::from_iter(file.formula.map(Ok)))?;
        let verdicts = formulas.iter().map(|formula| self.explicitly(&file.model, formula));
        Ok(self.annotated(verdicts.collect::<Result<_, _>>()?, &file.formula_mistakes, &file.warnings))
    }

    fn encode(&self, source: &Source<'_>, format: ModelFormat) -> Result<EncodedFile, Error> {
        if let (Some(formula), Engine::Symbolic) = (self.formula, self.engine) {
            symbolic::admit(formula)?;
        }
        let progress = Rc::clone(&self.progress);
        let watcher: Watcher = Rc::new(move |nodes| progress(Progress::Nodes(nodes)));
        encode_model(source, format, self.formula.is_none(), &self.options.limits, &watcher)
    }

    fn encoded(&self, file: EncodedFile) -> Result<Vec<Verdict>, Error> {
        let (EncodedFile { model, formulas, formula_mistakes, warnings }, limits) = (file, &self.options.limits);
        let formulas = self.asked(formulas)?;
        let size = Size { states: model.state_count(), transitions: model.edge_count()? };
        // The usual limit is on what can be listed. Only a lower one says that the model should be small.
        if limits.states < Limits::default().states && size.states > limits.states.into() {
            return Err(GaveUp::states(limits.states).into());
        }
        let is_listed = match self.engine {
            Engine::Auto => size.states.max(size.transitions) <= FEW_EDGES || !self.suits_diagrams(),
            engine => engine == Engine::Explicit,
        };
        let mut verdicts = Vec::new();
        if is_listed {
            let listing = Arc::new(Excerpt::whole(&model, limits)?.finish(&[]));
            for formula in &formulas {
                verdicts.push(self.explicitly(&listing, formula)?);
            }
        } else {
            for formula in &formulas {
                verdicts.push(symbolic::decide(&model, size, formula, self.every_state, &self.options)?);
            }
        }
        Ok(self.annotated(verdicts, &formula_mistakes, &warnings))
    }

    fn asked(&self, own: Vec<Result<ModelFormula, Diagnostic>>) -> Result<Vec<ModelFormula>, Diagnostic> {
        if let Some(formula) = self.formula {
            return Ok(vec![formula.clone()]);
        }
        let has_several = own.len() > 1;
        let chosen = own.into_iter().zip(1..).filter(|&(_, number)| self.only.is_none_or(|only| only == number));
        let advise = |error: Diagnostic| match has_several && error.help.is_none() {
            true => error.with_help("`--only N` checks the file's other formulas, one at a time"),
            false => error,
        };
        chosen.map(|(formula, _)| formula.map_err(advise)).collect()
    }

    /// Adds what reading the file found.
    fn annotated(&self, mut verdicts: Vec<Verdict>, formula_mistakes: &[Mistake], warnings: &[String]) -> Vec<Verdict> {
        for verdict in &mut verdicts {
            verdict.warnings.splice(..0, warnings.iter().cloned());
            if let (Ok(decision), None) = (&mut verdict.decision, self.formula) {
                decision.concerns.splice(..0, formula_mistakes.iter().cloned());
            }
        }
        verdicts
    }

    fn explicitly(&self, model: &Arc<Model>, formula: &ModelFormula) -> Result<Verdict, Diagnostic> {
        let initial = model.initial_states();
        let asked = if self.every_state { model.all_states() } else { initial.clone() };
        let mut warnings = Vec::new();
        let decision = match check(model, formula, &asked, &self.options) {
            Ok(checked) => {
                warnings.extend_from_slice(checked.warnings());
                let start = checked.violating().and(&initial).iter().chain(initial.iter()).next();
                let start =
                    start.ok_or_else(|| Diagnostic::new("the model has no initial state", formula.span.clone()))?;
                let evidence = checked.evidence(start);
                let question = Question { formula, states: &asked, holds: evidence.holds };
                Ok(Decision {
                    evidence,
                    concerns: review(model, &question, &self.options),
                    remarks: Vec::from_iter(forgetting(model, formula)),
                    satisfying: self.every_state.then(|| checked.satisfying().clone()),
                })
            }
            Err(Error::Invalid(diagnostic)) => return Err(diagnostic),
            Err(Error::GaveUp(gave_up)) => Err(gave_up),
        };
        let size = Some(Size { states: model.state_count() as u128, transitions: model.edge_count() as u128 });
        let (formula, model) = (Some(formula.clone()), Some(Arc::clone(model)));
        Ok(Verdict { formula, model, size, is_symbolic: false, decision, warnings })
    }
}
