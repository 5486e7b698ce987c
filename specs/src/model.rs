//! A spec's models, and the properties on them.

use std::path::PathBuf;

use crate::logic::{ModelFormula, Name};
use crate::{SlotId, Span};

#[derive(Clone, Debug)]
pub struct ModelSpec {
    /// Unique among the spec's models.
    pub name: String,
    pub span: Span,
    /// The scope whose traces it reads, if it reads any.
    pub scope: Option<usize>,
    pub source: ModelSource,
    pub settings: ModelSettings,
    pub properties: Vec<ModelProperty>,
}

#[derive(Clone, Debug)]
pub enum ModelSource {
    Learned(Learning),
    Given { path: PathBuf, tracking: Option<Tracking> },
}

/// How events become states and steps.
#[derive(Clone, Debug, Default)]
pub struct Learning {
    /// The state variables, by the names that formulas use.
    pub state: Vec<(String, SlotId)>,
    /// Each agent, with the places in `state` that it sees.
    pub agents: Vec<(String, Vec<usize>)>,
    /// The places in `agents` of those that know all that they have seen along a trace.
    pub remembering: Vec<usize>,
    /// The actor, if the line names one, and the action.
    pub moves: Vec<(Option<SlotId>, SlotId)>,
    /// One for each resource.
    pub costs: Vec<SlotId>,
}

/// How traces are followed through a given model.
#[derive(Clone, Debug)]
pub struct Tracking {
    pub event: SlotId,
    pub unlogged: Unlogged,
    /// The name of the property that every trace is a run of the model.
    pub conformance: String,
}

/// The events that may happen without a record.
#[derive(Clone, Debug)]
pub enum Unlogged {
    Any,
    Only(Vec<Name>),
}

/// When snapshots are taken and how they are checked. `None` leaves a matter to the monitor.
#[derive(Clone, Copy, Debug, Default)]
pub struct ModelSettings {
    /// The fewest events between two snapshots.
    pub pace: Option<u64>,
    pub max_work: Option<u64>,
    pub max_bytes: Option<u64>,
    pub max_states: Option<u64>,
    pub owned: bool,
    pub subjective: bool,
}

#[derive(Clone, Debug)]
pub struct ModelProperty {
    /// Unique in the spec.
    pub name: String,
    /// The comment above it.
    pub description: Option<String>,
    pub span: Span,
    pub formula: ModelFormula,
}

impl ModelSpec {
    pub fn tracking(&self) -> Option<&Tracking> {
        if let ModelSource::Given { tracking, .. } = &self.source { tracking.as_ref() } else { None }
    }

    /// What it reads of each event.
    pub fn slots(&self) -> Vec<SlotId> {
        match &self.source {
            ModelSource::Learned(Learning { state, moves, costs, .. }) => {
                let moves = moves.iter().flat_map(|&(actor, action)| actor.into_iter().chain([action]));
                state.iter().map(|&(_, slot)| slot).chain(moves).chain(costs.iter().copied()).collect()
            }
            ModelSource::Given { tracking, .. } => tracking.iter().map(|tracking| tracking.event).collect(),
        }
    }
}
