//! The strategic checker of hypermon: what can agents force, and what can they know?
//!
//! It has three layers. *Models* come from [`read_model`] or a [`ModelBuilder`]. *Logics* give each operator of a
//! formula its meaning on a model, through [`check`]. *Solvers* decide the games that the logics pose.
//! Afterwards, [`review`] looks for the mistakes that would make a verdict worthless.

mod amount;
mod check;
mod diagram;
mod engine;
mod evidence;
mod limits;
mod logic;
mod mistake;
mod model;
mod options;
mod probability;
mod review;
mod rows;
mod solver;
mod source;
mod spelling;
mod state_set;
mod symbolic;
mod verdict;
mod wording;

pub use amount::Amount;
pub use check::{Checked, check};
pub use engine::{Engine, Progress, Request, verify};
pub use evidence::{
    Confusion, Drawing, DrawnEdge, DrawnState, Evidence, Mark, Path, PathEnd, Reason, Row, StateView, Step, Strategy,
    draw,
};
pub use limits::{Error, GaveUp, Limit, Limits};
pub use mistake::Mistake;
pub use model::{AgentId, Edge, LabelId, Model, ModelBuilder, ModelFile, ModelFormat, Move, read_model};
pub use options::{Options, Strategies};
pub use review::{Question, forgetting, review};
pub use solver::parity::{ParityGame, ParitySolution, ParitySolver};
pub use state_set::{StateId, StateSet};
pub use verdict::{Decision, Size, Verdict};

use rows::Rows;

/// Numbers distinct values in order of arrival.
type Interner<T> = indexmap::IndexSet<T, hashbrown::DefaultHashBuilder>;
type IndexMap<K, V> = indexmap::IndexMap<K, V, hashbrown::DefaultHashBuilder>;
