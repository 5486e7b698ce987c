//! Moves a trace's tokens through a join's automaton. No other trace is visited.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};
use smallvec::SmallVec;

use super::empties::{Empties, is_idle_loop};
use crate::plan::atoms::{Atoms, Mask};
use crate::plan::join::{Edge, Filter, JoinPlan, MAX_MARKS, Target, Variant};
use crate::plan::rest::Rest;
use crate::store::{Cell, Store, Term, TraceIndex, Tuples};
use crate::warm::{BATCH, touch};

const INNER_GROUPS: usize = 3;

/// One path of a trace through the automaton, for the sides that took it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Token {
    /// All traces that took the same edges at the same steps with the same keys.
    group: u32,
    state: u32,
    sides: Mask,
    marks: [u32; MAX_MARKS],
}

impl Token {
    /// For [`touch`].
    pub fn word(&self) -> u64 {
        self.group.into()
    }
}

pub(crate) type Tokens = SmallVec<[Token; 2]>;

pub(crate) fn start(sides: Mask) -> Tokens {
    smallvec::smallvec![Token { group: 0, state: 0, sides, marks: [0; MAX_MARKS] }]
}

/// A trace reaches an accepting group.
#[derive(Clone, Copy)]
pub(crate) struct Arrival<'a, 'v> {
    /// Numbered from 0, in order of first arrival, among the groups with the same kind of index.
    pub pool: usize,
    pub rest: &'a Rest,
    pub trace: TraceIndex,
    pub sides: Mask,
    pub step: u32,
    /// One per source of these sides.
    pub values: &'v [Cell],
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C, packed(4))]
struct GroupKey {
    key: Cell,
    parent: u32,
    edge: u32,
    step: u32,
}

impl std::hash::Hash for GroupKey {
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        let (key, path) = (self.key, u64::from(self.parent) << 32 ^ u64::from(self.edge) << 24 ^ u64::from(self.step));
        state.write_u128(u128::from(key.0) << 64 | u128::from(path));
    }
}

/// What a walk reads but never changes.
#[derive(Clone, Copy)]
pub(crate) struct Route<'a> {
    pub plan: &'a JoinPlan,
    pub atoms: &'a Atoms,
    pub store: &'a Store,
    pub trace: TraceIndex,
}

#[derive(Default)]
pub(crate) struct Walker {
    groups: HashTable<(GroupKey, u32)>,
    hasher: DefaultHashBuilder,
    /// The accepting groups per kind of index, and then the others.
    counts: [u32; INNER_GROUPS + 1],
    tuples: Tuples,
    moved: Vec<Token>,
    values: Vec<Cell>,
    arrivals: u64,
    empties: Option<Empties>,
}

