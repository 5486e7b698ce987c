//! Formulas about models: what agents can force and what they can know.

pub(crate) mod head;
mod resolve;
mod syntax;

pub(crate) use resolve::resolve;
pub use syntax::*;

use crate::patterns::Patterns;
use crate::{Diagnostic, Span};

impl ModelFormula {
    /// Parses a formula that stands alone. Errors cite `path` as its file.
    pub fn parse(path: &str, text: &str) -> Result<Self, Diagnostic> {
        resolve(&crate::syntax::parse_model_formula(&Span::whole(path, text))?, &mut Patterns::default())
    }
}
