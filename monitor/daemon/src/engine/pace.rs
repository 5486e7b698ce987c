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

    pub fn is_due(&self) -> bool {
        Instant::now() >= self.due
    }

    /// The chore has just ended.
    pub fn note(&mut self, started: Instant) {
        self.due = started + self.least_interval.max(started.elapsed() * SHARE);
    }

    pub fn run<T>(&mut self, chore: impl FnOnce() -> T) -> Option<T> {
        let started = Instant::now();
        let outcome = self.is_due().then(chore)?;
        self.note(started);
        Some(outcome)
    }
}
