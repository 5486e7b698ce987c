//! How a field's numbers were written, in little room, to tell whether two spellings became one value.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// The numbers of one field that are of one shape and were written in one style.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spelled {
    pub field: Arc<str>,
    pub shape: NumberShape,
    pub style: NumberStyle,
    pub numbers: Remainders,
    /// Where the first of them stands.
    pub file: Arc<str>,
    pub line: u64,
}

/// What a number is like, however it is written. A program that writes numbers has one style for each shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NumberShape {
    /// Without trailing zeros.
    pub decimals: u8,
    pub is_negative: bool,
    /// If so, it may be written with an exponent, or with its thousands grouped.
    pub is_extreme: bool,
}

/// How a number's spelling departs from the one in which it is printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NumberStyle {
    /// 1 for `32.10`.
    pub extra_digits: i8,
    /// Whether it differs in more than trailing zeros, as `1e+3`, `1,000` and `(3)` do.
    pub is_marked: bool,
    /// Whether it has more digits than a double tells apart.
    pub is_rounded: bool,
}

/// A set of whole numbers that keeps only their remainders. It may take two numbers for one, but never one for two.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remainders(Vec<u64>);

impl Remainders {
    /// A prime, so that round numbers spread.
    const DIVISOR: u64 = 8191;
    const WORDS: usize = Self::DIVISOR.div_ceil(64) as usize;
    /// The most that it takes when stored.
    pub const BYTES: usize = Self::WORDS * 10 + 2;

    pub fn none() -> Self {
        Self(vec![0; Self::WORDS])
    }

    /// Stands for numbers of which nothing may be kept.
    pub fn unknown() -> Self {
        Self(Vec::new())
    }

    #[inline]
    pub fn insert(&mut self, number: u64) {
        let remainder = number % Self::DIVISOR;
        if let Some(word) = self.0.get_mut(remainder as usize / 64) {
            *word |= 1 << (remainder % 64);
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.0.truncate(other.0.len());
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            *ours |= theirs;
        }
    }

    pub fn may_overlap(&self, other: &Self) -> bool {
        self.0.is_empty() || other.0.is_empty() || self.0.iter().zip(&other.0).any(|(ours, theirs)| ours & theirs != 0)
    }
}
