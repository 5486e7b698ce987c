//! Small numbers for the names of classes, strata and texts.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

/// Longer names are cut for display. Their digests still tell them apart.
const LONGEST_NAME: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ClassId(pub u16);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StratumId(pub u16);

/// A hash that is the same on every machine and in every release, since it is saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest(pub u64);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(twox_hash::XxHash3_64::oneshot(bytes))
    }
}

/// Numbers the first `MOST` names in the order of their arrival.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Names<const MOST: u16> {
    numbers: HashMap<Digest, u16>,
    names: Vec<String>,
    overflowed: bool,
}

impl<const MOST: u16> Names<MOST> {
    /// `None` for a name that came after the first `MOST`.
    pub fn number(&mut self, digest: Digest, name: &str) -> Option<u16> {
        if let Some(&number) = self.numbers.get(&digest) {
            return Some(number);
        }
        let number = self.names.len() as u16;
        if number == MOST {
            self.overflowed = true;
            return None;
        }
        let mut shown: String = name.chars().take(LONGEST_NAME).collect();
        if shown.len() < name.len() {
            shown += &format!("…{:04x}", digest.0 as u16);
        }
        self.numbers.insert(digest, number);
        self.names.push(shown);
        Some(number)
    }

    pub fn name(&self, number: u16) -> Option<&str> {
        self.names.get(usize::from(number)).map(String::as_str)
    }

    pub fn count(&self) -> usize {
        self.names.len()
    }

    pub fn overflowed(&self) -> bool {
        self.overflowed
    }
}
