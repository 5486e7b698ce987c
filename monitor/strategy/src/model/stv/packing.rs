//! Global states as a few machine words, and the table that numbers them.

use std::hint::black_box;

use super::automaton::LocalId;
use crate::StateId;

/// Where one agent's local state lies in a packed global state.
#[derive(Clone, Copy)]
pub(super) struct Field {
    word: usize,
    shift: u32,
    mask: u64,
}

impl Field {
    /// Fields of these widths, none of which straddles two words, and the number of words.
    pub fn lay_out(widths: impl Iterator<Item = u32>) -> (Vec<Self>, usize) {
        let (mut word, mut used) = (0, 0);
        let place = |width: u32| {
            if used + width.max(1) > 64 {
                (word, used) = (word + 1, 0);
            }
            used += width;
            Self { word, shift: used - width, mask: (1 << width) - 1 }
        };
        let fields = widths.map(place).collect();
        (fields, word + 1)
    }

    #[inline]
    pub fn get(self, key: &[u64]) -> LocalId {
        (key[self.word] >> self.shift & self.mask) as LocalId
    }

    #[inline]
    pub fn set(self, key: &mut [u64], local: LocalId) {
        key[self.word] = key[self.word] & !(self.mask << self.shift) | u64::from(local) << self.shift;
    }
}

/// Numbers keys in order of arrival.
///
/// Exploration spends its time on this table's cache misses. Unlike a general hash table, it can take a batch of keys
/// and wait for all their misses at once.
pub(super) struct Numbering<const WORDS: usize> {
    pub keys: Vec<[u64; WORDS]>,
    /// Open addressing. A slot is 0, or a state's number plus 1 with spare hash bits above it.
    slots: Vec<u32>,
}

impl<const WORDS: usize> Numbering<WORDS> {
    pub fn new() -> Self {
        Self { keys: Vec::new(), slots: vec![0; 64] }
    }

    /// Both tables grow by doubling, and the allocator holds on to the outgrown ones for a moment.
    pub fn bytes(&self) -> usize {
        const MOST_OUTGROWN: usize = 256 << 20;
        let in_use = 8 * WORDS * self.keys.len() + 4 * self.slots.len();
        in_use + in_use.min(MOST_OUTGROWN)
    }

    #[inline]
    fn hash(key: &[u64; WORDS]) -> u64 {
        key.iter().fold(0x243f_6a88_85a3_08d3, |hash: u64, word| {
            let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
            (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xbf58_476d_1ce4_e5b9)
        })
    }

    /// The first slot to try, and the hash bits that a slot for this key has above the number.
    #[inline]
    fn home(&self, key: &[u64; WORDS]) -> (usize, u32) {
        let hash = Self::hash(key);
        ((hash >> (64 - self.slots.len().ilog2())) as usize, hash as u32 & !self.number_mask())
    }

    #[inline]
    fn number_mask(&self) -> u32 {
        (self.slots.len() - 1) as u32
    }

    /// Replaces `numbers` by the number of each key in `batch`.
    pub fn number_all(&mut self, batch: &[[u64; WORDS]], numbers: &mut Vec<StateId>) {
        while 4 * (self.keys.len() + batch.len()) > 3 * self.slots.len() {
            self.grow();
        }
        numbers.clear();
        numbers.extend(batch.iter().map(|key| self.slots[self.home(key).0] & self.number_mask()));
        if !self.keys.is_empty() {
            black_box(numbers.iter().fold(0, |sum, &slot| sum ^ self.keys[slot.saturating_sub(1) as usize][0]));
        }
        for (key, number) in batch.iter().zip(numbers) {
            *number = self.number(key);
        }
    }

    #[inline]
    fn number(&mut self, key: &[u64; WORDS]) -> StateId {
        let ((mut index, tag), mask) = (self.home(key), self.number_mask());
        loop {
            let slot = self.slots[index];
            if slot == 0 {
                self.keys.push(*key);
                self.slots[index] = tag | self.keys.len() as u32;
                return self.keys.len() as StateId - 1;
            }
            if slot & !mask == tag && self.keys[(slot & mask) as usize - 1] == *key {
                return (slot & mask) - 1;
            }
            index = (index + 1) & mask as usize;
        }
    }

    fn grow(&mut self) {
        const BATCH: usize = 64;
        let size = 2 * std::mem::take(&mut self.slots).len();
        self.slots = vec![0; size];
        for (batch, first) in self.keys.chunks(BATCH).zip((1..).step_by(BATCH)) {
            black_box(batch.iter().fold(0, |sum, key| sum ^ self.slots[self.home(key).0]));
            for (key, number) in batch.iter().zip(first..) {
                let (mut index, tag) = self.home(key);
                while self.slots[index] != 0 {
                    index = (index + 1) & (size - 1);
                }
                self.slots[index] = tag | number;
            }
        }
    }
}
