//! What scouts have seen of accepting groups, and which of their members may have a partner.
//!
//! A group is known only by a hash. Two that share one are taken for one, which can add candidates but lose none.
//! The hash also picks the group's *lot*, which is small enough to be searched in the cache.

use hashbrown::{HashMap, HashSet};

use super::arrival::Participant;
use super::sieve::{Point, sift};
use crate::cell::Cell;
use crate::plan::sieve::Sieve;
use crate::thresholds;

pub(crate) const LOTS: usize = if thresholds::ARE_TINY { 2 } else { 256 };
/// The group of a point holds the number of its sieve in its lowest bits.
pub(crate) const MOST_SIEVES: usize = 64;
/// Tests keep few bits, so that groups often share a hash.
const KEPT_BITS: u32 = if thresholds::ARE_TINY { 0x3ff } else { u32::MAX };

/// A member of a group in which only members that are unlike each other can be partners.
#[derive(Clone, Copy)]
pub(crate) struct Sighting {
    pub group: u32,
    pub participant: Participant,
    pub likeness: Cell,
}

impl Sighting {
    /// The likeness of one that may be any member's partner, or its own. No value has these bits.
    pub const UNLIKE_ALL: Cell = Cell(u64::MAX);
}

/// Items in the order of their lots, once they are sorted.
struct ByLot<T> {
    items: Vec<T>,
    /// Until they are sorted, each item's lot.
    lots: Vec<u8>,
    /// After that, where each lot begins, and the last ends.
    starts: Vec<usize>,
}

impl<T> Default for ByLot<T> {
    fn default() -> Self {
        Self { items: Vec::new(), lots: Vec::new(), starts: Vec::new() }
    }
}

impl<T: Copy> ByLot<T> {
    #[inline(always)]
    fn push(&mut self, hash: u64, item: T) {
        self.items.push(item);
        self.lots.push(((hash >> 32) as usize % LOTS) as u8);
    }

    /// Leaves this one empty, with its room.
    fn take_sorted(&mut self) -> Self {
        let Some(&any) = self.items.first() else { return Self::default() };
        let mut starts = vec![0; LOTS + 1];
        for &lot in &self.lots {
            starts[usize::from(lot) + 1] += 1;
        }
        for lot in 0..LOTS {
            starts[lot + 1] += starts[lot];
        }
        let mut items = vec![any; self.items.len()];
        let mut next = starts.clone();
        for (item, lot) in self.items.drain(..).zip(self.lots.drain(..)) {
            items[next[usize::from(lot)]] = item;
            next[usize::from(lot)] += 1;
        }
        Self { items, lots: Vec::new(), starts }
    }

    fn lot(&self, lot: usize) -> &[T] {
        if self.items.is_empty() { &[] } else { &self.items[self.starts[lot]..self.starts[lot + 1]] }
    }
}

#[derive(Default)]
pub(crate) struct Sightings {
    values: ByLot<Sighting>,
    points: ByLot<Point>,
}

impl Sightings {
    #[inline(always)]
    pub fn add_value(&mut self, group: u64, participant: Participant, likeness: Cell) {
        self.values.push(group, Sighting { group: group as u32 & KEPT_BITS, participant, likeness });
    }

    #[inline(always)]
    pub fn add_point(&mut self, group: u64, participant: Participant, sieve: usize, place: [f64; 2]) {
        let number = (group as u32 & KEPT_BITS) >> 1 & !(MOST_SIEVES as u32 - 1) | sieve as u32;
        self.points.push(group, Point::new(number, participant, place));
    }

    /// Only what this gives can be read by lot.
    pub fn take_sorted(&mut self) -> Self {
        Self { values: self.values.take_sorted(), points: self.points.take_sorted() }
    }
}

/// The sightings of some groups, from all scouts.
#[derive(Default)]
pub(crate) struct Lot {
    pub values: Vec<Sighting>,
    pub points: Vec<Point>,
}

impl Lot {
    pub fn gather(all: &[Sightings], lot: usize) -> Self {
        Self {
            values: all.iter().map(|some| some.values.lot(lot)).collect::<Vec<_>>().concat(),
            points: all.iter().map(|some| some.points.lot(lot)).collect::<Vec<_>>().concat(),
        }
    }

    /// Each with its group.
    pub fn members(&self) -> impl Iterator<Item = (u32, Participant)> {
        let values = self.values.iter().map(|sighting| (sighting.group, sighting.participant));
        values.chain(self.points.iter().map(|point| (point.group(), point.participant)))
    }

    /// The members that may have a partner, group after group. A member may be listed twice.
    pub fn candidates(mut self, sieves: &[&Sieve]) -> Vec<Sighting> {
        let mut candidates = self.in_divided_groups();
        self.points.sort_unstable_by_key(Point::order);
        let mut found = Vec::new();
        for points in self.points.chunk_by(|a, b| a.group() == b.group()) {
            let group = points[0].group();
            found.clear();
            if sift(sieves[group as usize % MOST_SIEVES], points, &mut found).is_none() {
                found = (0..points.len() as u32).collect();
            }
            for &place in &found {
                let participant = points[place as usize].participant;
                candidates.push(Sighting { group, participant, likeness: Sighting::UNLIKE_ALL });
            }
        }
        candidates.sort_by_key(|candidate| candidate.group);
        candidates
    }

    fn in_divided_groups(&self) -> Vec<Sighting> {
        let mut likenesses: HashMap<u32, Cell> = HashMap::with_capacity(self.values.len().min(1 << 13));
        let mut divided = HashSet::new();
        for &Sighting { group, likeness, .. } in &self.values {
            if *likenesses.entry(group).or_insert(likeness) != likeness || likeness == Sighting::UNLIKE_ALL {
                divided.insert(group);
            }
        }
        if divided.is_empty() {
            return Vec::new();
        }
        self.values.iter().copied().filter(|sighting| divided.contains(&sighting.group)).collect()
    }
}
