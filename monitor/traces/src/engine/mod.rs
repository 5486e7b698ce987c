//! Finds the tuples that meet a plan's goal, as traces grow and end.
//!
//! Each change to a trace takes three stages. `admission` runs what the goal asks of that trace alone. Each component's
//! search, a join or else the fallback, then looks for traces that match it. Last, one match from every component of
//! a clause makes a [`Decision`].

mod admission;
mod classes;
mod clocks;
pub(crate) mod counting;
mod fallback;
mod gates;
mod judge;
mod parts;
pub(crate) mod shortlist;

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use crate::crew::Crew;
use crate::join::Join;
use crate::join::route::Route;
use crate::ltl::{Automaton, TooLarge};
use crate::matches::{Match, Matches, Tuple};
use crate::plan::atoms::{Mask, members};
use crate::plan::{Component, Method, Plan};
use crate::store::{Change, Store, TraceIndex};
use admission::Admission;
use fallback::Fallback;
use shortlist::Shortlister;

/// A deciding tuple.
pub(crate) struct Decision {
    /// Per variable.
    pub traces: Tuple,
    /// Per variable, the step at which its share was decided.
    pub steps: SmallVec<[u32; 4]>,
}

/// Checks one `forall` or `exists` property.
pub(crate) struct Engine {
    name: String,
    crew: Crew,
    pub plan: Arc<Plan>,
    automata: Vec<Automaton>,
    admission: Admission,
    /// One per component, clause by clause.
    searches: Vec<Vec<Search>>,
    /// What has been found and not yet taken. Each involves a trace that is new to some component.
    pub decisions: Vec<Decision>,
}

/// The search for the tuples that meet one component.
struct Search {
    /// Per trace, the sides that it stands for.
    admitted: Vec<Mask>,
    matches: Matches,
    searcher: Searcher,
}

/// The running state of a component's [`Method`].
enum Searcher {
    Lone,
    Join(Box<Join>),
    Fallback(Box<Fallback>),
}

impl Engine {
    pub fn new(name: &str, (plan, automata): (Plan, Vec<Automaton>), crew: &Crew) -> Self {
        Self::sharing(name, Arc::new(plan), automata, crew)
    }

    /// Another for the same plan, which has read nothing. Its largest tables have room for as much as these hold, since
    /// growing them would hold up events.
    pub fn blank(&self) -> Self {
        let mut blank = Self::sharing(&self.name, self.plan.clone(), self.automata.clone(), &self.crew);
        for (new, old) in blank.searches.iter_mut().flatten().zip(self.searches.iter().flatten()) {
            if let (Searcher::Join(new), Searcher::Join(old)) = (&mut new.searcher, &old.searcher) {
                new.make_room_like(old);
            }
        }
        blank
    }

    /// [`Engine::reset`], which does not wait for the memory to be freed.
    pub fn reset_at_once(&mut self) {
        let bytes = self.bytes();
        self.crew.discard(std::mem::take(&mut self.searches), bytes);
        self.reset();
    }

    fn sharing(name: &str, plan: Arc<Plan>, automata: Vec<Automaton>, crew: &Crew) -> Self {
        let admission = Admission::new(&plan);
        let mut engine = Self {
            name: name.into(),
            crew: crew.clone(),
            plan,
            automata,
            admission,
            searches: Vec::new(),
            decisions: Vec::new(),
        };
        engine.reset();
        engine
    }

    /// Forgets every trace.
    pub fn reset(&mut self) {
        let search = |component: &Component| {
            let searcher = match component.method {
                Method::Lone => Searcher::Lone,
                Method::Join(_) => Searcher::Join(Box::new(Join::new(self.crew.clone()))),
                Method::Fallback(_) => {
                    Searcher::Fallback(Box::new(Fallback::new(&self.name, &self.plan, component, &self.automata)))
                }
            };
            Search { admitted: Vec::new(), matches: Matches::default(), searcher }
        };
        self.searches = self.plan.clauses.iter().map(|clause| clause.iter().map(search).collect()).collect();
        self.admission = Admission::new(&self.plan);
    }

