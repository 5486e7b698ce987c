//! The search for deciding tuples as a streaming join.

mod boxes;
mod empties;
pub(crate) mod probe;
mod search;
mod summary;
pub(crate) mod tree;
pub(crate) mod walker;

use std::ops::Range;

use crate::engine::Matches;
use crate::plan::atoms::Mask;
use crate::plan::rest::Index;
use crate::store::Interner;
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

#[derive(Default)]
struct Pools {
    summaries: summary::Summaries,
    boxes: boxes::Boxes,
    searches: search::Searches,
}

impl Pools {
    #[inline]
    fn arrive(&mut self, arrival: Arrival<'_>, values: &Interner, matches: &mut Matches) {
        match arrival.rest.index {
            Index::Summary => self.summaries.arrive(&arrival, matches),
            Index::Boxes => self.boxes.arrive(&arrival, values, matches),
            Index::Search => self.searches.arrive(&arrival, values, matches),
        }
    }
}

impl Join {
    /// Reads `steps` of a trace for the sides that it stands for already, and all of it for the `admitted` ones.
    #[inline]
    pub fn advance(&mut self, route: Route<'_>, steps: Range<u32>, admitted: Mask, matches: &mut Matches) {
        let trace = route.trace as usize;
        if self.tokens.len() <= trace {
            self.tokens.resize_with(trace + 1, Tokens::new);
        }
        let Self { walker, tokens, pools, overgrown } = self;
        walker.prepare(route);
        let tokens = &mut tokens[trace];
        let mut arrive = |arrival: Arrival<'_>| pools.arrive(arrival, &route.store.values, matches);
        let mut walk = |tokens: &mut Tokens, steps: Range<u32>| {
            // Tokens that grow are watched on the way, since a whole trace may be read at once.
            let stride = if route.plan.grows { MANY_TOKENS as u32 } else { u32::MAX };
            let mut from = steps.start;
            while from < steps.end && !*overgrown {
                let to = from.saturating_add(stride).min(steps.end);
                walker.walk(route, tokens, from..to, &mut arrive);
                *overgrown = tokens.len() > MANY_TOKENS
                    && (tokens.len() * 8 > route.store.traces.len() || walker.group_count() > MOST_GROWN_GROUPS);
                from = to;
            }
        };
        walk(tokens, steps.clone());
        if admitted != 0 {
            let mut newcomers = walker::start(admitted);
            walk(&mut newcomers, 0..steps.end);
            tokens.extend(newcomers);
        }
        if route.store.has_ended(route.trace) && !*overgrown {
            walker.end(route, std::mem::take(tokens), &mut arrive);
        }
    }

    pub fn bytes(&self) -> usize {
        let Pools { summaries, boxes, searches } = &self.pools;
        self.walker.bytes() + size_of_val(&self.tokens[..]) + summaries.bytes() + boxes.bytes() + searches.bytes()
    }
}
