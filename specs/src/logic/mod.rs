//! Formulas about models: what agents can force and what they can know.

mod syntax;

pub use syntax::*;
