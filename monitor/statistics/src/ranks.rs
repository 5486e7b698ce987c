//! Where a number stands among the recent numbers of its stratum. Classes play no part in this.

use serde::{Deserialize, Serialize};

pub const CUTS: usize = 15;
pub const BINS: usize = CUTS + 1;
/// The share of recent numbers below each cut. The cuts are closer in the tails, where rare paths show.
pub const RANKS: [f64; CUTS] =
    [0.008, 0.025, 0.05, 0.1, 0.18, 0.28, 0.39, 0.5, 0.61, 0.72, 0.82, 0.9, 0.95, 0.975, 0.992];
const WINDOW: usize = 256;

/// The scale of a stratum, as its last full window showed it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    pub cuts: [f64; CUTS],
    /// The median distance between one number and the next.
    pub jitter: f64,
}

impl Scale {
    /// Never falls as `value` rises. A value that equals several cuts goes in the middle of them.
    pub fn bin(&self, value: f64) -> usize {
        let mut halves = 0;
        for &cut in &self.cuts {
            halves += usize::from(cut < value) + usize::from(cut <= value);
        }
        halves / 2
    }

    fn of(window: &mut [f64]) -> Self {
        let mut distances: Vec<f64> = window.chunks_exact(2).map(|pair| (pair[0] - pair[1]).abs()).collect();
        let middle = distances.len() / 2;
        let jitter = *distances.select_nth_unstable_by(middle, f64::total_cmp).1;
        window.sort_unstable_by(f64::total_cmp);
        Self { cuts: RANKS.map(|rank| window[(rank * window.len() as f64) as usize]), jitter }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recent {
    pub scale: Option<Scale>,
    window: Vec<f64>,
    seen: u64,
}

impl Recent {
    pub fn add(&mut self, value: f64) {
        self.window.push(value);
        self.seen += 1;
        if self.window.len() == WINDOW {
            self.scale = Some(Scale::of(&mut self.window));
            self.window.clear();
        } else if self.seen < WINDOW as u64 && self.seen >= 4 && self.seen.is_power_of_two() {
            self.scale = Some(Scale::of(&mut self.window.clone()));
        }
    }
}
