//! What only some logics read of a model: capacities, clocks and probabilities.

use hashbrown::{HashMap, HashSet};
use hypermon_specs::Comparison;

use super::{ActionId, Edge};
use crate::probability::Probability;

#[derive(Default)]
pub(crate) struct Annotations {
    pub capacities: Option<Capacities>,
    pub timing: Option<Timing>,
    /// Empty, or every edge has one above 0 and each state's sum to 1.
    pub chances: HashMap<Edge, Probability>,
}

/// In a state with edges, every capacity leaves its agent an action, and every joint action leads somewhere.
pub(crate) struct Capacities {
    pub names: Vec<String>,
    /// By agent, those that it may have.
    pub of_agent: Vec<Vec<usize>>,
    /// By capacity, the actions that it allows.
    pub actions: Vec<HashSet<ActionId>>,
}

pub(crate) struct Timing {
    pub clocks: Vec<String>,
    /// By state: upper bounds that hold for as long as a run is there.
    pub invariants: Vec<Vec<ClockTest>>,
    /// An edge that is not listed is always open and resets nothing.
    pub passages: HashMap<Edge, Passage>,
}

/// When an edge may be taken, and which clocks it sets to 0.
#[derive(Clone, Default)]
pub(crate) struct Passage {
    pub guard: Vec<ClockTest>,
    pub resets: Vec<usize>,
}

/// `x <= 5`
#[derive(Clone, Copy)]
pub(crate) struct ClockTest {
    pub clock: usize,
    pub comparison: Comparison,
    pub constant: u32,
}

impl ClockTest {
    pub const MAX_CONSTANT: u32 = 1_000_000_000;
    pub const FORM: &str = "a clock is compared with a whole number from 0 to 10^9, as in `x <= 5`";
}

impl Annotations {
    pub(super) fn bytes(&self) -> usize {
        let timing =
            self.timing.as_ref().map_or(0, |timing| 64 * timing.invariants.len() + 128 * timing.passages.len());
        timing + 32 * self.chances.len()
    }
}
