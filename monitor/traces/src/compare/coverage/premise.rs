//! Counts the traces that have met a `forall` property's premise.

use hypermon_specs::{Formula, Property, Scope};
use hypermon_stored::TraceId;

use super::phrase::phrase;
use crate::engine::Engine;
use crate::ltl::Automaton;
use crate::options::Options;
use crate::plan::premise::Premise;
use crate::plan::{Method, Plan, Purpose};
use crate::store::{Change, Layout, Store, TraceSet};

/// Most traces that ever meet a premise do so at their first step, and a search of first steps costs little.
/// So later steps are searched only once some trace is left without.
pub(crate) struct PremiseSearch {
    /// `None` if any trace will do.
    pub phrase: Option<String>,
    at_start: Option<Engine>,
    at_any_step: Option<Engine>,
    searches_any_step: bool,
    /// The retained traces that it has read.
    read: u64,
    met: TraceSet,
    pub met_ids: Vec<TraceId>,
    pub met_and_evicted: u64,
}

fn purpose(scope: &Scope, property: &Property, options: &Options) -> Purpose {
    let traces_can_end = options.lets_traces_end(scope);
    Purpose { variables: property.variables.len(), body_holds: true, traces_can_end, undivided: false }
}

/// The search for the tuples that meet a property's premise at any step.
pub(crate) fn premise_plan(
    scope: &Scope,
    property: &Property,
    options: &Options,
    layout: &mut Layout,
) -> (Plan, Vec<Automaton>) {
    Plan::new(&Premise::of(scope, property).body(), purpose(scope, property, options), layout)
}

impl PremiseSearch {
    /// There is none if it could tell nothing, or would have to compare all pairs.
    pub fn new(scope: &Scope, property: &Property, options: &Options, layout: &mut Layout) -> Option<Self> {
        let premise = Premise::of(scope, property);
        let variables = property.variables.len();
        if variables == 1 && premise.is_trivial() {
            return None;
        }
        let mut engine = |body: &Formula| {
            let (plan, automata) = Plan::new(body, purpose(scope, property, options), layout);
            let is_cheap = plan.components().all(|component| !matches!(component.method, Method::Fallback(_)));
            is_cheap.then(|| Engine::new(&property.name, (plan, automata), &options.crew))
        };
        let at_start = premise.body_at_start().and_then(|body| engine(&body));
        let at_any_step = if premise.formula().reads_later_steps() { Some(engine(&premise.body())?) } else { None };
        (at_start.is_some() || at_any_step.is_some()).then(|| Self {
            phrase: (!premise.is_trivial()).then(|| phrase(premise.formula(), scope, property)),
            searches_any_step: at_start.is_none(),
            at_start,
            at_any_step,
            read: 0,
            met: TraceSet::default(),
            met_ids: Vec::new(),
            met_and_evicted: 0,
        })
    }

    /// Another that has read nothing, for [`PremiseSearch::forget`].
    pub fn blank(&self) -> Self {
        Self {
            phrase: None,
            at_start: self.at_start.as_ref().map(Engine::blank),
            at_any_step: self.at_any_step.as_ref().map(Engine::blank),
            searches_any_step: self.searches_any_step,
            read: 0,
            met: TraceSet::default(),
            met_ids: Vec::new(),
            met_and_evicted: 0,
        }
    }

    pub fn count(&self) -> u64 {
        self.met_and_evicted + self.met_ids.len() as u64
    }

    /// Says whether it can go on, which it cannot once an automaton has outgrown its budget, or a join its index.
    pub fn read(&mut self, store: &Store, changes: &[Change]) -> bool {
        let beginnings: Vec<Change> = changes.iter().copied().filter(|change| change.from == 0).collect();
        self.read += beginnings.len() as u64;
        let changes = if self.searches_any_step { changes } else { &beginnings };
        self.engine().is_none_or(|engine| engine.advance(store, changes).is_ok() && !engine.has_fallback())
    }

    fn engine(&mut self) -> Option<&mut Engine> {
        if self.searches_any_step { self.at_any_step.as_mut() } else { self.at_start.as_mut() }
    }

    /// Counts what has been found, and with `sweeps` all that can be.
    pub fn collect(&mut self, store: &Store, sweeps: bool) {
        let Some(engine) = self.engine() else { return };
        if sweeps {
            engine.sweep_joins(store);
        }
        for decision in std::mem::take(&mut engine.decisions) {
            for trace in decision.traces {
                if self.met.insert(trace) {
                    self.met_ids.push(store.trace(trace).id);
                }
            }
        }
    }

    /// Turns to later steps if they could add to the count. It must then read the retained traces again.
    pub fn widen(&mut self) -> bool {
        if self.searches_any_step || self.at_any_step.is_none() || self.met_ids.len() as u64 >= self.read {
            return false;
        }
        self.searches_any_step = true;
        self.at_start = None;
        self.read = 0;
        true
    }

    pub fn free_tables(&mut self) {
        self.at_start.iter_mut().chain(&mut self.at_any_step).for_each(Engine::reset);
        self.read = 0;
    }

    /// After an eviction, which has given the retained traces other places. `successor` has read them there.
    pub fn forget(&mut self, mut successor: Self, store: &Store) {
        for &id in &self.met_ids {
            match store.find(id) {
                Some(index) if successor.met.insert(index) => successor.met_ids.push(id),
                Some(_) => {}
                None => self.met_and_evicted += 1,
            }
        }
        *self = Self { phrase: self.phrase.take(), met_and_evicted: self.met_and_evicted, ..successor };
    }

    pub fn bytes(&self) -> usize {
        self.at_start.iter().chain(&self.at_any_step).map(Engine::bytes).sum::<usize>() + size_of_val(&self.met_ids[..])
    }
}
