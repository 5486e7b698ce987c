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

use crate::crew::Crew;
use crate::matches::Matches;
use crate::plan::atoms::Mask;
use crate::plan::join::JoinPlan;
use crate::store::{Change, Store};
use crate::thresholds;
use crate::warm::touch;
use accepting::AcceptingGroups;
use route::Route;
use walker::{Tokens, Walker};

/// From this many tokens on one trace, comparing it with each other trace may be cheaper.
pub(crate) const MANY_TOKENS: usize = if thresholds::ARE_TINY { 4 } else { 64 };
/// About 2 GB of groups. A join whose tokens grow gives way to the fallback before it takes more.
const MOST_GROWN_GROUPS: usize = 30_000_000;

pub(crate) struct Join {
    walker: Walker,
    /// Per trace.
    tokens: Vec<Tokens>,
    accepting: AcceptingGroups,
    /// Set once the fallback would cost less.
    pub overgrown: bool,
}

impl Join {
    pub fn new(crew: Crew) -> Self {
        Self { walker: Walker::default(), tokens: Vec::new(), accepting: AcceptingGroups::new(crew), overgrown: false }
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
        self.warm(route, changes);
        let can_step = Walker::can_step(route);
        let mut newcomers = newcomers.iter().peekable();
        for (place, change) in changes.iter().enumerate() {
            let new_sides = newcomers.next_if(|(next, _)| *next == place).map_or(0, |&(_, sides)| sides);
            if can_step && new_sides == 0 && change.from + 1 == change.to && !change.ended {
                let Self { walker, tokens, accepting, .. } = self;
                walker.step(
                    route_of(change),
                    &mut tokens[change.trace],
                    change,
                    #[inline(always)]
                    |arrival| accepting.add(&arrival, route.plan, matches),
                );
            } else {
                self.read_slowly(route_of(change), change, new_sides, matches);
            }
        }
        self.walker.resolve(&mut self.tokens);
        self.accepting.take_queued(route.plan, route.store, matches);
    }

    fn warm(&self, route: Route<'_>, changes: &[Change]) {
        let newest = || changes.iter().filter_map(|change| Some((change, self.tokens[change.trace].last()?)));
        touch(newest().map(|(_, token)| token.sides.into()));
        if route.plan.has_marks {
            let marked =
                |(change, &token): (&Change, _)| route.store.row(change.trace, self.walker.marks(route.plan, token)[0]);
            touch(newest().filter_map(|newest| Some(marked(newest).last()?.0)));
        }
    }

    /// Reads any change but the usual one, which is a single event of a trace that neither ends nor gains a side.
    #[inline(never)]
    fn read_slowly(&mut self, route: Route<'_>, change: &Change, new_sides: Mask, matches: &mut Matches) {
        let Self { walker, tokens, accepting, overgrown } = self;
        let tokens = &mut tokens[change.trace];
        let mut walk = |tokens: &mut Tokens, mut from: u32| {
            // Tokens that grow are watched on the way, since a whole trace may be read at once.
            while from < change.to && !*overgrown && !tokens.is_empty() {
                let to = if route.plan.grows { change.to.min(from + MANY_TOKENS as u32) } else { change.to };
                walker.walk(route, tokens, from..to, &mut |arrival| accepting.add(&arrival, route.plan, matches));
                *overgrown = tokens.len() > MANY_TOKENS
                    && (tokens.len() * 8 > route.store.traces.len()
                        || walker.group_count() + accepting.group_count() > MOST_GROWN_GROUPS);
                from = to;
            }
        };
        walk(tokens, change.from);
        if new_sides != 0 {
            let mut more = walker::start(new_sides);
            walk(&mut more, 0);
            tokens.extend_from_slice(&more);
        }
        if change.ended && !*overgrown {
            walker.end(route, std::mem::take(tokens), &mut |arrival| accepting.add(&arrival, route.plan, matches));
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
        self.walker.bytes() + size_of_val(&self.tokens[..]) + self.accepting.bytes()
    }
}
