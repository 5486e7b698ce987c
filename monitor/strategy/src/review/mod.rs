//! Looking for the mistakes that would make a verdict worthless: in the model, in the formula, or between the two.

mod secrets;
mod vacuity;
mod values;

use std::sync::Arc;

use hypermon_specs::ConcernKind;
use hypermon_specs::Expr;
use hypermon_specs::logic::{ModelFormula, Name, Operator};

use crate::logic::Context;
use crate::model::MOST_FLAWS;
use crate::spelling::listed;
use crate::{Mistake, Model, Options, StateSet};
use secrets::Secrets;
use values::Ranges;

/// A formula that has been checked, and what came of it.
pub struct Question<'a> {
    pub formula: &'a ModelFormula,
    /// Where it was asked.
    pub states: &'a StateSet,
    /// The verdict that is to be believed.
    pub holds: bool,
}

/// The reasons to doubt a verdict, causes before their effects. This takes a few passes over the model, and no search.
pub fn review(model: &Arc<Model>, question: &Question<'_>, options: &Options) -> Vec<Mistake> {
    review_with(model, question, options, None)
}

/// Says in which states of an excerpt a subformula holds, which the excerpt alone cannot tell.
pub(crate) type Oracle<'a> = &'a dyn Fn(&ModelFormula) -> Option<StateSet>;

/// With an oracle, `model` is an excerpt that has a state for each case that the formula can tell apart.
pub(crate) fn review_with(
    model: &Arc<Model>,
    question: &Question<'_>,
    options: &Options,
    oracle: Option<Oracle<'_>>,
) -> Vec<Mistake> {
    let mut review = Review {
        oracle,
        context: Context::new(Arc::clone(model), *options),
        model,
        ranges: Ranges::default(),
        secrets: Secrets::default(),
        found: Vec::new(),
    };
    let formula = question.formula;
    review.found = model.flaws.mistakes(|variable, value| review.forbids(formula, variable, value));
    if question.states.len() == model.state_count() && model.initial.len() == 1 {
        // Where every state is asked about, none has to be reached.
        review.found.retain(|mistake| model.is_explored() || mistake.kind != ConcernKind::Unreachable);
    }
    review.names(formula);
    review.empty_variables();
    // A misspelt value makes its premise false too, which is no second mistake.
    if review.found.is_empty() {
        let states = if question.holds { question.states.clone() } else { model.all_states() };
        review.vacuity(formula, question.holds, &states);
        review.secrets_never_true();
    }
    if review.found.is_empty() && question.holds {
        review.only_the_start(question);
    }
    review.found
}

/// What a verdict on knowledge takes for granted, if the formula asks about an agent that forgets.
pub fn forgetting(model: &Model, formula: &ModelFormula) -> Option<String> {
    let knower = |part: &ModelFormula| match &part.operator {
        Operator::Knowledge(knowledge) => Some(knowledge.agent.text.clone()),
        Operator::Uncertainty(uncertainty) => Some(uncertainty.agent.text.clone()),
        _ => None,
    };
    let asked: Vec<String> = formula.parts().into_iter().filter_map(knower).collect();
    let agents = model.agents.iter().filter(|agent| agent.sees.is_some() && !agent.remembers);
    let names: Vec<&str> =
        agents.map(|agent| agent.name.as_str()).filter(|name| asked.iter().any(|one| one == name)).collect();
    let remedy = match (names.first()?, model.is_observed()) {
        (_, true) => "`remembers` at the end of an `agent` line gives it its history",
        // Of the formats with observations, only STV lets runs stall, and only it has variables that do not persist.
        (_, false) if !model.may_stall => "keep what an agent should remember in its variables",
        (_, false) => "keep what an agent should remember in its `PERSISTENT` variables",
    };
    let know = if names.len() == 1 { "knows" } else { "know" };
    Some(format!("agents forget: {} {know} only what the current state shows; {remedy}", listed(names)))
}

struct Review<'a> {
    context: Context,
    model: &'a Model,
    oracle: Option<Oracle<'a>>,
    ranges: Ranges,
    secrets: Secrets,
    found: Vec<Mistake>,
}

impl Review<'_> {
    fn report(&mut self, kind: ConcernKind, message: String) {
        let mistake = Mistake::new(kind, message);
        if self.found.iter().filter(|known| known.kind == kind).count() < MOST_FLAWS && !self.found.contains(&mistake) {
            self.found.push(mistake);
        }
    }

    /// Those of `states` in which the formula holds, unless finding them would take a search or reach a limit.
    fn holding(&self, formula: &ModelFormula, states: &StateSet) -> Option<StateSet> {
        let is_linear = |part: &&ModelFormula| match &part.operator {
            Operator::Ability(ability) => ability.coalition.agents.is_empty(),
            Operator::Knowledge(_) | Operator::Uncertainty(_) | Operator::Modality(_) | Operator::Wallet(_) => true,
            _ => is_connective(part),
        };
        // With clocks, a state alone does not settle a formula.
        if !formula.parts().iter().all(|part| is_linear(part) && !self.context.is_timed(part)) {
            return None;
        }
        if let Some(oracle) = self.oracle {
            return Some(oracle(formula)?.and(states));
        }
        Some(self.context.evaluate(formula, states).ok()?.holds.and(states))
    }
}

fn is_connective(formula: &ModelFormula) -> bool {
    use Operator::{And, Atom, Iff, Not, Or};
    matches!(formula.operator, Atom(_) | Not(_) | And(_) | Or(_) | Iff(_))
}

/// Whether it reads only the state's own values.
fn is_plain(formula: &ModelFormula) -> bool {
    formula.parts().into_iter().all(is_connective)
}

/// Each subexpression of the formula's atoms.
fn expressions(formula: &ModelFormula) -> Vec<&Expr<Name>> {
    let mut found = Vec::new();
    for part in formula.parts() {
        let Operator::Atom(atom) = &part.operator else { continue };
        let mut agenda = vec![atom];
        while let Some(expression) = agenda.pop() {
            found.push(expression);
            agenda.extend(expression.operands());
        }
    }
    found
}

fn spelled(expression: &Expr<Name>) -> String {
    expression.spell(&|name| name.text.clone())
}
