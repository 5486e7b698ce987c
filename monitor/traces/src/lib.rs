//! The trace engine of hypermon: shaping, automata and the search for deciding tuples.

mod outcome;

pub use outcome::*;
