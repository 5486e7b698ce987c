//! Strategy Logic with memoryless strategies, and Natural Strategy Logic, whose strategies are lists of rules.
//!
//! A quantifier evaluates its body once for each strategy, which a `bind` inside it finds in the [`Assignment`].

mod assignment;
mod binding;
mod quantifier;

pub(super) use assignment::Assignment;
pub(super) use binding::bind;
pub(super) use quantifier::quantify;
