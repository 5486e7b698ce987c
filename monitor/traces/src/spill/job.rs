//! One property, or one model, and how its traces must be dealt and loaded.

use std::ops::Range;
use std::sync::Arc;

use hypermon_specs::{Quantifier, Scope, Spec};

use super::depot::{Dealing, Depot};
use super::piles::Piles;
use crate::division::Division;
use crate::kept_slots;
use crate::options::Options;
use crate::spread::Spread;

/// Which traces must be in memory together.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Together {
    /// Any so many that are in one pile.
    TuplesOfAPile(usize),
    /// Any so many.
    Tuples(usize),
    /// All of a pile.
    WholePiles,
}

pub(super) struct Job {
    /// It has one scope.
    pub spec: Arc<Spec>,
    pub name: String,
    pub piles: Range<usize>,
    /// For each of a step's values, whether it reads that.
    pub columns: Vec<bool>,
    pub together: Together,
}

impl Job {
    /// Those of all that reads traces. Has the depots deal as these need.
    pub fn all(spec: &Arc<Spec>, options: &Options, depots: &mut [Depot], piles: &mut Piles) -> Vec<Self> {
        let mut jobs = Vec::new();
        for division in Division::all(spec, options, 1) {
            let Some(place) = division.scope else { continue };
            let kept = kept_slots(&spec.scopes[place]);
            let column = |slot: &usize| kept.binary_search(slot).expect("a scope keeps what each property reads");
            let mut add = |spec: Arc<Spec>, name: &str, dealing, together| {
                let read = kept_slots(&spec.scopes[0]);
                let columns = kept.iter().map(|slot| read.contains(slot)).collect();
                let piles = depots[place].piles_for(dealing, piles);
                jobs.push(Self { spec, name: name.into(), piles, columns, together });
            };
            let scope = &division.spec.scopes[0];
            let models = division.spec.models.iter().map(|model| &model.name);
            for name in models.chain(scope.independences.iter().map(|property| &property.name)) {
                add(division.spec.clone(), name, Dealing::InOrder, Together::WholePiles);
            }
            for property in &scope.properties {
                let variables = property.variables.len();
                let by_key = || Dealing::ByKey(division.spread.key().iter().map(|part| part.map(column)).collect());
                let (dealing, together) =
                    match (&division.spread, matches!(property.quantifier, Quantifier::Counting { .. })) {
                        // A step's number depends on the intervals of all traces.
                        _ if scope.clock.step_every.is_some() => (Dealing::InOrder, Together::WholePiles),
                        (Spread::Freely, false) => (Dealing::InTurn, Together::TuplesOfAPile(1)),
                        (Spread::Freely, true) => (Dealing::InTurn, Together::WholePiles),
                        (Spread::ByKey(_), false) => (by_key(), Together::TuplesOfAPile(variables)),
                        (Spread::ByKey(_), true) => (by_key(), Together::WholePiles),
                        (Spread::Whole(_), false) => (Dealing::InTurn, Together::Tuples(variables)),
                        (Spread::Whole(_), true) => (Dealing::InOrder, Together::WholePiles),
                    };
                let alone = Scope { properties: vec![property.clone()], ..scope.clone() };
                let spec = Spec { scopes: vec![alone], ..(*division.spec).clone() };
                add(Arc::new(spec), &property.name, dealing, together);
            }
        }
        jobs
    }
}
