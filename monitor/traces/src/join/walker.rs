//! Moves a trace's tokens through a join's automaton. No other trace is visited.

use std::ops::Range;

use smallvec::SmallVec;

use super::arrival::{Arrival, Marks, Participant, read_terms};
use super::empties::{Empties, is_idle_loop};
use super::groups::{GroupKey, Groups};
use super::loners::{Loner, Loners};
use super::route::{Route, passing_sides};
use crate::cell::{Cell, Tuples};
use crate::plan::atoms::Mask;
use crate::plan::join::{Edge, JoinPlan, Target};
use crate::store::{Change, TraceIndex};

/// One path of a trace through the automaton, for the sides that took it. The automaton is nondeterministic, so a
/// trace may have several.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Token {
    /// 0 at the start, and then the number of its group plus one.
    group: u32,
    state: u32,
    pub sides: Mask,
}

pub(crate) type Tokens = SmallVec<[Token; 2]>;

pub(crate) fn start(sides: Mask) -> Tokens {
    smallvec::smallvec![Token { group: 0, state: 0, sides }]
}

/// Where on its route a trace is.
#[derive(Clone, Copy)]
struct Position<'a> {
    row: &'a [Cell],
    step: u32,
    /// Whether tokens may lack their groups until [`Walker::resolve`].
    may_defer: bool,
}

#[derive(Default)]
pub(crate) struct Walker {
    groups: Groups<Marks>,
    /// The look-ups that were put off, each with its trace and the place of its token.
    deferred: Vec<(GroupKey, (TraceIndex, u32, Marks))>,
    tuples: Tuples,
    /// The tokens after the current step.
    moved: Vec<Token>,
    arrivals: u64,
    empties: Option<Empties>,
    loners: Option<Loners>,
}

impl Walker {
    /// From now on it parks the tokens that are alone in their group, if the plan allows. The caller must then walk
    /// one step at a time, and after each see to [`Walker::next_joined`]. Says whether it does.
    pub(super) fn park_loners(&mut self, route: Route<'_>) -> bool {
        if self.loners.is_none() {
            self.loners = Loners::new(route);
        }
        self.loners.is_some()
    }

    /// A parked token that has got company, with its trace and the first step that it has not taken.
    pub(super) fn next_joined(&mut self) -> Option<(Token, TraceIndex, u32)> {
        let Loner { group, state, trace, sides } = self.loners.as_mut()?.joined.pop()?;
        Some((Token { group: group + 1, state, sides }, trace, self.groups.get(group).0.step + 1))
    }

    /// Whether a plan's traces can be moved by [`Walker::step`].
    pub fn can_step(route: Route<'_>) -> bool {
        !route.store.is_stepped() && !route.plan.grows && route.plan.states.iter().all(|state| state.endings.is_empty())
    }

    /// [`Walker::walk`] for a change of one event. The tokens are not whole until [`Walker::resolve`].
    #[inline(always)]
    pub fn step<'a>(
        &mut self,
        route: Route<'a>,
        tokens: &mut Tokens,
        change: &Change,
        mut arrive: impl FnMut(Arrival<'a>),
    ) {
        let arrive = &mut arrive;
        let position = Position { row: change.newest_row(route.store), step: change.from, may_defer: true };
        if let [token] = tokens[..]
            && let Some(exits) = &route.plan.states[token.state as usize].exits
        {
            for edge in exits {
                self.take(route, token, edge, position, arrive);
            }
            return;
        }
        self.moved.clear();
        for &token in tokens.iter() {
            for edge in &route.plan.states[token.state as usize].edges {
                self.take(route, token, edge, position, arrive);
            }
        }
        self.put_moved(tokens);
    }

    /// In the place of [`Walker::step`], for a trace in a [dependency](crate::plan::join::Dependency): the group in which it
    /// arrives, and the value that it brings.
    #[inline(always)]
    pub fn follow(
        &mut self,
        route: Route<'_>,
        tokens: &Tokens,
        change: &Change,
    ) -> Option<(GroupKey, Participant, Cell)> {
        let [token] = tokens[..] else { return None };
        let dependency = route.plan.states[token.state as usize].dependency.as_ref()?;
        let row = change.newest_row(route.store);
        let key = read_terms(&dependency.key, route.store, route.trace, row, &mut self.tuples);
        let group = GroupKey { key, parent: token.group, edge: dependency.edge, step: change.from };
        Some((group, Participant::new(route.trace, token.sides), row[dependency.column]))
    }

    /// Looks up together the groups that steps have left open. `tokens` are those of all traces.
    pub fn resolve(&mut self, tokens: &mut [Tokens]) {
        self.groups.resolve(
            &mut self.deferred,
            |&(.., marks)| marks,
            |&(_, (trace, place, _)), number, _| tokens[trace][place as usize].group = number + 1,
        );
    }

    #[inline(always)]
    fn put_moved(&self, tokens: &mut Tokens) {
        match (&mut tokens[..], &self.moved[..]) {
            ([only], [moved]) => *only = *moved,
            ([first, second], [moved, next]) => {
                *first = *moved;
                *second = *next;
            }
            (_, moved) => {
                tokens.clear();
                tokens.extend_from_slice(moved);
            }
        }
    }

