//! One comparison between the values that the sides bring to an accepting group.

use super::atoms::{Mask, Test};
use crate::ltl::AtomId;

/// A side, and an index into its sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub side: usize,
    pub index: usize,
}

#[derive(Debug)]
pub(crate) struct Check {
    pub test: Test<Place>,
    pub holds: bool,
    pub sides: Mask,
    /// What it came from, for `explain`.
    pub atoms: Vec<AtomId>,
}
