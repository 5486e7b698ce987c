//! Finds, on every core, the traces that may be in a deciding tuple. As a rule they are few, and an engine that reads
//! only those finds all that it would among the others too.
//!
//! The traces are scouted in *stretches*, and the sightings are then searched by lot. Neither depends on the number of
//! threads, and so the shortlist does not.

use std::sync::Mutex;

use super::admission;
use super::parts::Cursor;
use crate::TraceId;
use crate::crew::Crew;
use crate::join::scout::{Scout, Trip};
use crate::join::sightings::{LOTS, Lot, Sightings};
use crate::ltl::{Automaton, TooLarge};
use crate::plan::goal::PartId;
use crate::plan::sieve::Sieve;
use crate::plan::{Component, Method, Plan};
use crate::store::{Store, TraceIndex, TraceSet};
use crate::thresholds;

/// Few enough for a stretch's sightings to be sorted in the cache.
const STEPS_PER_STRETCH: usize = if thresholds::ARE_TINY { 5 } else { 1 << 14 };

pub(crate) struct Shortlister<'a> {
    plan: &'a Plan,
    automata: &'a [Automaton],
    lone_parts: Vec<PartId>,
    /// One for each component. Without a scout, every trace that it admits is on the shortlist.
    scouts: Vec<Option<Scout<'a>>>,
    sieves: Vec<&'a Sieve>,
}

/// What has been seen of some traces.
#[derive(Default)]
pub(crate) struct Survey {
    pub sightings: Vec<Sightings>,
    /// The traces that are on the shortlist whatever the sightings show.
    pub unscouted: Vec<TraceIndex>,
}

impl<'a> Shortlister<'a> {
    pub fn new(plan: &'a Plan, automata: &'a [Automaton]) -> Self {
        let mut sieves = Vec::new();
        let mut scouts = Vec::new();
        for (component, seed) in plan.components().zip(0..) {
            let join = match &component.method {
                Method::Join(join) if join.sides == 2 && !join.grows => Some(join),
                _ => component.gates.first(),
            };
            scouts.push(join.map(|join| Scout::new(join, &plan.atoms, seed, Some(&mut sieves))));
        }
        Self { plan, automata, lone_parts: plan.lone_parts(), scouts, sieves }
    }

    /// In the order of the store. A tuple of none but `known` traces may be left out.
    pub fn shortlist(&self, store: &Store, known: &TraceSet, crew: &Crew) -> Vec<TraceIndex> {
        let Survey { sightings, unscouted } = self.survey(store, None, crew);
        let lots = if self.scouts.iter().any(Option::is_some) { LOTS } else { 0 };
        let candidates = crew.map((0..lots).collect(), |lot| self.candidates(Lot::gather(&sightings, lot), known));
        let mut listed = TraceSet::default();
        for &trace in candidates.iter().flatten().chain(&unscouted) {
            listed.insert(trace);
        }
        store.indexes().filter(|&trace| listed.contains(trace)).collect()
    }

    /// For `numbers`, see [`Trip`].
    pub fn survey(&self, store: &Store, numbers: Option<&[TraceId]>, crew: &Crew) -> Survey {
        let mut stretches = Vec::new();
        let mut first = 0;
        let mut steps = 0;
        for (place, trace) in store.traces.iter().enumerate() {
            steps += trace.steps as usize;
            if steps >= STEPS_PER_STRETCH || place + 1 == store.traces.len() {
                stretches.push(first..place + 1);
                first = place + 1;
                steps = 0;
            }
        }
        // A trip's room, and the transitions that its automata have built, serve the next stretch too.
        let idle = Mutex::new(Vec::new());
        let scouted = crew.map(stretches, |stretch| {
            let spare = idle.lock().ok().and_then(|mut idle| idle.pop());
            let (mut trip, mut automata) = spare.unwrap_or_else(|| (Trip::new(store, numbers), self.automata.to_vec()));
            let mut cursors = vec![Cursor::START; self.plan.parts.len()];
            let mut unscouted = Vec::new();
            for trace in stretch.map(TraceIndex::new).filter(|&trace| store.trace(trace).steps > 0) {
                // If an automaton has outgrown its budget, the engine will say so.
                if self.scout(&mut trip, &mut automata, &mut cursors, trace).unwrap_or(true) {
                    unscouted.push(trip.number(trace));
                }
            }
            let sightings = trip.sightings.take_sorted();
            if let Ok(mut idle) = idle.lock() {
                idle.push((trip, automata));
            }
            (sightings, unscouted)
        });
        let (sightings, unscouted): (_, Vec<_>) = scouted.into_iter().unzip();
        Survey { sightings, unscouted: unscouted.concat() }
    }

    /// Returns whether a component without a scout admits the trace.
    fn scout(
        &self,
        trip: &mut Trip<'_>,
        automata: &mut [Automaton],
        cursors: &mut [Cursor],
        trace: TraceIndex,
    ) -> Result<bool, TooLarge> {
        for &part in &self.lone_parts {
            cursors[part] = Cursor::START;
            cursors[part].advance(self.plan, part, &mut automata[part], trip.store, |_| trace)?;
        }
        let store = trip.store;
        let sides =
            |component: &Component| admission::sides(component, store, trace, |part| cursors[part].state.verdict());
        let mut is_unscouted = false;
        for (component, scout) in self.plan.components().zip(&self.scouts) {
            match (sides(component), scout) {
                (0, _) => {}
                (sides, Some(scout)) => scout.walk(trip, trace, sides),
                (_, None) => is_unscouted = true,
            }
        }
        Ok(is_unscouted)
    }

    /// The traces of a lot that go on the shortlist. Some may be listed twice.
    pub fn candidates(&self, lot: Lot, known: &TraceSet) -> Vec<TraceIndex> {
        // Otherwise a match of known traces may be needed to complete one of another component.
        let matches_stand_alone = self.plan.clauses.iter().all(|clause| clause.len() == 1);
        let mut traces = Vec::new();
        for group in lot.candidates(&self.sieves).chunk_by(|a, b| a.group == b.group) {
            let members = group.iter().map(|member| member.participant.trace());
            if !(matches_stand_alone && members.clone().all(|trace| known.contains(trace))) {
                traces.extend(members);
            }
        }
        traces
    }
}
