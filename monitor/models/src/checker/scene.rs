//! A snapshot as the checker sees it: the model, where the system is, and how to show a state as a finding.

use std::collections::BTreeMap;
use std::sync::Arc;

use hypermon_outcome::{Finding, Kind, ModelState, ModelWitness};
use hypermon_specs::ModelSpec;
use hypermon_strategy::{Checked, Model, StateId, draw};

use super::{Learned, Open, origin};
use crate::digest::digest;
use crate::snapshot::{Sighting, Visit, Whereabouts, witness};

const DRAWN_STATES: usize = 24;

pub(super) struct Scene<'a> {
    pub spec: &'a ModelSpec,
    fields: &'a Arc<[String]>,
    pub number: u64,
    pub last: bool,
    pub model: Arc<Model>,
    pub learned: Option<&'a Learned>,
    /// The states in which properties must hold, in order.
    pub present: Vec<StateId>,
    /// Those that traces have been in since the snapshot before, and have left.
    pub passed: Vec<StateId>,
    visits: BTreeMap<StateId, &'a Visit>,
}

impl<'a> Scene<'a> {
    pub fn new(
        spec: &'a ModelSpec,
        fields: &'a Arc<[String]>,
        (number, last): (u64, bool),
        model: Arc<Model>,
        learned: Option<&'a Learned>,
        whereabouts: Option<&'a Whereabouts>,
    ) -> Self {
        let mut visits = BTreeMap::new();
        let mut enter = |sightings: &'a [Sighting]| {
            let mut new = Vec::new();
            for Sighting { states, visit } in sightings {
                for &state in &**states {
                    visits.entry(state).or_insert_with(|| {
                        new.push(state);
                        visit
                    });
                }
            }
            new.sort_unstable();
            new
        };
        let (present, passed) = match whereabouts {
            None => (model.all_states().iter().collect(), Vec::new()),
            Some(Whereabouts { present, passed }) if present.is_empty() => {
                let initial = model.initial_states();
                (
                    initial.iter().collect(),
                    enter(passed).into_iter().filter(|&state| !initial.contains(state)).collect(),
                )
            }
            Some(Whereabouts { present, passed }) => (enter(present), enter(passed)),
        };
        Self { spec, fields, number, last, model, learned, present, passed, visits }
    }

    pub fn state(&self, state: StateId) -> ModelState {
        let values = self.model.values(state).map(|(name, value)| (name.to_owned(), value.clone())).collect();
        ModelState { name: self.model.state_name(state), values }
    }

    /// All of a finding but its evidence.
    pub fn notice(&self, property: &str, open: &Open) -> Finding {
        let (name, state) = (self.spec.name.as_str().into(), Some(open.state.clone()));
        let digest = digest(serde_json::json!(open.identity(self.spec)).to_string().as_bytes(), 6);
        let witness =
            ModelWitness { name, origin: origin(self.spec), snapshot: self.number, state, ..ModelWitness::default() };
        Finding {
            id: format!("{property}-{digest}-{}", open.snapshot),
            property: property.into(),
            kind: Kind::Model,
            model: Some(Box::new(witness)),
            ..Finding::default()
        }
    }

    pub fn finding(&self, property: &str, open: &Open, state: StateId, checked: &Checked) -> Finding {
        let (mut finding, mut evidence) = (self.notice(property, open), checked.evidence(state));
        let shown = finding.model.get_or_insert_default();
        shown.cited = self.learned.map(|learned| learned.cite(&self.model, &mut evidence)).unwrap_or_default();
        shown.explanation = evidence.to_string();
        shown.drawing = Some(draw(&self.model, Some(&evidence), DRAWN_STATES));
        shown.evidence = Some(evidence);
        if let Some(&visit) = self.visits.get(&state) {
            (finding.step, finding.fields, finding.witness) =
                (visit.step, self.fields.clone(), vec![witness(&[visit])]);
        }
        finding
    }
}
