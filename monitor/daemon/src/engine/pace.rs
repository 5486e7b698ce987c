//! Spaces out a chore, so that it takes a bounded share of the engine's time however large the state grows.

use std::time::{Duration, Instant};

/// A chore takes at most one part in this many.
const SHARE: u32 = 20;

#[derive(Clone, Copy)]
pub(super) struct Pace {
    least_interval: Duration,
    due: Instant,
}

impl Pace {
    pub fn every(least_interval: Duration) -> Self {
        Self { least_interval, due: Instant::now() }
    }

    pub fn run<T>(&mut self, chore: impl FnOnce() -> T) -> Option<T> {
        let started = Instant::now();
        if started < self.due {
            return None;
        }
        let outcome = chore();
        self.due = started + self.least_interval.max(started.elapsed() * SHARE);
        Some(outcome)
    }

    pub fn hasten(&mut self) {
        self.due = Instant::now();
    }
}
