//! The automaton that each trace walks on its own, so that tuples meet only in accepting groups.

mod dependency;

use hashbrown::HashMap;

use super::Obstacle;
use super::atoms::{Atoms, Mask, members};
use super::guards::{self, Demand, SortedGuard};
use super::nfa::{self, Guard, NfaState};
use super::rest::Rest;
use crate::store::Term;
pub(crate) use dependency::Dependency;

/// The most earlier steps whose values one accepting group reads.
pub(crate) const MAX_MARKS: usize = 3;
const MAX_STATES: usize = 512;

pub(crate) struct JoinPlan {
    pub sides: usize,
    /// State 0 is the start.
    pub states: Vec<JoinState>,
    pub rests: Vec<Rest>,
    /// Whether one loop leads to another, so that a trace's tokens grow with its length.
    pub grows: bool,
    pub has_marks: bool,
}

#[derive(Default)]
pub(crate) struct JoinState {
    pub edges: Vec<Edge>,
    /// Per side, the edge by which the end of that side's trace accepts; empty if none does.
    pub endings: Vec<Edge>,
    /// Set if every event leaves a token here just as it is: the other edges, which all accept.
    pub exits: Option<Vec<Edge>>,
    pub dependency: Option<Dependency>,
}

#[derive(Clone)]
pub(crate) struct Edge {
    pub id: u32,
    pub target: Target,
    pub is_only_loop: bool,
    /// The sides whose event must pass something.
    pub filters: Vec<Filter>,
    /// Sides that read the same terms share one look-up.
    pub variants: Vec<Variant>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Target {
    /// The state's only loop, without a key: the group stays as it is.
    Stay,
    /// `mark` is where the group notes this step, whose values the rest will need.
    State {
        state: u32,
        mark: Option<usize>,
    },
    Accept {
        rest: usize,
    },
}

/// What an event must satisfy by itself for one side to take an edge.
#[derive(Clone)]
pub(crate) struct Filter {
    pub side: usize,
    pub any_of: Vec<Guard>,
    /// Terms that rule out a partner if they are null.
    pub required: Vec<Term>,
}

/// The sides that read the same terms on an edge, and those of the terms that make the key.
#[derive(Clone)]
pub(crate) struct Variant {
    pub sides: Mask,
    pub key: Vec<Term>,
}

/// The demands met on the way to a state, one list per marked step.
type Carried = Vec<Vec<Demand>>;

impl JoinPlan {
    pub fn new(nfa: &[NfaState], atoms: &Atoms, vars: Mask) -> Result<Self, Obstacle> {
        let reach = nfa::reachability(nfa);
        let leads_to_another_loop = |a: usize| (0..nfa.len()).any(|b| reach[b][b] && reach[a][b] && !reach[b][a]);
        let grows = (0..nfa.len()).any(|state| reach[state][state] && leads_to_another_loop(state));
        let sides = vars.count_ones() as usize;
        let mut builder = Builder {
            plan: Self { sides, states: vec![], rests: vec![], grows, has_marks: false },
            atoms,
            vars,
            edges: 0,
        };
        // A state is copied for each way of reaching it with other demands.
        let mut copies: Vec<(usize, Carried)> = vec![(0, Vec::new())];
        let mut numbers: HashMap<_, _> = HashMap::from([(copies[0].clone(), 0)]);
        while let Some((from, carried)) = copies.get(builder.plan.states.len()).cloned() {
            let mut edges: Vec<(Option<usize>, SortedGuard)> = Vec::new();
            for (&to, guards) in &nfa[from].edges {
                for guard in guards::sort(guards, atoms, vars) {
                    edges.push((to, guard));
                }
            }
            let on_cycles = edges.iter().filter(|(to, _)| to.is_some_and(|to| reach[to][from]));
            check_cycles(on_cycles.map(|(_, guard)| guard).collect())?;
            let loops = edges.iter().filter(|(to, _)| *to == Some(from)).count();
            let mut state = JoinState::default();
            for (to, guard) in edges {
                let target = match to {
                    None => builder.accept(&carried, &guard.rest),
                    Some(to) if to == from && loops == 1 && guard.keys[0].is_empty() => Target::Stay,
                    Some(to) => {
                        let mark = (!guard.rest.is_empty()).then_some(carried.len());
                        let mut demands = carried.clone();
                        if mark.is_some() {
                            demands.push(guard.rest.clone());
                        }
                        let copy = (to, demands);
                        let state = *numbers.entry(copy.clone()).or_insert_with(|| {
                            copies.push(copy);
                            copies.len() as u32 - 1
                        });
                        if mark == Some(MAX_MARKS) || copies.len() > MAX_STATES {
                            return Err(Obstacle::TooLarge);
                        }
                        builder.plan.has_marks |= mark.is_some();
                        Target::State { state, mark }
                    }
                };
                state.edges.push(Edge { is_only_loop: to == Some(from) && loops == 1, ..builder.edge(target, guard) });
            }
            if nfa[from].accepts_end {
                let target = builder.accept(&carried, &[]);
                let open = SortedGuard { filters: vec![vec![vec![]]; sides], keys: vec![vec![]; sides], rest: vec![] };
                state.endings = (0..sides).map(|_| builder.edge(target, open.clone())).collect();
            }
            state.exits = exits(&state.edges);
            state.dependency = state.exits.as_ref().and_then(|exits| Dependency::of(exits, &builder.plan.rests));
            builder.plan.states.push(state);
        }
        Ok(builder.plan)
    }

