//! Finds entries by key in an array that the caller keeps.
//!
//! It holds only hashes and places, so it stays in the cache, and entries that were made together lie together.

use std::hash::{BuildHasher, Hash};

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::thresholds;

#[derive(Default)]
pub(crate) struct Directory {
    slots: HashTable<Slot>,
    hasher: DefaultHashBuilder,
}

#[derive(Clone, Copy)]
struct Slot {
    hash: u32,
    place: u32,
}

/// Tests keep few bits, so that guesses are often wrong.
const KEPT_BITS: u32 = if thresholds::ARE_TINY { 0xff } else { u32::MAX };

/// Spreads a hash over 64 bits, since the table reads both the lowest and the highest.
#[inline(always)]
fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Directory {
    #[inline(always)]
    fn hash(&self, key: impl Hash) -> u32 {
        self.hasher.hash_one(key) as u32 & KEPT_BITS
    }

    /// For each key, the place of an entry that is most likely its own. The caller must check the entry's key, but
    /// `u32::MAX` means that there is none.
    #[inline]
    pub fn guess(&self, keys: impl Iterator<Item = impl Hash>) -> Vec<u32> {
        let first_candidate = |hash: u32| (hash, self.slots.find(spread(hash), |_| true));
        let candidates: Vec<(u32, Option<&Slot>)> = keys.map(|key| first_candidate(self.hash(key))).collect();
        // The slots are read in a short loop of their own, so that many cache misses overlap.
        let place = |&(hash, candidate): &(u32, Option<&Slot>)| match candidate {
            Some(slot) if slot.hash == hash => slot.place,
            Some(_) => self.first_with(hash),
            None => u32::MAX,
        };
        candidates.iter().map(place).collect()
    }

    #[inline(never)]
    fn first_with(&self, hash: u32) -> u32 {
        self.find_hashed(hash, |_| true).unwrap_or(u32::MAX)
    }

    /// `has_key` tells whether the entry at a place is the one that is sought.
    #[inline]
    pub fn find(&self, key: impl Hash, has_key: impl Fn(u32) -> bool) -> Option<u32> {
        self.find_hashed(self.hash(key), has_key)
    }

    #[inline(always)]
    fn find_hashed(&self, hash: u32, has_key: impl Fn(u32) -> bool) -> Option<u32> {
        Some(self.slots.find(spread(hash), |slot| slot.hash == hash && has_key(slot.place))?.place)
    }

    /// The key must not be there yet.
    #[inline]
    pub fn add(&mut self, key: impl Hash, place: u32) {
        let hash = self.hash(key);
        self.slots.insert_unique(spread(hash), Slot { hash, place }, |slot| spread(slot.hash));
    }

    pub fn make_room(&mut self, keys: usize) {
        self.slots.reserve(keys, |slot| spread(slot.hash));
    }

    pub fn remove(&mut self, key: impl Hash, place: u32) {
        let hash = spread(self.hash(key));
        if let Ok(slot) = self.slots.find_entry(hash, |slot| slot.place == place) {
            slot.remove();
        }
    }

    pub fn bytes(&self) -> usize {
        self.slots.allocation_size()
    }
}
