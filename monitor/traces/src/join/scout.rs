//! Walks a whole trace through a join's automaton, and notes where it arrives. It names each group by a hash of the
//! way there, and so needs no table: any thread can scout any trace.

use std::hash::{BuildHasher, Hasher};

use foldhash::quality::FixedState;

use super::arrival::{Marks, Participant};
use super::route::{Route, passing_sides};
use super::sightings::{MOST_SIEVES, Sighting, Sightings};
use crate::TraceId;
use crate::cell::Cell;
use crate::plan::atoms::{Atoms, Mask, Test, members};
use crate::plan::join::{Dependency, Edge, JoinPlan, Target};
use crate::plan::rest::{Rest, Source};
use crate::plan::sieve::Sieve;
use crate::store::{Store, Term, TraceIndex};

/// For a join of two sides, on a store without empty steps.
pub(crate) struct Scout<'a> {
    plan: &'a JoinPlan,
    atoms: &'a Atoms,
    /// Sets its groups apart from those of other scouts.
    seed: u64,
    /// One for each rest.
    telltales: Vec<Telltale<'a>>,
}

/// What shows, of most members of a group, that they have no partner.
enum Telltale<'a> {
    /// All stand for the same single side.
    Side,
    /// All have the same values in a source, of which each side has one. Equal sources are the same one.
    Values([&'a Source; 2]),
    /// The sieve with this number.
    Place(usize, &'a Sieve),
    Nothing,
}

#[derive(Clone, Copy)]
struct Token {
    group: u64,
    state: u32,
    sides: Mask,
    marks: Marks,
}

/// One thread's scouting of one store.
pub(crate) struct Trip<'a> {
    pub store: &'a Store,
    /// If the sightings are to meet those of other stores: each trace's number among the traces of all.
    pub numbers: Option<&'a [TraceId]>,
    pub sightings: Sightings,
    tokens: Vec<Token>,
    moved: Vec<Token>,
}

/// Where on its way a trace is.
#[derive(Clone, Copy)]
struct Position<'a> {
    trace: TraceIndex,
    row: &'a [Cell],
    step: u32,
}

impl<'a> Telltale<'a> {
    fn of(rest: &'a Rest, sieves: Option<&mut Vec<&'a Sieve>>) -> Self {
        if let Some((sieve, sieves)) = rest.sieve.as_ref().zip(sieves.filter(|sieves| sieves.len() < MOST_SIEVES)) {
            sieves.push(sieve);
            return Self::Place(sieves.len() - 1, sieve);
        }
        let mut differences = Vec::new();
        for check in &rest.checks {
            if let (Test::Equal(left, right), false) = (&check.test, check.holds) {
                let places = if left.side == 0 { [left, right] } else { [right, left] };
                differences.push(places.map(|place| &rest.sources[place.side][place.index]));
            }
        }
        // Any two traces differ in who they are, which tells the least.
        match differences.into_iter().min_by_key(|[source, _]| source.terms.contains(&Term::Identity)) {
            Some([first, second]) => Self::Values([first, if first == second { first } else { second }]),
            None if rest.checks.is_empty() => Self::Side,
            None => Self::Nothing,
        }
    }
}

impl<'a> Trip<'a> {
    pub fn new(store: &'a Store, numbers: Option<&'a [TraceId]>) -> Self {
        Self { store, numbers, sightings: Sightings::default(), tokens: Vec::new(), moved: Vec::new() }
    }

    #[inline(always)]
    pub fn number(&self, trace: TraceIndex) -> TraceIndex {
        self.numbers.map_or(trace, |numbers| TraceIndex(numbers[trace.index()].0 as u32))
    }

    #[inline(always)]
    fn read(&self, trace: TraceIndex, row: &[Cell], term: Term) -> Cell {
        match term {
            Term::Column(column) => row[column],
            Term::Identity => Cell::count(self.number(trace).0.into()),
            _ => self.store.read(trace, row, term),
        }
    }

    #[inline(always)]
    fn row_of<'r>(&self, source: &Source, marks: &Marks, at: Position<'r>) -> &'r [Cell]
    where
        'a: 'r,
    {
        source.mark.map_or(at.row, |mark| self.store.row(at.trace, marks[mark]))
    }

    #[inline(always)]
    fn group(&self, parent: u64, edge: u32, key: &[Term], at: Position<'_>) -> u64 {
        let mut hasher = FixedState::with_seed(parent).build_hasher();
        hasher.write_u64(u64::from(edge) << 32 | u64::from(at.step));
        for &term in key {
            let cell = self.read(at.trace, at.row, term);
            hasher.write_u64(if self.numbers.is_some() && cell.is_interned() { self.hash_of(cell) } else { cell.0 });
        }
        hasher.finish()
    }

    fn follow<'r>(&mut self, dependency: &Dependency, token: Token, positions: impl Iterator<Item = Position<'r>>) {
        for at in positions {
            let group = self.group(token.group, dependency.edge, &dependency.key, at);
            self.sightings.add_value(
                group,
                Participant::new(self.number(at.trace), token.sides),
                at.row[dependency.column],
            );
        }
    }

    /// The same in every store, which an interned value's cell is not.
    #[inline(never)]
    fn hash_of(&self, cell: Cell) -> u64 {
        FixedState::default().hash_one(self.store.values.interned(cell))
    }
}

