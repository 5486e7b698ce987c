//! Finds entries by key in an array that the caller keeps.
//!
//! It holds only hashes and places, so it stays in the cache, and entries that were made together lie together.

use std::hash::{BuildHasher, Hash};

use hashbrown::{DefaultHashBuilder, HashTable};

#[derive(Default)]
pub struct Directory {
    slots: HashTable<Slot>,
    hasher: DefaultHashBuilder,
}

#[derive(Clone, Copy)]
struct Slot {
    hash: u32,
    place: u32,
}

/// The table reads both the lowest and the highest bits.
#[inline(always)]
fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Directory {
    #[inline(always)]
    fn hash(&self, key: impl Hash) -> u32 {
        self.hasher.hash_one(key) as u32
    }

    /// Most likely the place of `key`, or else `u32::MAX`. It reads no entry, so a loop of guesses waits for memory
    /// only once.
    #[inline(always)]
    pub fn guess(&self, key: impl Hash) -> u32 {
        let hash = self.hash(key);
        self.slots.find(spread(hash), |slot| slot.hash == hash).map_or(u32::MAX, |slot| slot.place)
    }

    /// `has_key` tells whether the entry at a place is the one that is sought.
    #[inline]
    pub fn find(&self, key: impl Hash, has_key: impl Fn(u32) -> bool) -> Option<u32> {
        let hash = self.hash(key);
        Some(self.slots.find(spread(hash), |slot| slot.hash == hash && has_key(slot.place))?.place)
    }

    /// Takes a key that is not there yet.
    #[inline]
    pub fn add(&mut self, key: impl Hash, place: u32) {
        let hash = self.hash(key);
        self.slots.insert_unique(spread(hash), Slot { hash, place }, |slot| spread(slot.hash));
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
