//! Findings and verdicts for people and for other programs.

mod grid;
pub(crate) mod text;
mod witness;
pub(crate) mod words;
