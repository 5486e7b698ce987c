//! Leaves out of a count the [twins](crate::engine::classes::Class) that could not add to it, as with equal ballots.

use crate::engine::classes::Class;
use crate::store::{Store, TraceIndex};

const NONE: u32 = u32::MAX;

/// The traces that come after more twins than the cap. Each has the partners of the first, with the two swapped.
pub(super) struct Surplus {
    /// Per trace, the place in `firsts` of its class, if it is surplus or the first of a class that has some.
    places: Vec<u32>,
    /// Each with its partners, once they are known.
    firsts: Vec<(TraceIndex, Vec<TraceIndex>)>,
}

impl Surplus {
    pub fn new(store: &Store, classes: Vec<Class>, cap: usize) -> Self {
        let mut places = vec![NONE; store.traces.len()];
        let mut firsts = Vec::new();
        // One more than the cap, since a trace may be no partner of itself.
        for Class { traces, .. } in classes.iter().filter(|class| class.traces.len() > cap + 1) {
            for &trace in traces[..1].iter().chain(&traces[cap + 1..]) {
                places[trace] = firsts.len() as u32;
            }
            firsts.push((traces[0], Vec::new()));
        }
        Self { places, firsts }
    }

    pub fn has(&self, trace: TraceIndex) -> bool {
        self.firsts.get(self.places[trace] as usize).is_some_and(|(first, _)| *first != trace)
    }

    /// Must hear of each trace that is not surplus.
    pub fn note(&mut self, trace: TraceIndex, partners: &[TraceIndex]) {
        if let Some((_, known)) = self.firsts.get_mut(self.places[trace] as usize) {
            *known = partners.to_vec();
        }
    }

    /// For a trace that is surplus, once its earlier twins have been noted.
    pub fn partners(&self, trace: TraceIndex) -> Vec<TraceIndex> {
        let (first, partners) = &self.firsts[self.places[trace] as usize];
        swapped(partners, [*first, trace])
    }
}

/// Turns the partners of one twin into those of another.
pub(super) fn swapped(partners: &[TraceIndex], [one, other]: [TraceIndex; 2]) -> Vec<TraceIndex> {
    let swap = |&partner: &TraceIndex| match partner {
        _ if partner == one => other,
        _ if partner == other => one,
        _ => partner,
    };
    partners.iter().map(swap).collect()
}
