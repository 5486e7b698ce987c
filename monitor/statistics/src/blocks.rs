//! Cuts each stratum's samples into blocks of neighbours. The cuts never depend on a class or a value.

use std::collections::VecDeque;

use arrayvec::ArrayVec;
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::names::{ClassId, Digest, StratumId};

/// The sizes of a stratum's blocks, over and over. With one size, classes that take turns would always hold the same
/// places in a block, and any trend would look like a leak. These add up to a prime, so each class takes every place
/// equally often, and this order evens that out soonest for turns of up to 20 samples.
const SIZES: [usize; 12] = [6, 4, 6, 6, 6, 4, 7, 6, 4, 5, 6, 7];
pub const LARGEST: usize = 7;
/// Samples further apart in the stream than this are never compared, since drift could lie between them.
const HORIZON: u64 = 256;

/// Holds one thing for each member of a block.
pub type PerMember<T> = ArrayVec<T, LARGEST>;

/// The chosen values and then the others, and how many are chosen.
pub fn chosen_first(chosen: &[bool], values: &[f64]) -> ([f64; LARGEST], usize) {
    let mut sides = [0.0; LARGEST];
    let (mut count, mut back) = (0, values.len());
    // It has no branch, which random classes would mislead.
    for (&value, &chosen) in values.iter().zip(chosen) {
        back -= usize::from(!chosen);
        sides[std::hint::select_unpredictable(chosen, count, back)] = value;
        count += usize::from(chosen);
    }
    (sides, count)
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub class: ClassId,
    /// `None` for a text.
    pub number: Option<f64>,
    /// Which text or code it is. All other numbers have one bin.
    pub bin: u8,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub stratum: StratumId,
    pub members: SmallVec<[Member; LARGEST]>,
    opened_at: u64,
    size: usize,
}

impl Block {
    /// Whether its values go both up and down. Texts count in the order in which they were first seen.
    pub fn zigzags(&self) -> bool {
        let height = |member: &Member| member.number.unwrap_or(f64::from(member.bin));
        let (mut rises, mut falls) = (false, false);
        for pair in self.members.windows(2) {
            rises |= height(&pair[0]) < height(&pair[1]);
            falls |= height(&pair[0]) > height(&pair[1]);
        }
        rises && falls
    }
}

/// The blocks that are still filling: at most `HORIZON`, however many strata there are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OpenBlocks {
    blocks: HashMap<Digest, Block>,
    /// When blocks were opened, oldest first. Some have been closed since.
    openings: VecDeque<(u64, Digest)>,
    /// Each stratum's place in `SIZES`.
    places: HashMap<StratumId, usize>,
}

impl OpenBlocks {
    /// Adds sample number `now`, and returns its block if that is full.
    pub fn add(&mut self, now: u64, digest: Digest, stratum: StratumId, member: Member) -> Option<Block> {
        let block = self.blocks.entry(digest).or_insert_with(|| {
            self.openings.push_back((now, digest));
            let place = self.places.entry(stratum).or_default();
            *place = (*place + 1) % SIZES.len();
            Block { stratum, members: SmallVec::new(), opened_at: now, size: SIZES[*place] }
        });
        block.members.push(member);
        if block.members.len() < block.size {
            return None;
        }
        self.blocks.remove(&digest)
    }

    /// Takes a block that sample number `now` is too late to join.
    pub fn take_expired(&mut self, now: u64) -> Option<Block> {
        while let Some(&(opened_at, digest)) = self.openings.front() {
            if now - opened_at < HORIZON {
                break;
            }
            self.openings.pop_front();
            if self.blocks.get(&digest).is_some_and(|block| block.opened_at == opened_at) {
                return self.blocks.remove(&digest);
            }
        }
        None
    }
}
