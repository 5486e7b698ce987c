//! A finding that stands, and how its state is known in another snapshot.

use hypermon_outcome::ModelState;
use hypermon_specs::{ModelSource, ModelSpec, Value};

/// A finding that has been raised and not cleared.
pub(crate) struct Open {
    pub state: ModelState,
    pub snapshot: u64,
}

impl Open {
    pub fn identity(&self, spec: &ModelSpec) -> (&str, &[(String, Value)]) {
        identity(spec, &self.state)
    }
}

/// What makes a state the same one in another model. A learned state's name is only its number.
pub(super) fn identity<'a>(spec: &ModelSpec, state: &'a ModelState) -> (&'a str, &'a [(String, Value)]) {
    (if matches!(spec.source, ModelSource::Learned(_)) { "" } else { &state.name }, &state.values)
}
