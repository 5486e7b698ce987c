//! Whether the daemon's engine still moves, and what it last said. Routes and signals need not wait for one that does not.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// `T` is what it says.
pub struct Pulse<T>(Mutex<Beats<T>>);

struct Beats<T> {
    /// `None` while nobody is expected to beat, as in a cluster.
    last: Option<Instant>,
    said: Option<T>,
}

impl<T> Default for Pulse<T> {
    fn default() -> Self {
        Self(Mutex::new(Beats { last: None, said: None }))
    }
}

impl<T: Clone> Pulse<T> {
    pub fn beat(&self) {
        self.lock().last = Some(Instant::now());
    }

    /// No beat is expected until the next one.
    pub fn rest(&self) {
        self.lock().last = None;
    }

    pub fn say(&self, news: T) {
        self.lock().said = Some(news);
    }

    /// How long a beat has been expected.
    pub fn silence(&self) -> Duration {
        self.lock().last.map_or(Duration::ZERO, |last| last.elapsed())
    }

    pub fn last_said(&self) -> Option<T> {
        self.lock().said.clone()
    }

    fn lock(&self) -> MutexGuard<'_, Beats<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
