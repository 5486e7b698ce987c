//! What reading a model file gives, whatever its format.

use std::sync::Arc;

use hypermon_specs::Diagnostic;
use hypermon_specs::logic::ModelFormula;

use super::Model;
use super::encoded::Encoded;
use super::flaws::Flaws;
use crate::Mistake;

/// What a model file holds.
pub struct ModelFile {
    pub model: Arc<Model>,
    /// The file's own question, in a format that has one.
    pub formula: Option<ModelFormula>,
    /// These matter only if that question is the one asked.
    pub formula_mistakes: Vec<Mistake>,
    pub warnings: Vec<String>,
}

/// What a model file holds, as decision diagrams.
pub(crate) struct EncodedFile {
    pub model: Encoded,
    /// The file's own questions, or for each why it cannot be asked.
    pub formulas: Vec<Result<ModelFormula, Diagnostic>>,
    pub formula_mistakes: Vec<Mistake>,
    pub warnings: Vec<String>,
}

impl ModelFile {
    pub(super) fn listing(mut model: Model, path: &str) -> Self {
        model.flaws = Flaws::of_listed(&model, path);
        Self { model: model.into(), formula: None, formula_mistakes: Vec::new(), warnings: Vec::new() }
    }
}
