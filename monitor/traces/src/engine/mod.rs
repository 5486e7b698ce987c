//! Finds the tuples that meet a plan's goal, as traces grow and end.

mod admission;
mod classes;
pub(crate) mod counting;
mod fallback;
mod judge;
mod matches;
mod parts;

use smallvec::{SmallVec, smallvec};

pub(crate) use matches::{Matches, TraceSet, Tuple};

use crate::join::Join;
use crate::join::walker::Route;
use crate::ltl::{Automaton, TooLarge};
use crate::plan::atoms::{Mask, members};
use crate::plan::{Component, Method, Plan};
use crate::store::{Cell, Store, TraceIndex};
use admission::Admission;
use fallback::Fallback;
use matches::Match;

/// A trace has grown by the steps `from..to`, or has ended, or both. Its end is told once.
#[derive(Clone, Copy)]
pub(crate) struct Change {
    pub trace: TraceIndex,
    pub from: u32,
    pub to: u32,
    pub ended: bool,
    /// The place of its first new event among the store's recent rows.
    pub recent: u32,
}

impl Change {
    pub const NOT_RECENT: u32 = u32::MAX;

    #[inline(always)]
    pub fn newest_row<'a>(&self, store: &'a Store) -> &'a [Cell] {
        match store.recent_row(self.recent) {
            Some(row) if self.from + 1 == self.to => row,
            _ => store.row(self.trace, self.to - 1),
        }
    }
}

/// A deciding tuple.
pub(crate) struct Decision {
    /// Per variable.
    pub traces: Tuple,
    /// Per variable, the step at which its share was decided.
    pub steps: SmallVec<[u32; 4]>,
}

pub(crate) struct Engine {
    name: String,
    pub plan: Plan,
    automata: Vec<Automaton>,
    admission: Admission,
    /// One per component, clause by clause.
    searches: Vec<Vec<Search>>,
    /// What has been found and not yet taken. Each involves a trace that is new to some component.
    pub decisions: Vec<Decision>,
}

struct Search {
    /// Per trace, the sides that it stands for.
    admitted: Vec<Mask>,
    matches: Matches,
    way: Way,
}

enum Way {
    Lone,
    Join(Box<Join>),
    Fallback(Box<Fallback>),
}

impl Engine {
    pub fn new(name: &str, (plan, automata): (Plan, Vec<Automaton>)) -> Self {
        let admission = Admission::new(&plan);
        let mut engine =
            Self { name: name.into(), plan, automata, admission, searches: Vec::new(), decisions: Vec::new() };
        engine.reset();
        engine
    }

    /// Forgets every trace.
    pub fn reset(&mut self) {
        let search = |component: &Component| {
            let way = match component.method {
                Method::Lone => Way::Lone,
                Method::Join(_) => Way::Join(Box::default()),
                Method::Fallback(_) => {
                    Way::Fallback(Box::new(Fallback::new(&self.name, &self.plan, component, &self.automata)))
                }
            };
            Search { admitted: Vec::new(), matches: Matches::default(), way }
        };
        self.searches = self.plan.clauses.iter().map(|clause| clause.iter().map(search).collect()).collect();
        self.admission = Admission::new(&self.plan);
    }

    /// Reads changes to distinct traces.
    pub fn advance(&mut self, store: &Store, changes: &[Change]) -> Result<(), TooLarge> {
        let Self { name, plan, automata, admission, .. } = self;
        let may_qualify = admission.advance(plan, automata, store, changes)?;
        for (component, Search { admitted, matches, way }) in plan.components().zip(self.searches.iter_mut().flatten())
        {
            let admit = |&place: &usize| {
                let trace = changes[place].trace;
                admitted.resize(admitted.len().max(trace.index() + 1), 0);
                let sides = admission.sides(component, store, trace);
                let new = sides & !std::mem::replace(&mut admitted[trace], sides);
                (new != 0).then_some((place, new))
            };
            let newcomers: Vec<(usize, Mask)> = may_qualify.iter().filter_map(admit).collect();
            match (&mut *way, &component.method) {
                (Way::Join(join), Method::Join(join_plan)) => {
                    join.advance(
                        Route { plan: join_plan, atoms: &plan.atoms, store, trace: TraceIndex(0) },
                        changes,
                        &newcomers,
                        matches,
                    );
                    if join.overgrown {
                        tracing::debug!(
                            "`{name}` has traces too long for its index, and now compares them tuple by tuple"
                        );
                        let mut fallback = Fallback::new(name, plan, component, automata);
                        store.indexes().for_each(|trace| fallback.note_change(trace, store.trace(trace).steps));
                        *way = Way::Fallback(Box::new(fallback));
                    }
                }
                (Way::Fallback(fallback), _) => {
                    changes.iter().for_each(|change| fallback.note_change(change.trace, change.to - change.from));
                }
                _ => newcomers.iter().for_each(|&(place, _)| matches.report(&[changes[place].trace], 0)),
            }
        }
        self.combine();
        Ok(())
    }

    /// Lets the joins catch up. The longer they are left to gather arrivals, the cheaper each is.
    pub fn settle_joins(&mut self, store: &Store) {
        for (component, search) in self.plan.components().zip(self.searches.iter_mut().flatten()) {
            if let (Way::Join(join), Method::Join(plan)) = (&mut search.way, &component.method) {
                join.settle(plan, store, &mut search.matches);
            }
        }
        self.combine();
    }

    /// Lets the fallback catch up: if `forced`, and otherwise when its last round has been paid for.
    pub fn settle(&mut self, store: &Store, forced: bool) -> Result<(), TooLarge> {
        let mut outcome = Ok(());
        for (component, search) in self.plan.components().zip(self.searches.iter_mut().flatten()) {
            if let Way::Fallback(fallback) = &mut search.way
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
                    let firsts = searches.iter().map(|search| search.matches.first.as_ref()).zip(components);
                    for (found, component) in firsts.chain([(Some(&found), &components[place])]) {
                        let Some(Match { traces, step }) = found else { continue };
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
            let way = match &search.way {
                Way::Lone => 0,
                Way::Join(join) => join.bytes(),
                Way::Fallback(fallback) => fallback.bytes(),
            };
            way + size_of_val(&search.admitted[..]) + size_of_val(&search.matches.held[..])
        };
        self.admission.bytes() + self.searches.iter().flatten().map(bytes).sum::<usize>()
    }
}
