//! The choices that a caller makes for a check.

use crate::{Limits, ParitySolver};

/// What a coalition's strategy controls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strategies {
    /// A member picks any of its enabled actions and thereby refuses the others, even if that stalls the run.
    #[default]
    Any,
    /// A member picks among the actions that it owns and cannot refuse the rest. A strategy that stalls is not valid.
    Owned,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub strategies: Strategies,
    /// Whether a strategy must also win from the states that a member confuses with the current one.
    pub subjective: bool,
    pub parity_solver: ParitySolver,
    pub limits: Limits,
}
