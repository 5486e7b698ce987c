//! What came of asking one formula of one model file.

use std::sync::Arc;

use hypermon_specs::logic::ModelFormula;

use crate::evidence::draw;
use crate::{Drawing, Evidence, GaveUp, Mistake, Model, StateSet};

/// A limit can be reached before either the formula or the model has been read.
pub struct Verdict {
    pub formula: Option<ModelFormula>,
    /// From the symbolic engine, this may have only the states that the decision mentions.
    pub model: Option<Arc<Model>>,
    pub size: Option<Size>,
    pub is_symbolic: bool,
    pub decision: Result<Decision, GaveUp>,
    pub warnings: Vec<String>,
}

/// The size of a whole model. `u128::MAX` stands for that many or more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub states: u128,
    pub transitions: u128,
}

pub struct Decision {
    /// For an initial state: one in which the formula fails, if there is one.
    pub evidence: Evidence,
    /// The reasons to doubt the verdict.
    pub concerns: Vec<Mistake>,
    /// What the verdict takes for granted.
    pub remarks: Vec<String>,
    /// If they were asked for.
    pub satisfying: Option<StateSet>,
}

impl Verdict {
    pub(crate) fn unknown(formula: Option<&ModelFormula>, gave_up: GaveUp) -> Self {
        let (formula, decision) = (formula.cloned(), Err(gave_up));
        Self { formula, model: None, size: None, is_symbolic: false, decision, warnings: Vec::new() }
    }

    pub fn evidence(&self) -> Option<&Evidence> {
        self.decision.as_ref().ok().map(|decision| &decision.evidence)
    }

    /// Whether the formula holds in every initial state, if that is known.
    pub fn holds(&self) -> Option<bool> {
        self.evidence().map(|evidence| evidence.holds)
    }

    /// At most `most` states, with the evidence marked.
    pub fn drawing(&self, most: usize) -> Option<Drawing> {
        let mut drawing = draw(self.model.as_ref()?, self.evidence(), most);
        drawing.omitted_states =
            usize::try_from(self.size?.states - drawing.states.len() as u128).unwrap_or(usize::MAX);
        Some(drawing)
    }
}
