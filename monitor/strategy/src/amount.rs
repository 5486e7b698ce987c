//! Costs and degrees, in fixed point so that 0.1 + 0.2 fits a budget of 0.3.

use std::fmt;
use std::ops::{Add, Sub};

/// A quantity from 0 to a trillion, exact to six decimal places.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Amount(u64);

const SCALE: f64 = 1e6;

impl Amount {
    pub(crate) const ZERO: Self = Self(0);
    pub(crate) const ONE: Self = Self(SCALE as u64);
    /// Above every amount that can be written; sums stop at it.
    pub(crate) const ENDLESS: Self = Self(u64::MAX);

    /// `None` if the number is out of range.
    pub fn new(number: f64) -> Option<Self> {
        let in_range = (0.0..=1e12).contains(&number);
        in_range.then(|| Self(number.trunc() as u64 * Self::ONE.0 + (number.fract() * SCALE).round() as u64))
    }

    pub(crate) fn as_f64(self) -> f64 {
        self.0 as f64 / SCALE
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Amount {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_f64().fmt(out)
    }
}

/// Adds each resource of `cost` to `total`.
pub(crate) fn add_to(total: &mut [Amount], cost: &[Amount]) {
    for (sum, &part) in total.iter_mut().zip(cost) {
        *sum = *sum + part;
    }
}

/// Whether `cost` is at most `bound` in every resource.
pub(crate) fn within(cost: &[Amount], bound: &[Amount]) -> bool {
    cost.iter().zip(bound).all(|(part, limit)| part <= limit)
}

pub(crate) fn spell(amounts: &[Amount]) -> String {
    amounts.iter().map(Amount::to_string).collect::<Vec<_>>().join(", ")
}
