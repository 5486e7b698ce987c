//! The trace engine of hypermon: shaping, automata and the search for deciding tuples. Synchronous, with no I/O.

mod compare;
mod directory;
mod engine;
mod eviction;
mod explanation;
mod join;
mod ltl;
mod model_outcome;
mod monitor;
mod outcome;
mod plan;
mod saved;
mod shaping;
pub mod shard;
mod store;
mod stream;
pub mod warm;

pub use directory::Directory;
pub use explanation::Explanation;
pub use model_outcome::*;
pub use monitor::{Monitor, Options};
pub use outcome::*;
pub use plan::explain::Cost;
pub use saved::Saved;
pub use shaping::{Prepared, Preparer, kept_slots};
pub use store::{Print, SavedStep, SavedTrace};
pub use stream::{Observer, Step, Stream};

#[cfg(test)]
mod tests;
