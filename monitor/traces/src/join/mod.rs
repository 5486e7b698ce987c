//! The search for deciding tuples as a streaming join.
//!
//! Each trace walks the automaton of a [`JoinPlan`] on its own (`walker`), and each edge that it takes puts it in a
//! group with the traces that did the same (`groups`). When it takes an accepting edge, it *arrives* in an accepting
//! group (`arrival`). There an index looks among the members for partners that also satisfy the rest (`accepting`).
//!
//! A `scout` takes the same walk but keeps no groups. Its `sightings` only tell which traces may have a partner.

mod accepting;
pub(crate) mod arrival;
mod boxes;
mod cut;
mod empties;
mod forest;
pub(crate) mod groups;
mod loners;
mod matched;
pub(crate) mod probe;
pub(crate) mod route;
pub(crate) mod scout;
mod search;
pub(crate) mod sieve;
pub(crate) mod sightings;
mod summary;
mod sweep;
pub(crate) mod tree;
mod unanimous;
pub(crate) mod walker;

use std::ops::Range;

use crate::crew::Crew;
use crate::matches::Matches;
use crate::plan::atoms::Mask;
use crate::plan::join::JoinPlan;
use crate::store::{Change, Store};
use crate::thresholds;
use accepting::AcceptingGroups;
use route::Route;
use walker::{Tokens, Walker};

/// From this many tokens on one trace, comparing it with each other trace may be cheaper.
pub(crate) const MANY_TOKENS: usize = if thresholds::ARE_TINY { 4 } else { 64 };
/// About 2 GB of groups. A join whose tokens grow gives way to the fallback before it takes more.
const MOST_GROWN_GROUPS: usize = 30_000_000;
/// It also gives way before the loners of one long trace take more steps than these to catch up.
const MOST_CATCHING_UP: usize = if thresholds::ARE_TINY { 12 } else { 4_000_000 };

fn are_too_many(tokens: &Tokens, groups: usize, store: &Store) -> bool {
    tokens.len() > MANY_TOKENS && (tokens.len() * 8 > store.traces.len() || groups > MOST_GROWN_GROUPS)
}

pub(crate) struct Join {
    walker: Walker,
    /// Per trace.
    tokens: Vec<Tokens>,
    /// If the walker parks tokens: per trace, the steps that it has been walked through.
    walked: Vec<u32>,
    accepting: AcceptingGroups,
    /// Set once the fallback would cost less.
    pub overgrown: bool,
}

impl Join {
    pub fn new(crew: Crew) -> Self {
        let accepting = AcceptingGroups::new(crew);
        Self { walker: Walker::default(), tokens: Vec::new(), walked: Vec::new(), accepting, overgrown: false }
    }

    /// Walks each changed trace on, for the sides that it stands for already. `newcomers` lists, in order, the places
    /// in `changes` whose trace has gained sides, and for those it is walked from its start. The trace of `route` is
    /// ignored.
    pub fn advance(
        &mut self,
        route: Route<'_>,
        changes: &[Change],
        newcomers: &[(usize, Mask)],
        matches: &mut Matches,
    ) {
        let route_of = |change: &Change| Route { trace: change.trace, ..route };
        self.tokens.resize_with(route.store.traces.len(), Tokens::new);
        if route.store.is_stepped() {
            for change in changes {
                self.walker.note_events(route_of(change), change.from);
            }
        }
        let can_step = Walker::can_step(route);
        let parks = self.walker.park_loners(route);
        if parks {
            self.walked.resize(route.store.traces.len(), 0);
        }
        let mut newcomers = newcomers.iter().peekable();
        for (place, change) in changes.iter().enumerate() {
            let new_sides = newcomers.next_if(|(next, _)| *next == place).map_or(0, |&(_, sides)| sides);
            if can_step && new_sides == 0 && change.from + 1 == change.to && !change.ended {
                let Self { walker, tokens, accepting, .. } = self;
                if let Some((group, participant, value)) =
                    walker.follow(route_of(change), &tokens[change.trace], change)
                {
                    accepting.unanimous.queue_value(group, participant, value);
                    continue;
                }
                walker.step(
                    route_of(change),
                    &mut tokens[change.trace],
                    change,
                    #[inline(always)]
                    |arrival| accepting.add(&arrival, route.plan, matches),
                );
            } else if parks {
                self.read_parking(route_of(change), change, new_sides, matches);
            } else {
                self.read_slowly(route_of(change), change, new_sides, matches);
            }
        }
        self.walker.resolve(&mut self.tokens);
        self.accepting.take_queued(route.plan, route.store, matches);
    }

