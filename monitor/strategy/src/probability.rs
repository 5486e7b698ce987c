//! Probabilities, in fixed point so that decimals are exact and every rounding has a known direction.

use std::fmt;

const PLACES: usize = 18;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Probability(u64);

/// A sum of products of two probabilities, not yet rounded.
pub(crate) type Mass = u128;

impl Probability {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(10u64.pow(PLACES as u32));
    pub const FORM: &str = "a probability is a decimal from 0 to 1, with at most 18 places";

    pub fn parse(text: &str) -> Option<Self> {
        let (whole, places) = text.split_once('.').unwrap_or((text, ""));
        if !matches!(whole, "0" | "1") || places.len() > PLACES || !places.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        format!("{whole}{places:0<PLACES$}").parse().ok().map(Self).filter(|&parsed| parsed <= Self::ONE)
    }

    pub fn times(self, other: Self) -> Mass {
        Mass::from(self.0) * Mass::from(other.0)
    }

    pub fn rounded_down(mass: Mass) -> Self {
        Self((mass / Mass::from(Self::ONE.0)) as u64)
    }

    pub fn rounded_up(mass: Mass) -> Self {
        Self(mass.div_ceil(Self::ONE.0.into()) as u64)
    }

    pub fn as_f64(self) -> f64 {
        self.0 as f64 / Self::ONE.0 as f64
    }
}

impl fmt::Display for Probability {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = format!("{}.{:0PLACES$}", self.0 / Self::ONE.0, self.0 % Self::ONE.0);
        out.write_str(text.trim_end_matches('0').trim_end_matches('.'))
    }
}