impl<'a> Scout<'a> {
    /// Adds its sieves to `sieves`, which its sightings name by place. Without that list, it uses none.
    pub fn new(plan: &'a JoinPlan, atoms: &'a Atoms, seed: u64, mut sieves: Option<&mut Vec<&'a Sieve>>) -> Self {
        let telltales = plan.rests.iter().map(|rest| Telltale::of(rest, sieves.as_deref_mut())).collect();
        Self { plan, atoms, seed, telltales }
    }

    pub fn walk(&self, trip: &mut Trip<'_>, trace: TraceIndex, sides: Mask) {
        let store = trip.store;
        let mut tokens = std::mem::take(&mut trip.tokens);
        tokens.clear();
        tokens.push(Token { group: self.seed, state: 0, sides, marks: Marks::default() });
        let mut positions = store.rows(trace).zip(0..).map(|(row, step)| Position { trace, row, step });
        while !tokens.is_empty() {
            if let [token] = tokens[..]
                && let state = &self.plan.states[token.state as usize]
                && let Some(exits) = state.exits.as_ref().filter(|_| state.endings.is_empty())
            {
                match &state.dependency {
                    Some(dependency) => trip.follow(dependency, token, positions),
                    None => positions.for_each(|at| exits.iter().for_each(|edge| self.take(trip, token, edge, at))),
                }
                break;
            }
            let Some(at) = positions.next() else { break };
            trip.moved.clear();
            for &token in &tokens {
                self.plan.states[token.state as usize].edges.iter().for_each(|edge| self.take(trip, token, edge, at));
            }
            std::mem::swap(&mut tokens, &mut trip.moved);
            // Each side has reached this step, so it can meet a trace of the other side that ends here.
            self.take_endings(trip, &tokens, |ending_side| !(1 << ending_side), at);
        }
        if store.has_ended(trace) {
            let at = Position { trace, row: &[], step: store.trace(trace).steps - 1 };
            self.take_endings(trip, &tokens, |ending_side| 1 << ending_side, at);
        }
        trip.tokens = tokens;
    }

    #[inline(always)]
    fn take_endings(&self, trip: &mut Trip<'_>, tokens: &[Token], sides: impl Fn(usize) -> Mask, at: Position<'_>) {
        for &token in tokens {
            for (ending_side, edge) in self.plan.states[token.state as usize].endings.iter().enumerate() {
                self.take(trip, Token { sides: token.sides & sides(ending_side), ..token }, edge, at);
            }
        }
    }

    #[inline(always)]
    fn take(&self, trip: &mut Trip<'_>, token: Token, edge: &Edge, at: Position<'_>) {
        let route = Route { plan: self.plan, atoms: self.atoms, store: trip.store, trace: at.trace };
        let passed = passing_sides(edge, token.sides, route, at.row);
        for variant in &edge.variants {
            let token = Token { sides: passed & variant.sides, ..token };
            match edge.target {
                _ if token.sides == 0 => {}
                Target::Stay => trip.moved.push(token),
                Target::State { state, mark } => {
                    let mut token = Token { group: trip.group(token.group, edge.id, &variant.key, at), state, ..token };
                    if let Some(mark) = mark {
                        token.marks[mark] = at.step;
                    }
                    trip.moved.push(token);
                }
                Target::Accept { rest } => {
                    let group = trip.group(token.group, edge.id, &variant.key, at);
                    self.arrive(trip, Token { group, ..token }, rest, at);
                }
            }
        }
    }

    #[inline(always)]
    fn arrive(&self, trip: &mut Trip<'_>, Token { group, sides, marks, .. }: Token, rest: usize, at: Position<'_>) {
        let participant = Participant::new(trip.number(at.trace), sides);
        match self.telltales[rest] {
            Telltale::Values(sources) => {
                let is_one_source = std::ptr::eq(sources[0], sources[1]);
                for side in members(sides).take(if is_one_source { 1 } else { 2 }) {
                    let row = trip.row_of(sources[side], &marks, at);
                    // Tuples differ if they do in any place, so each place is a group of its own.
                    for (&term, place) in sources[side].terms.iter().zip(0..) {
                        let likeness = trip.read(at.trace, row, term);
                        trip.sightings.add_value(group.wrapping_add(place), participant, likeness);
                    }
                }
            }
            Telltale::Place(number, sieve) => {
                let side = sides.trailing_zeros() as usize;
                let place = sieve.place(side, |index| {
                    let source = &self.plan.rests[rest].sources[side][index];
                    trip.read(at.trace, trip.row_of(source, &marks, at), source.terms[0]).double()
                });
                trip.sightings.add_point(group, participant, number, place);
            }
            Telltale::Side if sides != 0b11 => trip.sightings.add_value(group, participant, Cell::count(sides.into())),
            Telltale::Side | Telltale::Nothing => trip.sightings.add_value(group, participant, Sighting::UNLIKE_ALL),
        }
    }
}
