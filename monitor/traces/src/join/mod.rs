//! The search for deciding tuples as a streaming join.

mod boxes;
mod empties;
mod forest;
mod pools;
pub(crate) mod probe;
mod search;
mod summary;
mod sweep;
pub(crate) mod tree;
pub(crate) mod walker;

use crate::engine::{Change, Matches};
use crate::plan::atoms::Mask;
use crate::plan::join::JoinPlan;
use crate::store::Store;
use crate::warm::{BATCH, touch};
use pools::{Pools, Queue};
use walker::{Arrival, Route, Tokens, Walker};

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
    /// Reads each change for the sides that its trace stands for already, and all of the trace for its `newcomers`.
    pub fn advance<'a>(&mut self, route: Route<'a>, changes: &[Change], newcomers: &[Mask], matches: &mut Matches) {
        let Self { walker, tokens, pools, overgrown } = self;
        let (store, route_of) = (route.store, |change: &Change| Route { trace: change.trace, ..route });
        tokens.resize_with(store.traces.len(), Tokens::new);
        changes.iter().for_each(|change| walker.note_events(route_of(change), change.from));
        touch(
            changes
                .iter()
                .map(|change| &tokens[change.trace as usize])
                .map(|tokens| tokens.first().map_or(0, |token| token.word())),
        );
        walker.warm(changes.iter().map(|change| (route_of(change), &tokens[change.trace as usize], change.from)));
        let mut queue = Queue::default();
        let mut arrive = |arrival: Arrival<'a, '_>| {
            if queue.add(arrival) >= BATCH {
                pools.take(&mut queue, &route.plan.rests, &store.values, matches);
            }
        };
        for (change, &newcomers) in changes.iter().zip(newcomers) {
            let (route, tokens, end) =
                (route_of(change), &mut tokens[change.trace as usize], store.trace(change.trace).steps);
            let mut walk = |tokens: &mut Tokens, mut from: u32| {
                // Tokens that grow are watched on the way, since a whole trace may be read at once.
                while from < end && !*overgrown {
                    let to = if route.plan.grows { end.min(from + MANY_TOKENS as u32) } else { end };
                    walker.walk(route, tokens, from..to, &mut arrive);
                    *overgrown = tokens.len() > MANY_TOKENS
                        && (tokens.len() * 8 > store.traces.len() || walker.group_count() > MOST_GROWN_GROUPS);
                    from = to;
                }
            };
            walk(tokens, change.from);
            if newcomers != 0 {
                let mut more = walker::start(newcomers);
                walk(&mut more, 0);
                tokens.extend(more);
            }
            if store.has_ended(change.trace) && !*overgrown {
                walker.end(route, std::mem::take(tokens), &mut arrive);
            }
        }
        pools.take(&mut queue, &route.plan.rests, &store.values, matches);
    }

    /// Takes the arrivals that were held back.
    pub fn settle(&mut self, plan: &JoinPlan, store: &Store, matches: &mut Matches) {
        self.pools.sweep.take(&plan.rests, &store.values, matches);
    }

    pub fn bytes(&self) -> usize {
        self.walker.bytes() + size_of_val(&self.tokens[..]) + self.pools.bytes()
    }
}
