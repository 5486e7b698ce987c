//! What runs on a model's own thread: checks each snapshot, and raises and clears findings.

mod learned;
mod ledger;
mod open;
mod scene;

use std::sync::Arc;
use std::time::{Duration, Instant};

use hypermon_outcome::{Finding, Origin};
use hypermon_specs::{ModelSource, ModelSpec};
use hypermon_strategy::Model;

use super::snapshot::{Content, Growth, Snapshot};
pub(super) use learned::Learned;
use ledger::Ledger;
pub(super) use ledger::Ruling;
pub(super) use open::Open;
use scene::Scene;

pub(super) struct Checker {
    spec: Arc<ModelSpec>,
    /// The field that `track` names.
    fields: Arc<[String]>,
    learned: Option<Learned>,
    /// Whether the learned model has started afresh since the last check.
    is_afresh: bool,
    given: Option<Arc<Model>>,
    ledgers: Vec<Ledger>,
}

/// What came of one snapshot.
pub(super) struct Report {
    pub snapshot: u64,
    pub states: u64,
    pub transitions: u64,
    /// One for each property.
    pub rulings: Vec<Ruling>,
    pub findings: Vec<Finding>,
    pub took: Duration,
}

pub(super) fn origin(spec: &ModelSpec) -> Origin {
    match spec.source {
        ModelSource::Learned(_) => Origin::Learned,
        ModelSource::Given { tracking: None, .. } => Origin::Given,
        ModelSource::Given { .. } => Origin::Tracked,
    }
}

impl Checker {
    /// It goes on from `rulings`, one for each property.
    pub fn new(spec: Arc<ModelSpec>, fields: Arc<[String]>, rulings: &[Ruling]) -> Self {
        Self {
            spec,
            fields,
            learned: None,
            is_afresh: false,
            given: None,
            ledgers: rulings.iter().cloned().map(Ledger::new).collect(),
        }
    }

    pub fn grow(&mut self, growth: Growth) -> &Learned {
        let ModelSource::Learned(learning) = &self.spec.source else { unreachable!("only a learned model grows") };
        self.is_afresh |= growth.afresh;
        self.learned.take_if(|_| growth.afresh);
        let learned = self.learned.get_or_insert_with(|| Learned::new(learning));
        learned.grow(growth);
        learned
    }

    pub fn check(&mut self, Snapshot { number, last, content }: Snapshot) -> Report {
        let started = Instant::now();
        let (model, whereabouts, renumbered) = match content {
            Content::Learned(growth) => (self.grow(growth).model(), None, std::mem::take(&mut self.is_afresh)),
            Content::Given(model, whereabouts) => {
                let is_new = self.given.replace(model.clone()).is_none_or(|old| !Arc::ptr_eq(&old, &model));
                (model, Some(whereabouts), is_new)
            }
        };
        let scene =
            Scene::new(&self.spec, &self.fields, (number, last), model, self.learned.as_ref(), whereabouts.as_ref());
        let mut findings = Vec::new();
        for (ledger, property) in self.ledgers.iter_mut().zip(&self.spec.properties) {
            ledger.judge(property, &scene, renumbered, &mut findings);
        }
        Report {
            snapshot: number,
            states: scene.model.state_count() as u64,
            transitions: scene.model.edge_count() as u64 + scene.learned.map_or(0, |learned| learned.unsent_edges),
            rulings: self.ledgers.iter().map(|ledger| ledger.ruling.clone()).collect(),
            findings,
            took: started.elapsed(),
        }
    }
}