impl Walker {
    #[inline]
    pub fn walk<'a>(
        &mut self,
        route: Route<'a>,
        tokens: &mut Tokens,
        steps: Range<u32>,
        arrive: &mut impl FnMut(Arrival<'a, '_>),
    ) {
        let mut step = steps.start;
        while step < steps.end && !tokens.is_empty() {
            let (event, arrivals) = (route.store.event(route.trace, step), self.arrivals);
            let row = event.unwrap_or(route.store.empty_row());
            self.moved.clear();
            for token in tokens.iter() {
                for edge in &route.plan.states[token.state as usize].edges {
                    if event.is_some() || !self.can_skip(edge, step) {
                        self.take(route, *token, edge, row, step, arrive);
                    }
                }
            }
            let unchanged = tokens[..] == self.moved[..];
            if !unchanged {
                tokens.clear();
                self.moved.iter().for_each(|&token| tokens.push(token));
            }
            // Each side has reached this step, so it can meet a trace of another side that ends here.
            for token in tokens.iter() {
                for (ending_side, edge) in route.plan.states[token.state as usize].endings.iter().enumerate() {
                    let others = Token { sides: token.sides & !(1 << ending_side), ..*token };
                    if !self.can_skip(edge, step) {
                        self.take(route, others, edge, row, step, arrive);
                    }
                }
            }
            step = match &self.empties {
                // If an empty step changed nothing, neither will the empty steps after it.
                Some(empties) if event.is_none() && unchanged && arrivals == self.arrivals => {
                    route.store.next_event(route.trace, step).min(empties.next_busy(step))
                }
                _ => step + 1,
            };
        }
    }

    /// Must be told of a trace's events from step `from` on, walked or not, before any trace is walked past them.
    pub fn note_events(&mut self, route: Route<'_>, from: u32) {
        if route.store.is_stepped() {
            let empties = self.empties.get_or_insert_with(|| Empties::new(route));
            route
                .store
                .rows(route.trace)
                .skip(route.store.rows_before(route.trace, from))
                .for_each(|row| empties.note(route, row));
        }
    }

    /// Warms the groups that each of these walks, of tokens from a step on, will look up first.
    pub fn warm<'a>(&self, walks: impl Iterator<Item = (Route<'a>, &'a Tokens, u32)>) {
        let mut likely: SmallVec<[&(GroupKey, u32); 2 * BATCH]> = SmallVec::new();
        for (route, tokens, step) in walks {
            let Some(row) = route.store.event(route.trace, step) else { continue };
            for token in tokens {
                for edge in
                    route.plan.states[token.state as usize].edges.iter().filter(|edge| edge.target != Target::Stay)
                {
                    let key = match edge.variants[0].key[..] {
                        [] => Cell::NULL,
                        [Term::Column(column)] => row[column],
                        _ => continue,
                    };
                    let key = GroupKey { key, parent: token.group, edge: edge.id, step };
                    likely.extend(self.groups.find(self.hasher.hash_one(key), |_| true));
                }
            }
        }
        touch(likely.iter().map(|(key, number)| key.key.0 ^ u64::from(*number)));
    }

    #[inline]
    fn number(&mut self, key: GroupKey, counter: usize) -> u32 {
        let Self { groups, hasher, counts, .. } = self;
        let entry = groups.entry(hasher.hash_one(key), |(known, _)| *known == key, |(known, _)| hasher.hash_one(known));
        let next_number = || {
            counts[counter] += 1;
            (key, counts[counter] - 1)
        };
        entry.or_insert_with(next_number).get().1
    }

    #[inline]
    fn can_skip(&self, edge: &Edge, step: u32) -> bool {
        self.empties.as_ref().is_some_and(|empties| empties.can_skip(edge, step))
    }

    pub fn end<'a>(&mut self, route: Route<'a>, tokens: Tokens, arrive: &mut impl FnMut(Arrival<'a, '_>)) {
        let step = route.store.trace(route.trace).steps - 1;
        for token in tokens {
            for (ending_side, edge) in route.plan.states[token.state as usize].endings.iter().enumerate() {
                self.take(route, Token { sides: token.sides & 1 << ending_side, ..token }, edge, &[], step, arrive);
            }
        }
    }

    #[inline]
    fn take<'a>(
        &mut self,
        route: Route<'a>,
        token: Token,
        edge: &Edge,
        row: &[Cell],
        step: u32,
        arrive: &mut impl FnMut(Arrival<'a, '_>),
    ) {
        let mut sides = token.sides;
        for filter in &edge.filters {
            if sides & 1 << filter.side != 0 && !passes(filter, route, row) {
                sides &= !(1 << filter.side);
            }
        }
        for variant in &edge.variants {
            let token = Token { sides: sides & variant.sides, ..token };
            match edge.target {
                _ if token.sides == 0 => {}
                Target::Stay => self.moved.push(token),
                // A group's path need not name the steps at which it took this key: they are all the others.
                Target::State { .. } if self.empties.is_some() && is_idle_loop(route, row, edge, variant) => {
                    self.moved.push(token)
                }
                Target::State { state, mark } => {
                    let key = self.group_key(route, token, edge, variant, row, step);
                    let group = self.number(key, INNER_GROUPS) + 1;
                    let mut marks = token.marks;
                    if let Some(mark) = mark {
                        marks[mark] = step;
                    }
                    self.moved.push(Token { group, state, marks, ..token });
                }
                Target::Accept { rest } => {
                    let rest = &route.plan.rests[rest];
                    let key = self.group_key(route, token, edge, variant, row, step);
                    let pool = self.number(key, rest.index as usize);
                    self.values.clear();
                    for (source, &opaque) in
                        rest.sources[token.sides.trailing_zeros() as usize].iter().zip(&rest.opaque)
                    {
                        let row = source.mark.map_or(row, |mark| route.store.row(route.trace, token.marks[mark]));
                        let cells = source.terms.iter().map(|&term| route.store.read(route.trace, row, term));
                        let cell = self.tuples.cell(cells);
                        self.values.push(if opaque { cell.opaque() } else { cell });
                    }
                    self.arrivals += 1;
                    arrive(Arrival {
                        pool: pool as usize,
                        rest,
                        trace: route.trace,
                        sides: token.sides,
                        step,
                        values: &self.values,
                    });
                }
            }
        }
    }

    #[inline]
    fn group_key(
        &mut self,
        route: Route<'_>,
        token: Token,
        edge: &Edge,
        variant: &Variant,
        row: &[Cell],
        step: u32,
    ) -> GroupKey {
        let key = self.tuples.cell(variant.key.iter().map(|&term| route.store.read(route.trace, row, term)));
        GroupKey { key, parent: token.group, edge: edge.id, step }
    }

    pub fn group_count(&self) -> usize {
        self.groups.len()
    }

    pub fn bytes(&self) -> usize {
        self.groups.allocation_size() + self.tuples.bytes()
    }
}

#[inline]
pub(crate) fn passes(filter: &Filter, route: Route<'_>, row: &[Cell]) -> bool {
    let read = |term| route.store.read(route.trace, row, term);
    let holds = |&(atom, value): &(usize, bool)| {
        route.atoms.list[atom].test.holds(&route.store.values, |operand| read(operand.term)) == value
    };
    filter.required.iter().all(|&term| read(term) != Cell::NULL)
        && filter.any_of.iter().any(|guard| guard.iter().all(holds))
}