    /// Moves `tokens` through `steps`, and tells `arrive` of each accepting edge that they take.
    #[inline(never)]
    pub fn walk<'a>(
        &mut self,
        route: Route<'a>,
        tokens: &mut Tokens,
        steps: Range<u32>,
        arrive: &mut impl FnMut(Arrival<'a>),
    ) {
        let mut step = steps.start;
        while step < steps.end && !tokens.is_empty() {
            let event = route.store.event(route.trace, step);
            let arrivals = self.arrivals;
            let position = Position { row: event.unwrap_or(route.store.empty_row()), step, may_defer: false };
            self.moved.clear();
            for token in tokens.iter() {
                for edge in &route.plan.states[token.state as usize].edges {
                    if event.is_some() || !self.can_skip(edge, step) {
                        self.take(route, *token, edge, position, arrive);
                    }
                }
            }
            let is_idle = event.is_none() && tokens[..] == self.moved[..];
            self.put_moved(tokens);
            // Each side has reached this step, so it can meet a trace of another side that ends here.
            for token in tokens.iter() {
                for (ending_side, edge) in route.plan.states[token.state as usize].endings.iter().enumerate() {
                    let others = Token { sides: token.sides & !(1 << ending_side), ..*token };
                    if !self.can_skip(edge, step) {
                        self.take(route, others, edge, position, arrive);
                    }
                }
            }
            step = match &self.empties {
                // If an empty step changed nothing, neither will the empty steps after it.
                Some(empties) if is_idle && arrivals == self.arrivals => {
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
            let known_rows = route.store.rows_before(route.trace, from);
            for row in route.store.rows_from(route.trace, known_rows) {
                empties.note(route, row);
            }
        }
    }

    #[inline]
    fn can_skip(&self, edge: &Edge, step: u32) -> bool {
        self.empties.as_ref().is_some_and(|empties| empties.can_skip(edge, step))
    }

    /// Takes the edges that accept because the trace has ended.
    pub fn end<'a>(&mut self, route: Route<'a>, tokens: Tokens, arrive: &mut impl FnMut(Arrival<'a>)) {
        let position = Position { row: &[], step: route.store.trace(route.trace).steps - 1, may_defer: false };
        for token in tokens {
            for (ending_side, edge) in route.plan.states[token.state as usize].endings.iter().enumerate() {
                self.take(route, Token { sides: token.sides & 1 << ending_side, ..token }, edge, position, arrive);
            }
        }
    }

    /// Moves `token` along `edge`, for those of its sides that pass the edge's filters.
    #[inline(always)]
    fn take<'a>(
        &mut self,
        route: Route<'a>,
        token: Token,
        edge: &Edge,
        Position { row, step, may_defer }: Position<'a>,
        arrive: &mut impl FnMut(Arrival<'a>),
    ) {
        let Route { store, trace, .. } = route;
        let passed = passing_sides(edge, token.sides, route, row);
        for variant in &edge.variants {
            let sides = passed & variant.sides;
            let group = |tuples: &mut Tuples| {
                let key = read_terms(&variant.key, store, trace, row, tuples);
                GroupKey { key, parent: token.group, edge: edge.id, step }
            };
            match edge.target {
                _ if sides == 0 => {}
                Target::Accept { rest } => {
                    let group = group(&mut self.tuples);
                    let rest = &route.plan.rests[rest];
                    self.arrivals += 1;
                    arrive(Arrival { group, rest, trace, sides, marks: self.marks(route.plan, token), store, row });
                }
                Target::Stay => self.moved.push(Token { sides, ..token }),
                // A group's path need not name the steps at which it took this key: they are all the others.
                Target::State { .. } if self.empties.is_some() && is_idle_loop(route, row, edge, variant) => {
                    self.moved.push(Token { sides, ..token })
                }
                Target::State { state, mark } => {
                    let key = group(&mut self.tuples);
                    let mut token = Token { state, sides, ..token };
                    let mut marks = self.marks(route.plan, token);
                    if let Some(mark) = mark {
                        marks[mark] = step;
                    }
                    if may_defer {
                        self.deferred.push((key.by_field(), (trace, self.moved.len() as u32, marks)));
                    } else {
                        let group = self.groups.number_after_parent(key, || marks);
                        token.group = group + 1;
                        if self.loners.as_mut().is_some_and(|loners| loners.park(Loner { group, state, trace, sides }))
                        {
                            continue;
                        }
                    }
                    self.moved.push(token);
                }
            }
        }
    }

    #[inline(always)]
    pub fn marks(&self, plan: &JoinPlan, token: Token) -> Marks {
        if token.group > 0 && plan.has_marks { self.groups.get(token.group - 1).1 } else { [0; _] }
    }

    pub fn make_room_like(&mut self, other: &Self) {
        self.groups.make_room_like(&other.groups);
    }

    pub fn group_count(&self) -> usize {
        self.groups.len()
    }

    pub fn bytes(&self) -> usize {
        self.groups.bytes() + self.tuples.bytes() + self.loners.as_ref().map_or(0, Loners::bytes)
    }
}
