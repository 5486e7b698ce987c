//! An expression's value in each state.

use hypermon_specs::logic::Name;
use hypermon_specs::{Diagnostic, Expr, Value};

use crate::model::{VariableId, unknown};
use crate::{Interner, Model, StateId};

/// The most combinations of its variables' values for which an expression's result is remembered.
const MAX_MEMO: usize = 1 << 20;

pub(crate) struct Evaluator<'a> {
    model: &'a Model,
    pub variables: Interner<VariableId>,
    expression: Expr<VariableId>,
    /// By combination: the result's index plus 1, or 0 if not yet known.
    memo: Vec<u32>,
    pub results: Interner<Value>,
}

impl<'a> Evaluator<'a> {
    pub fn new(model: &'a Model, expression: &Expr<Name>) -> Result<Self, Diagnostic> {
        let find = |name: &Name| model.variables.iter().position(|variable| variable.name == name.text);
        let known = model.variables.iter().map(|variable| variable.name.as_str());
        let resolve = |name| find(name).ok_or_else(|| unknown("variable", name, known.clone()));
        let variables: Interner<_> = expression.leaves().into_iter().map(resolve).collect::<Result<_, _>>()?;
        let combinations =
            variables.iter().fold(1usize, |count, &id| count.saturating_mul(model.variables[id].values.len()));
        let memo = vec![0; if combinations <= MAX_MEMO { combinations } else { 0 }];
        let expression = expression.map(|name| find(name).unwrap_or_default());
        Ok(Self { model, variables, expression, memo, results: Interner::default() })
    }

    /// The index in `results` of the value in a state.
    #[inline]
    pub fn code(&mut self, state: StateId) -> u32 {
        let Model { variables, states, .. } = self.model;
        let combine = |key: usize, &id: &VariableId| key * variables[id].values.len() + states.code(id, state) as usize;
        let key = (!self.memo.is_empty()).then(|| self.variables.iter().fold(0, combine));
        if let Some(known @ 1..) = key.map(|key| self.memo[key]) {
            return known - 1;
        }
        let value = self.expression.evaluate(&|&id| variables[id].values[states.code(id, state) as usize].clone());
        let code = self.results.insert_full(value).0 as u32;
        if let Some(key) = key {
            self.memo[key] = code + 1;
        }
        code
    }

    #[inline]
    pub fn value(&mut self, state: StateId) -> &Value {
        let code = self.code(state);
        &self.results[code as usize]
    }
}
