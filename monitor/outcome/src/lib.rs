//! What hypermon reports, as plain data: verdicts, findings and evidence.

mod finding;
mod model;
pub mod words;

pub use finding::*;
pub use model::*;
