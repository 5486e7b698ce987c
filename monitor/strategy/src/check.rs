//! Checking a formula on a model.

use std::sync::Arc;

use hypermon_specs::logic::ModelFormula;

use crate::logic::{Answer, Context};
use crate::{Error, Evidence, Model, Options, StateId, StateSet};

/// Where a formula holds, and what it takes to say why.
pub struct Checked {
    context: Context,
    answer: Answer,
    satisfying: StateSet,
    violating: StateSet,
    warnings: Vec<String>,
}

/// Decides `formula` in each of `states`. Asking about fewer states can save much searching.
///
/// Every name in the formula is resolved even if `states` is empty, so checking an empty model validates a formula.
///
/// # Panics
/// If `states` is a set of another model's states.
pub fn check(
    model: &Arc<Model>,
    formula: &ModelFormula,
    states: &StateSet,
    options: &Options,
) -> Result<Checked, Error> {
    assert_eq!(states.universe(), model.state_count(), "the states belong to another model");
    let context = Context::new(Arc::clone(model), *options);
    let answer = context.evaluate(formula, states)?;
    let satisfying = states.and(&answer.holds);
    let violating = states.minus(&answer.holds);
    Ok(Checked { warnings: context.take_warnings(), context, answer, satisfying, violating })
}

impl Checked {
    pub fn model(&self) -> &Arc<Model> {
        &self.context.model
    }

    /// The checked states in which the formula holds.
    pub fn satisfying(&self) -> &StateSet {
        &self.satisfying
    }

    /// The checked states in which it fails.
    pub fn violating(&self) -> &StateSet {
        &self.violating
    }

    /// Signs that the formula does not say what was meant.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Why the formula holds or fails in a state. This has the same limits as the check; a reason that reaches one says so.
    ///
    /// # Panics
    /// If the state was not checked.
    pub fn evidence(&self, state: StateId) -> Evidence {
        assert!(self.satisfying.contains(state) || self.violating.contains(state), "state {state} was not checked");
        self.context.meter.restart();
        self.answer.evidence(&self.context, state)
    }
}
