//! The commonest rule: equal keys have one value, as in `G (p.request == q.request -> p.response == q.response)`.
//!
//! A trace that has come to such a state arrives at every step, and nothing else has to be decided on the way.

use super::{Edge, Target};
use crate::plan::atoms::Mask;
use crate::plan::rest::{Index, Rest, Source};
use crate::store::Term;

pub(crate) struct Dependency {
    /// The id of the state's one exit.
    pub edge: u32,
    pub key: Vec<Term>,
    /// The one that must follow from the key.
    pub column: usize,
}

const BOTH_SIDES: Mask = 0b11;

impl Dependency {
    /// Takes the exits of a state that every event stays in.
    pub fn of(exits: &[Edge], rests: &[Rest]) -> Option<Self> {
        let [Edge { id, target: Target::Accept { rest }, filters, variants, .. }] = exits else { return None };
        let ([variant], []) = (&variants[..], &filters[..]) else { return None };
        let rest = &rests[*rest];
        let [Source { mark: None, terms }] = &rest.sources[0][..] else { return None };
        let [Term::Column(column)] = terms[..] else { return None };
        let is_mutual =
            rest.index == Index::Summary && variant.sides == BOTH_SIDES && rest.sources[0] == rest.sources[1];
        is_mutual.then(|| Self { edge: *id, key: variant.key.to_vec(), column })
    }
}
