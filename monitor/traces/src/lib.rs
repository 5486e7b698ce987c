//! The trace engine of hypermon: shaping, automata and the search for deciding tuples. Synchronous, with no I/O.

mod cell;
mod compare;
mod directory;
mod engine;
mod eviction;
mod explanation;
mod join;
mod ltl;
mod matches;
mod monitor;
mod numbering;
mod observer;
mod plan;
mod rows;
mod saved;
mod shaping;
pub mod shard;
mod store;
mod stream;
mod trace_id;
mod warm;

pub use compare::Outlet;
pub use explanation::Explanation;
pub use monitor::{Monitor, Options};
pub use numbering::Numbering;
pub use observer::{Listener, Observer};
pub use plan::explain::Cost;
pub use rows::Row;
pub use saved::Saved;
pub use shaping::{Prepared, Preparer, kept_slots};
pub use store::{SavedStep, SavedTrace};
pub use stream::{Step, Stream};
pub use trace_id::TraceId;

#[cfg(test)]
mod tests;