    pub fn shortlister(&self) -> Shortlister<'_> {
        Shortlister::new(&self.plan, &self.automata)
    }

    /// Reads a batch of changes, with at most one for each trace.
    pub fn advance(&mut self, store: &Store, changes: &[Change]) -> Result<(), TooLarge> {
        let Self { name, plan, automata, admission, .. } = self;
        let may_qualify = admission.advance(plan, automata, store, changes)?;
        for (component, Search { admitted, matches, searcher }) in
            plan.components().zip(self.searches.iter_mut().flatten())
        {
            // The changes whose trace now stands for sides that it did not before, each with those sides.
            let mut newcomers: Vec<(usize, Mask)> = Vec::new();
            for &place in &may_qualify {
                let trace = changes[place].trace;
                admitted.resize(admitted.len().max(trace.index() + 1), 0);
                let sides = admission.sides(component, store, trace);
                let new_sides = sides & !admitted[trace];
                admitted[trace] = sides;
                if new_sides != 0 {
                    newcomers.push((place, new_sides));
                }
            }
            match (&mut *searcher, &component.method) {
                (Searcher::Join(join), Method::Join(join_plan)) => {
                    let route = Route { plan: join_plan, atoms: &plan.atoms, store, trace: TraceIndex(0) };
                    join.advance(route, changes, &newcomers, matches);
                    if join.overgrown {
                        tracing::debug!(
                            "`{name}` has traces too long for its index, and now compares them tuple by tuple"
                        );
                        let mut fallback = Fallback::new(name, plan, component, automata);
                        for trace in store.indexes() {
                            fallback.note_change(trace, store.trace(trace).steps);
                        }
                        *searcher = Searcher::Fallback(Box::new(fallback));
                    }
                }
                (Searcher::Fallback(fallback), _) => {
                    for change in changes {
                        fallback.note_change(change.trace, change.to - change.from);
                    }
                }
                _ => {
                    for &(place, _) in &newcomers {
                        matches.report(&[changes[place].trace], 0);
                    }
                }
            }
        }
        self.combine();
        Ok(())
    }

    /// Lets the joins search the arrivals that they have held back. The more there are, the cheaper each is.
    pub fn sweep_joins(&mut self, store: &Store) {
        for (component, search) in self.plan.components().zip(self.searches.iter_mut().flatten()) {
            if let (Searcher::Join(join), Method::Join(plan)) = (&mut search.searcher, &component.method) {
                join.sweep(plan, store, &mut search.matches);
            }
        }
        self.combine();
    }

    pub fn has_fallback(&self) -> bool {
        self.searches.iter().flatten().any(|search| matches!(search.searcher, Searcher::Fallback(_)))
    }

    /// Runs a round of each fallback that is due: see [`Fallback::is_due`].
    pub fn run_fallbacks(&mut self, store: &Store, forced: bool) -> Result<(), TooLarge> {
        let mut outcome = Ok(());
        for (component, search) in self.plan.components().zip(self.searches.iter_mut().flatten()) {
            if let Searcher::Fallback(fallback) = &mut search.searcher
                && fallback.is_due(forced)
            {
                let round = fallback.round(
                    (&self.plan, component),
                    &mut self.automata,
                    store,
                    &search.admitted,
                    &mut search.matches,
                );
                outcome = outcome.and(round);
            }
        }
        self.combine();
        outcome
    }

    /// Completes each new match with the first match of every other component of its clause.
    fn combine(&mut self) {
        for (components, searches) in self.plan.clauses.iter().zip(&mut self.searches) {
            if searches.iter().any(|search| search.matches.first.is_none()) {
                continue;
            }
            for place in 0..searches.len() {
                for found in std::mem::take(&mut searches[place].matches.held) {
                    let mut decision = Decision {
                        traces: smallvec![TraceIndex::NONE; self.plan.variables],
                        steps: smallvec![0; self.plan.variables],
                    };
                    for (other, component) in components.iter().enumerate() {
                        let chosen = if other == place { Some(&found) } else { searches[other].matches.first.as_ref() };
                        let Some(Match { traces, step }) = chosen else { continue };
                        for ((side, var), &trace) in members(component.vars).enumerate().zip(traces) {
                            decision.traces[var] = trace;
                            decision.steps[var] = self.admission.decided_at(component, side, trace).max(*step);
                        }
                    }
                    self.decisions.push(decision);
                }
            }
        }
    }

    pub fn bytes(&self) -> usize {
        let bytes = |search: &Search| {
            let searcher = match &search.searcher {
                Searcher::Lone => 0,
                Searcher::Join(join) => join.bytes(),
                Searcher::Fallback(fallback) => fallback.bytes(),
            };
            searcher + size_of_val(&search.admitted[..]) + size_of_val(&search.matches.held[..])
        };
        self.admission.bytes() + self.searches.iter().flatten().map(bytes).sum::<usize>()
    }
}
