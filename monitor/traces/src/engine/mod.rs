//! Finds the tuples that meet a plan's goal, as traces grow and end.

mod admission;
mod classes;
pub(crate) mod counting;
mod fallback;
mod judge;
mod matches;
mod parts;

use smallvec::smallvec;

pub(crate) use matches::{Matches, TraceSet, Tuple};

use crate::join::Join;
use crate::join::walker::Route;
use crate::ltl::{Automaton, TooLarge};
use crate::plan::atoms::{Mask, members};
use crate::plan::{Component, Method, Plan};
use crate::store::{Store, TraceIndex};
use admission::Admission;
use fallback::Fallback;
use matches::Match;

/// A deciding tuple.
pub(crate) struct Decision {
    /// Per variable.
    pub traces: Tuple,
    /// Per variable, the step at which its share was decided.
    pub steps: Tuple,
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

    /// Reads a trace from step `from` on, and its end if it has ended. That is told once.
    #[inline]
    pub fn advance(&mut self, store: &Store, trace: TraceIndex, from: u32) -> Result<(), TooLarge> {
        let Self { plan, automata, admission, .. } = self;
        let may_qualify = admission.advance(plan, automata, store, trace)? || from == 0 || store.has_ended(trace);
        let mut found = false;
        for (component, search) in plan.clauses.iter().flatten().zip(self.searches.iter_mut().flatten()) {
            let mut newly_admitted = 0;
            if may_qualify {
                search.admitted.resize(search.admitted.len().max(trace as usize + 1), 0);
                let sides = admission.sides(component, store, trace);
                newly_admitted = sides & !std::mem::replace(&mut search.admitted[trace as usize], sides);
            }
            match (&mut search.way, &component.method) {
                (Way::Join(join), Method::Join(join_plan)) => {
                    let route = Route { plan: join_plan, atoms: &plan.atoms, store, trace };
                    join.advance(route, from..store.trace(trace).steps, newly_admitted, &mut search.matches);
                    if join.overgrown {
                        tracing::debug!(
                            "`{}` has traces too long for its index, and now compares them tuple by tuple",
                            self.name
                        );
                        let mut fallback = Fallback::new(&self.name, plan, component, automata);
                        store.indexes().for_each(|trace| fallback.note_change(trace));
                        search.way = Way::Fallback(Box::new(fallback));
                    }
                }
                (Way::Fallback(fallback), _) => fallback.note_change(trace),
                _ if newly_admitted != 0 => search.matches.report(&[trace], 0),
                _ => {}
            }
            found |= !search.matches.held.is_empty();
        }
        if found {
            self.combine();
        }
        Ok(())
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
                        traces: smallvec![0; self.plan.variables],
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
