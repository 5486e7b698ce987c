//! The search for deciding tuples as a streaming join.

pub(crate) mod arrival;
mod boxes;
mod cut;
mod empties;
mod forest;
pub(crate) mod groups;
mod pools;
pub(crate) mod probe;
pub(crate) mod route;
mod search;
mod sieve;
mod summary;
mod sweep;
pub(crate) mod tree;
mod unanimous;
pub(crate) mod walker;

use crate::matches::Matches;
use crate::plan::atoms::Mask;
use crate::plan::join::JoinPlan;
use crate::store::{Change, Store};
use crate::warm::touch;
use pools::Pools;
use route::Route;
use walker::{Tokens, Walker};

/// From this many tokens on one trace, comparing it with each other trace may be cheaper.
pub(crate) const MANY_TOKENS: usize = if cfg!(test) { 4 } else { 64 };
/// About 2 GB of groups. A join whose tokens grow gives way to the fallback before it takes more.
const MOST_GROWN_GROUPS: usize = 30_000_000;

#[derive(Default)]
pub(crate) struct Join {
    walker: Walker,
    tokens: Vec<Tokens>,
    pools: Pools,
    /// Set once the fallback would cost less.
    pub overgrown: bool,
}

impl Join {
    /// Reads each change for the sides that its trace stands for already. `newcomers` are the places of changes, in
    /// order, with the sides for which all of that trace is to be read.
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
            changes.iter().for_each(|change| self.walker.note_events(route_of(change), change.from));
        }
        self.warm(route, changes);
        let (can_step, mut newcomers) = (Walker::can_step(route), newcomers.iter().peekable());
        for (place, change) in changes.iter().enumerate() {
            let new_sides = newcomers.next_if(|(next, _)| *next == place).map_or(0, |&(_, sides)| sides);
            if can_step && new_sides == 0 && change.from + 1 == change.to && !change.ended {
                let Self { walker, tokens, pools, .. } = self;
                walker.step(
                    route_of(change),
                    &mut tokens[change.trace],
                    change,
                    #[inline(always)]
                    |arrival| pools.add(&arrival, route.plan, matches),
                );
            } else {
                self.read_any(route_of(change), change, new_sides, matches);
            }
        }
        self.walker.resolve(&mut self.tokens);
        self.pools.take_queued(route.plan, route.store, matches);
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

    #[inline(never)]
    fn read_any(&mut self, route: Route<'_>, change: &Change, new_sides: Mask, matches: &mut Matches) {
        let Self { walker, tokens, pools, overgrown } = self;
        let tokens = &mut tokens[change.trace];
        let mut walk = |tokens: &mut Tokens, mut from: u32| {
            // Tokens that grow are watched on the way, since a whole trace may be read at once.
            while from < change.to && !*overgrown && !tokens.is_empty() {
                let to = if route.plan.grows { change.to.min(from + MANY_TOKENS as u32) } else { change.to };
                walker.walk(route, tokens, from..to, &mut |arrival| pools.add(&arrival, route.plan, matches));
                *overgrown = tokens.len() > MANY_TOKENS
                    && (tokens.len() * 8 > route.store.traces.len()
                        || walker.group_count() + pools.group_count() > MOST_GROWN_GROUPS);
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
            walker.end(route, std::mem::take(tokens), &mut |arrival| pools.add(&arrival, route.plan, matches));
        }
    }

    /// Takes the arrivals that were held back.
    pub fn sweep(&mut self, plan: &JoinPlan, store: &Store, matches: &mut Matches) {
        self.pools.sweep.take(plan, store, matches);
    }

    pub fn bytes(&self) -> usize {
        self.walker.bytes() + size_of_val(&self.tokens[..]) + self.pools.bytes()
    }
}
