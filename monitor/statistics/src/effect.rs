//! How much a class differs from its neighbours, with intervals that hold whenever they are read.
//!
//! Both intervals are from Howard, Ramdas, McAuliffe and Sekhon, "Time-uniform, nonparametric, nonasymptotic
//! confidence sequences" (2021): the normal mixture, and the empirical Bernstein bound.

use serde::{Deserialize, Serialize};

use crate::CONFIDENCE;
use crate::blocks::{LARGEST, chosen_first};
use crate::histogram::Histogram;
use crate::scores::greatest_reach;
use crate::summary::Interval;

/// The variance near which each interval is tightest: that of some hundreds of samples.
const TUNED_VARIANCE: f64 = 200.0;
const TUNED_SHARE_VARIANCE: f64 = 3.0;
/// How many sizes of bet the interval of a share is the best of.
const SHARE_SIZES: i32 = 12;

/// How far from its mean a sum may ever be, except with the chance `error`, if its tails are those of this variance.
fn normal_mixture(variance: f64, tuned: f64, error: f64) -> f64 {
    let spread = variance + tuned;
    (spread * (spread / tuned / error.powi(2)).ln()).sqrt()
}

/// The sum, over blocks, of how many more of a class's members had some outcome than the block's rate would give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Excess {
    pub sum: f64,
    pub squares: f64,
}

impl Excess {
    pub fn add(&mut self, excess: f64) {
        self.sum += excess;
        self.squares += excess * excess;
    }

    /// Roughly, in standard deviations.
    pub fn strength(&self) -> f64 {
        self.sum / (self.squares + 1.0).sqrt()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    /// By outcome: a text's bin, or for numbers, being above a cut.
    pub excesses: Vec<Excess>,
    /// The excess of an outcome that the class always has and the others never.
    weight: f64,
    /// Each number of the class less each other number in its block.
    differences: Histogram<440>,
    /// Of the differences above the true shift less those below it: the variance of Wilcoxon's rank sum.
    variance: f64,
}

impl Effect {
    pub fn add_outcomes(&mut self, chosen: &[bool], excesses: impl Iterator<Item = (usize, f64)>) {
        let count = chosen.iter().filter(|&&chosen| chosen).count();
        self.weight += (count * (chosen.len() - count)) as f64 / chosen.len() as f64;
        for (outcome, excess) in excesses {
            self.excess(outcome).add(excess);
        }
    }

    pub fn add_numbers(&mut self, chosen: &[bool], values: &[f64]) {
        let (sides, count) = chosen_first(chosen, values);
        for own in &sides[..count] {
            for other in &sides[count..values.len()] {
                self.differences.add(own - other);
            }
        }
        self.variance += (count * (values.len() - count) * (values.len() + 1)) as f64 / 3.0;
    }

    pub fn merge(&mut self, other: &Self) {
        self.weight += other.weight;
        self.variance += other.variance;
        self.differences.merge(&other.differences);
        for (outcome, other) in other.excesses.iter().enumerate() {
            let excess = self.excess(outcome);
            excess.sum += other.sum;
            excess.squares += other.squares;
        }
    }

    /// As the other side has it.
    pub fn mirrored(&self) -> Self {
        let excesses = self.excesses.iter().map(|&excess| Excess { sum: -excess.sum, ..excess }).collect();
        Self { excesses, differences: self.differences.negated(), ..*self }
    }

    fn excess(&mut self, outcome: usize) -> &mut Excess {
        if self.excesses.len() <= outcome {
            self.excesses.resize(outcome + 1, Excess::default());
        }
        &mut self.excesses[outcome]
    }

    /// The median difference between neighbours (Hodges and Lehmann). `None` with too few to bound it.
    pub fn shift(&self) -> Option<Interval> {
        let differences = self.differences.sorted();
        let radius = normal_mixture(self.variance, TUNED_VARIANCE, 1.0 - CONFIDENCE);
        let outside = ((differences.count - radius) / 2.0).floor();
        let (low, _) = differences.find(outside)?;
        let (high, _) = differences.find(differences.count - 1.0 - outside)?;
        Some(Interval { estimate: differences.quantile(0.5)?, low: low.lowest, high: high.highest })
    }

    /// How far the differences lean to one side of zero, in standard deviations.
    pub fn shift_strength(&self) -> f64 {
        let mut lead = 0.0;
        for bucket in self.differences.sorted().buckets {
            lead += bucket.count as f64 * (f64::from(bucket.highest > 0.0) - f64::from(bucket.lowest < 0.0));
        }
        lead / (self.variance + 1.0).sqrt()
    }

    /// The class's rate of an outcome less that of its neighbours (Mantel and Haenszel).
    pub fn share(&self, excess: Excess) -> Interval {
        if self.weight == 0.0 {
            return Interval { estimate: 0.0, low: -1.0, high: 1.0 };
        }
        let reach = greatest_reach(LARGEST);
        // The mixture is tighter for a common outcome, and the other bound for a rare one. Each may err half as often.
        let error = (1.0 - CONFIDENCE) / 2.0;
        let surprise = (2.0 * f64::from(SHARE_SIZES) / error).ln();
        let mut radius = normal_mixture(self.weight / 4.0, TUNED_SHARE_VARIANCE, error);
        for halvings in 0..SHARE_SIZES {
            let at_risk = 0.8 * 0.5_f64.powi(halvings);
            let cost = (-(-at_risk).ln_1p() - at_risk) / (reach * reach);
            radius = radius.min((surprise + cost * excess.squares) * reach / at_risk);
        }
        let rate = |sum: f64| (sum / self.weight).clamp(-1.0, 1.0);
        Interval { estimate: rate(excess.sum), low: rate(excess.sum - radius), high: rate(excess.sum + radius) }
    }

    /// The most by which the rate of any outcome, seen or not, may differ.
    pub fn largest_share(&self) -> f64 {
        let unseen = self.share(Excess::default()).furthest();
        self.excesses.iter().map(|&excess| self.share(excess).furthest()).fold(unseen, f64::max)
    }
}