    /// Reads any change but the usual one, which is a single event of a trace that neither ends nor gains a side.
    #[inline(never)]
    fn read_slowly(&mut self, route: Route<'_>, change: &Change, new_sides: Mask, matches: &mut Matches) {
        let mut tokens = std::mem::take(&mut self.tokens[change.trace]);
        self.walk(route, &mut tokens, change.from..change.to, matches);
        if new_sides != 0 {
            let mut more = walker::start(new_sides);
            self.walk(route, &mut more, 0..change.to, matches);
            tokens.extend_from_slice(&more);
        }
        if !change.ended {
            self.tokens[change.trace] = tokens;
        } else if !self.overgrown {
            self.walker.end(route, tokens, &mut |arrival| self.accepting.add(&arrival, route.plan, matches));
        }
    }

    /// [`Join::read_slowly`] for a walker that parks tokens. A loner catches up before its company goes on, so the
    /// same pairs meet in the same order as if it had never waited.
    #[inline(never)]
    fn read_parking(&mut self, route: Route<'_>, change: &Change, new_sides: Mask, matches: &mut Matches) {
        let trace = change.trace;
        for step in change.from..change.to {
            let mut tokens = std::mem::take(&mut self.tokens[trace]);
            self.walk(route, &mut tokens, step..step + 1, matches);
            self.tokens[trace] = tokens;
            self.walked[trace] = step + 1;
            self.walk_joined(route, matches);
        }
        if new_sides != 0 {
            let mut more = walker::start(new_sides);
            for step in 0..change.to {
                self.walk(route, &mut more, step..step + 1, matches);
                self.walk_joined(route, matches);
            }
            self.tokens[trace].extend_from_slice(&more);
        }
        if change.ended {
            self.tokens[trace] = Tokens::new();
        }
    }

    /// Takes the loners that have got company as far as their traces have come.
    fn walk_joined(&mut self, route: Route<'_>, matches: &mut Matches) {
        while let Some((token, trace, from)) = self.walker.next_joined() {
            let steps = from..self.walked[trace];
            self.overgrown |= steps.len() > MANY_TOKENS && steps.len() * self.tokens[trace].len() > MOST_CATCHING_UP;
            let mut tokens = Tokens::from_elem(token, 1);
            self.walk(Route { trace, ..route }, &mut tokens, steps, matches);
            self.tokens[trace].extend_from_slice(&tokens);
        }
    }

    fn walk(&mut self, route: Route<'_>, tokens: &mut Tokens, steps: Range<u32>, matches: &mut Matches) {
        let Self { walker, accepting, overgrown, .. } = self;
        let mut from = steps.start;
        // Tokens that grow are watched on the way, since a whole trace may be read at once.
        while from < steps.end && !*overgrown && !tokens.is_empty() {
            let to = if route.plan.grows { steps.end.min(from + MANY_TOKENS as u32) } else { steps.end };
            walker.walk(route, tokens, from..to, &mut |arrival| accepting.add(&arrival, route.plan, matches));
            *overgrown = are_too_many(tokens, walker.group_count() + accepting.group_count(), route.store);
            from = to;
        }
    }

    /// Finds the partners of the arrivals that were held back.
    pub fn sweep(&mut self, plan: &JoinPlan, store: &Store, matches: &mut Matches) {
        self.accepting.sweep.take(plan, store, matches);
    }

    pub fn make_room_like(&mut self, other: &Self) {
        self.walker.make_room_like(&other.walker);
        self.accepting.make_room_like(&other.accepting);
    }

    pub fn bytes(&self) -> usize {
        self.walker.bytes() + size_of_val(&self.tokens[..]) + size_of_val(&self.walked[..]) + self.accepting.bytes()
    }
}