    pub fn edges(&self) -> impl Iterator<Item = &Edge> {
        self.states.iter().flat_map(|state| state.edges.iter().chain(&state.endings))
    }
}

fn exits(edges: &[Edge]) -> Option<Vec<Edge>> {
    let (accepting, others): (Vec<Edge>, Vec<Edge>) =
        edges.iter().cloned().partition(|edge| matches!(edge.target, Target::Accept { .. }));
    let stays = matches!(&others[..], [edge] if edge.target == Target::Stay && edge.filters.is_empty());
    stays.then_some(accepting)
}

/// Takes the guards by which a state can be left and reached again. A join needs each event to pass at most one of
/// them, and none to have a rest, or else what a trace must carry would grow with every step.
fn check_cycles(guards: Vec<&SortedGuard>) -> Result<(), Obstacle> {
    if guards.iter().any(|guard| !guard.rest.is_empty()) {
        return Err(Obstacle::RestOnCycle);
    }
    for (place, guard) in guards.iter().enumerate() {
        if guards[..place].iter().any(|other| guard.overlaps(other)) {
            return Err(Obstacle::ForkOnCycle);
        }
    }
    Ok(())
}

struct Builder<'a> {
    plan: JoinPlan,
    atoms: &'a Atoms,
    vars: Mask,
    edges: u32,
}

impl Builder<'_> {
    fn accept(&mut self, carried: &Carried, now: &[Demand]) -> Target {
        let mut demands = Vec::new();
        for (mark, earlier) in carried.iter().enumerate() {
            demands.extend(earlier.iter().map(|demand| (Some(mark), demand)));
        }
        demands.extend(now.iter().map(|demand| (None, demand)));
        let rest = self.plan.rests.len();
        self.plan.rests.push(Rest::new(rest, demands.into_iter(), self.atoms, self.vars));
        Target::Accept { rest }
    }

    fn edge(&mut self, target: Target, guard: SortedGuard) -> Edge {
        let asserted = guard.rest.iter().filter_map(|demand| match demand {
            Demand::Atom(atom, true) => Some(&self.atoms.list[*atom].test),
            _ => None,
        });
        let required: Vec<_> = asserted.flat_map(|test| test.required()).collect();
        let filter = |((side, var), any_of): ((usize, usize), Vec<Guard>)| {
            let required: Vec<Term> =
                required.iter().filter(|operand| operand.var == var).map(|operand| operand.term).collect();
            (!required.is_empty() || !any_of.contains(&vec![])).then_some(Filter { side, any_of, required })
        };
        let filters = members(self.vars).enumerate().zip(guard.filters).filter_map(filter).collect();
        let mut variants: Vec<Variant> = Vec::new();
        for (side, key) in guard.keys.into_iter().enumerate() {
            let reads_alike = |other: usize| match target {
                Target::Accept { rest } => self.plan.rests[rest].sources[side] == self.plan.rests[rest].sources[other],
                _ => true,
            };
            match variants.iter_mut().find(|known| known.key == key && members(known.sides).all(reads_alike)) {
                Some(known) => known.sides |= 1 << side,
                None => variants.push(Variant { sides: 1 << side, key }),
            }
        }
        self.edges += 1;
        Edge { id: self.edges - 1, target, is_only_loop: false, filters, variants }
    }
}
