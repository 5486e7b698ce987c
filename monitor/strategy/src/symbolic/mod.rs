//! The symbolic engine: the logics' meanings on sets of states that are never listed.
//!
//! It shares with the explicit engine the checking of names, the search for uniform strategies and the review, each of
//! which gets an excerpt of the model.

mod ability;
mod atoms;
mod concerns;
mod contest;
mod evaluation;
mod fixpoint;
mod inquiry;
mod mu;
mod reasons;
mod runs;
mod search;
mod team;
mod uncertainty;

use std::sync::Arc;

use hypermon_specs::Diagnostic;
use hypermon_specs::logic::{ModelFormula, Operator};

use crate::diagram::Point;
use crate::evidence::{gather, step_along};
use crate::model::encoded::{Encoded, Excerpt};
use crate::verdict::{Decision, Size, Verdict};
use crate::{Error, Evidence, GaveUp, Model, Options, Question, StateId, StateSet, check, forgetting, review};
use evaluation::{Answer, Evaluation};

/// The most edges of a model that is listed so that a drawing has all of it.
const MAX_DRAWN: u128 = 2_000;
/// The most edges of one that is listed so that a fixpoint's game can be played out.
const MAX_PLAYED: u128 = 200_000;

/// Refuses a formula with an operator that this engine does not know.
pub(crate) fn admit(formula: &ModelFormula) -> Result<(), Diagnostic> {
    use Operator::{Ability, And, Atom, Fixpoint, Iff, Knowledge, Modality, Not, Or, Recursion, Uncertainty};
    for part in formula.parts() {
        let logic = match &part.operator {
            Atom(_) | Not(_) | And(_) | Or(_) | Iff(_) | Ability(_) | Knowledge(_) | Uncertainty(_) => continue,
            Fixpoint(_) | Recursion(_) | Modality(_) => continue,
            // The variant's name is the logic's, so a new one needs no line here.
            other => format!("{other:?}").chars().take_while(char::is_ascii_alphabetic).collect::<String>(),
        };
        let message = format!("the symbolic engine does not decide `{}` formulas", logic.to_lowercase());
        return Err(Diagnostic::new(message, part.span.clone()).with_help("use `--engine explicit`"));
    }
    Ok(())
}

/// Decides a formula in the initial states of a model of this size.
pub(crate) fn decide(
    model: &Encoded,
    size: Size,
    formula: &ModelFormula,
    every_state: bool,
    options: &Options,
) -> Result<Verdict, Diagnostic> {
    admit(formula)?;
    model.space.meter.restart();
    let (mut warnings, mut shown) = (Vec::new(), None);
    let job = Job { model, size, formula, every_state, options };
    let decision = match job.run(&mut warnings) {
        Ok((decision, excerpt)) => {
            shown = Some(excerpt);
            Ok(decision)
        }
        Err(Error::GaveUp(gave_up)) => Err(gave_up),
        Err(Error::Invalid(diagnostic)) => return Err(diagnostic),
    };
    Ok(Verdict {
        formula: Some(formula.clone()),
        model: shown,
        size: Some(size),
        is_symbolic: true,
        decision,
        warnings,
    })
}

struct Job<'a> {
    model: &'a Encoded,
    size: Size,
    formula: &'a ModelFormula,
    every_state: bool,
    options: &'a Options,
}

impl<'a> Job<'a> {
    /// The decision, and a model with the states that it mentions.
    fn run(&self, warnings: &mut Vec<String>) -> Result<(Decision, Arc<Model>), Error> {
        let Self { model, formula, options, .. } = *self;
        let outline = concerns::outline(model, options)?;
        let names = Arc::new(outline.finish(&[]));
        warnings.extend_from_slice(check(&names, formula, &names.all_states(), options)?.warnings());

        let asked = if self.every_state { &model.states } else { &model.initial };
        let evaluation = Evaluation { model, options, warnings: Default::default() };
        let answer = evaluation.evaluate(formula, asked)?;
        warnings.extend(evaluation.warnings.take());
        let violating = model.initial.minus(&answer.holds)?;
        let (holds, start) =
            (violating.is_empty(), model.space.first(&violating).or(model.space.first(&model.initial)));
        let start = start.ok_or_else(|| Diagnostic::new("the model has no initial state", formula.span.clone()))?;

        model.space.meter.restart();
        let mut remarks = Vec::from_iter(forgetting(&names, formula));
        let concerns = match &model.listed {
            Some((listed, _)) => {
                let states = if self.every_state { listed.all_states() } else { listed.initial_states() };
                review(listed, &Question { formula, states: &states, holds }, options)
            }
            None => concerns::find(outline, model, &answer, (asked, holds), options, &mut remarks)?,
        };
        model.space.meter.restart();
        let (evidence, shown, satisfying) = self.explain(&answer, start)?;
        Ok((Decision { evidence, concerns, remarks, satisfying }, shown))
    }

    fn explain(&self, answer: &Answer<'_>, start: Point) -> Result<(Evidence, Arc<Model>, Option<StateSet>), GaveUp> {
        let Self { model, formula, options, .. } = *self;
        let is_play = |part: &&ModelFormula| matches!(part.operator, Operator::Fixpoint(_));
        let extent = self.size.states.max(self.size.transitions);
        let is_played = extent <= MAX_PLAYED && formula.parts().iter().any(is_play);
        let mut excerpt = Excerpt::new(model, &options.limits);
        match &model.listed {
            Some((_, points)) => excerpt.points.extend(points.iter().cloned()),
            None if is_played || extent <= MAX_DRAWN => excerpt = Excerpt::whole(model, &options.limits)?,
            None => {}
        }
        let (state, holds) = (excerpt.state(&start), model.space.contains(&answer.holds, &start));
        if self.every_state {
            excerpt.add_states(&answer.holds)?;
        }
        let (mut reasons, dead_ends) = reasons::gather(model, &mut excerpt, answer, start, options);
        let shown =
            model.listed.as_ref().map_or_else(|| Arc::new(excerpt.finish(&[])), |(listed, _)| Arc::clone(listed));
        for step in reasons.iter_mut().flat_map(|reason| &mut reason.path).flat_map(|path| &mut path.steps) {
            *step = step_along(&shown, step.edge);
        }
        let played = is_played.then(|| check(&shown, formula, &StateSet::of(shown.state_count(), [state]), options));
        let evidence = match played {
            Some(Ok(checked)) if checked.satisfying().contains(state) == holds => checked.evidence(state),
            _ => gather(&shown, state, holds, reasons, dead_ends),
        };
        let is_satisfying = |state: StateId| model.space.contains(&answer.holds, &excerpt.points[state as usize]);
        Ok((evidence, shown, self.every_state.then(|| StateSet::matching(excerpt.points.len(), is_satisfying))))
    }
}
