//! What hypermon reports, as plain data: verdicts, findings and evidence.

mod concern;
mod coverage;
pub mod evidence;
mod explanation;
mod finding;
mod model;
mod privacy;
mod problem;
pub mod statistics;
mod verdict;
pub mod words;

pub use concern::{Concern, DoubtedRecord};
pub use coverage::{ConditionCoverage, Coverage, ValueCoverage};
pub use explanation::Explanation;
pub use finding::*;
pub use model::*;
pub use privacy::*;
pub use problem::*;
pub use verdict::*;
