//! The review of a model that is too large to list.
//!
//! The review asks only whether some state has a value, or a combination of truths. An excerpt with one state for
//! each value and each combination answers as the whole model would.

use std::sync::Arc;

use hypermon_specs::logic::{ModelFormula, Operator};

use super::atoms;
use super::evaluation::Answer;
use crate::diagram::Set;
use crate::model::ABSENT;
use crate::model::encoded::{Encoded, Excerpt, Reading};
use crate::review::review_with;
use crate::{GaveUp, Mistake, Options, Question, StateId, StateSet};

/// The most combinations of truths that get a state.
const MAX_CASES: usize = 1_000;

/// An excerpt without states, that has the model's names and events.
pub(super) fn outline<'a>(model: &'a Encoded, options: &Options) -> Result<Excerpt<'a>, GaveUp> {
    let mut excerpt = Excerpt::new(model, &options.limits);
    for part in &model.steps.parts {
        if let Some(point) = model.space.first(&part.relation.and(&model.states)?) {
            excerpt.label(part, &point);
        }
        model.space.tick()?;
    }
    Ok(excerpt)
}

/// The reasons to doubt a verdict. What could not be looked for is added to `remarks`.
pub(super) fn find(
    mut excerpt: Excerpt<'_>,
    model: &Encoded,
    answer: &Answer<'_>,
    (asked, holds): (&Set, bool),
    options: &Options,
    remarks: &mut Vec<String>,
) -> Result<Vec<Mistake>, GaveUp> {
    let (space, formula, answers) = (&model.space, answer.formula, answer.parts());
    let anywhere = [model.initial.clone(), model.states.minus(&model.initial)?];
    let mut cases = anywhere.to_vec();
    for part in formula.parts() {
        let Operator::Atom(expression) = &part.operator else { continue };
        for variable in atoms::variables(model, expression) {
            for (_, states) in model.codes(variable)?.iter() {
                cases.push(states.and(&model.states)?);
            }
        }
    }
    let is_complete = split(model, answer, &anywhere, &mut cases)?;
    if !is_complete {
        remarks.push("the formula has too many cases to be checked for premises that never hold".to_owned());
    }
    remarks.extend(unset_secret(model, formula)?);
    for point in cases.iter().filter_map(|case| space.first(case)) {
        excerpt.state(&point);
    }
    let sample = |set: &Set| {
        StateSet::matching(excerpt.points.len(), |state: StateId| space.contains(set, &excerpt.points[state as usize]))
    };
    let oracle = |part: &ModelFormula| {
        answers
            .iter()
            .find(|answer| is_complete && std::ptr::eq(answer.formula, part))
            .map(|answer| sample(&answer.holds))
    };
    let question = Question { formula, states: &sample(asked), holds };
    Ok(review_with(&Arc::new(excerpt.finish(&[])), &question, options, Some(&oracle)))
}

/// Adds the cases in which a subformula may be read, split by its truth. False if there are too many.
///
/// A connective reads an operand where some of the others have left the matter open. Any other operator reads it anywhere.
fn split(model: &Encoded, answer: &Answer<'_>, places: &[Set], cases: &mut Vec<Set>) -> Result<bool, GaveUp> {
    let is_junction = matches!(answer.formula.operator, Operator::And(_) | Operator::Or(_));
    let mut own = places.to_vec();
    for part in [answer].into_iter().chain(answer.operands.iter().filter(|_| !is_plain(answer))) {
        let mut halves = Vec::new();
        for place in &own {
            halves.extend(
                [place.and(&part.holds)?, place.minus(&part.holds)?].into_iter().filter(|half| !half.is_empty()),
            );
        }
        own = halves;
        model.space.tick()?;
        if own.len() > MAX_CASES {
            return Ok(false);
        }
    }
    cases.extend(own.iter().cloned());
    let anywhere = [model.initial.clone(), model.states.minus(&model.initial)?];
    let places = match answer.formula.operator {
        _ if is_junction => &own[..],
        Operator::Not(_) => places,
        _ => &anywhere[..],
    };
    for operand in &answer.operands {
        if !split(model, operand, places, cases)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether it joins atoms, none of which is a premise, so that the review does not look at them one by one.
fn is_plain(answer: &Answer<'_>) -> bool {
    let is_atom = |operand: &Answer<'_>| matches!(operand.formula.operator, Operator::Atom(_));
    matches!(answer.formula.operator, Operator::And(_) | Operator::Or(_)) && answer.operands.iter().all(is_atom)
}

/// `H` counts a missing value as one more possibility. Whether a verdict rests on that takes the whole model to tell.
fn unset_secret(model: &Encoded, formula: &ModelFormula) -> Result<Option<String>, GaveUp> {
    for part in formula.parts().into_iter().filter(|part| matches!(part.operator, Operator::Uncertainty(_))) {
        let [ModelFormula { operator: Operator::Atom(secret), .. }] = part.operands() else { continue };
        for variable in atoms::variables(model, secret) {
            if let Reading::Field(field, ABSENT) = model.readings[variable]
                && model.space.is(field, ABSENT)?.meets(&model.states)?
            {
                let name = &model.variables[variable].name;
                return Ok(Some(format!("`{name}` has no value in some states, which `H` counts as a possibility")));
            }
        }
    }
    Ok(None)
}
