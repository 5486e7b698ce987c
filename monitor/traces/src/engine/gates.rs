//! Narrows the fallback to the pairs that pass a gate together: see [`Component`](crate::plan::Component).

use hashbrown::{HashMap, HashSet};

use super::classes::{Bucket, Class};
use crate::cell::Cell;
use crate::join::scout::{Scout, Trip};
use crate::join::sightings::{LOTS, Lot, Sighting};
use crate::plan::atoms::{Atoms, members};
use crate::plan::join::JoinPlan;
use crate::store::{Store, TraceIndex};

/// One way to take traces through a gate.
#[derive(Clone, Copy)]
pub(super) struct Passage<'a> {
    gate: &'a JoinPlan,
    sifts: bool,
}

/// Where a gate asks for an ordering and for a difference, either may be the rarer, so both are tried.
pub(super) fn passages(gates: &[JoinPlan]) -> Vec<Passage<'_>> {
    let mut passages = Vec::new();
    for gate in gates {
        passages.push(Passage { gate, sifts: false });
        if gate.rests.iter().any(|rest| rest.sieve.is_some()) {
            passages.push(Passage { gate, sifts: true });
        }
    }
    passages
}

/// Buckets that may overlap. Every pair that passes the gate is in one.
pub(super) fn buckets(
    Passage { gate, sifts }: Passage<'_>,
    atoms: &Atoms,
    classes: &[Class],
    stand_ins: usize,
    store: &Store,
) -> Vec<Bucket> {
    let mut sieves = Vec::new();
    let scout = Scout::new(gate, atoms, 0, sifts.then_some(&mut sieves));
    let mut trip = Trip::new(store, None);
    let mut class_of: HashMap<TraceIndex, usize> = HashMap::new();
    for (number, class) in classes.iter().enumerate() {
        for &trace in class.traces.iter().take(stand_ins) {
            class_of.insert(trace, number);
            scout.walk(&mut trip, trace, class.sides);
        }
    }
    let sightings = [trip.sightings.take_sorted()];
    let mut buckets = Vec::new();
    for lot in 0..LOTS {
        for group in Lot::gather(&sightings, lot).candidates(&sieves).chunk_by(|a, b| a.group == b.group) {
            split(group, &class_of, &mut buckets);
        }
    }
    // Traces that have one step in common often have many.
    let mut seen = HashSet::new();
    buckets.retain(|bucket| bucket.iter().all(|side| !side.is_empty()) && seen.insert(bucket.clone()));
    buckets
}

/// No two of a group's usual members are partners, so a few unusual ones make few pairs.
fn split(group: &[Sighting], class_of: &HashMap<TraceIndex, usize>, buckets: &mut Vec<Bucket>) {
    let usual_likeness = likeness_of_most(group);
    let mut usual = [Vec::new(), Vec::new()];
    let mut unusual = [Vec::new(), Vec::new()];
    for member in group {
        let is_usual = member.likeness == usual_likeness && usual_likeness != Sighting::UNLIKE_ALL;
        let sides = if is_usual { &mut usual } else { &mut unusual };
        for side in members(member.participant.sides()) {
            sides[side].push(class_of[&member.participant.trace()]);
        }
    }
    for side in usual.iter_mut().chain(&mut unusual) {
        side.sort_unstable();
        side.dedup();
    }
    let [usual_first, usual_second] = usual;
    buckets.push(vec![unusual[0].clone(), usual_second]);
    buckets.push(vec![usual_first, unusual[1].clone()]);
    buckets.push(unusual.into());
}

/// Boyer and Moore's vote. If no likeness has a majority, any will do.
fn likeness_of_most(group: &[Sighting]) -> Cell {
    let mut leader = Sighting::UNLIKE_ALL;
    let mut lead = 0;
    for member in group {
        if lead == 0 {
            leader = member.likeness;
        }
        lead += if member.likeness == leader { 1 } else { -1 };
    }
    leader
}
