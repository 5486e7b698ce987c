//! Keeps the monitor within `retain` and `--max-memory`.

use std::time::Duration;

use bytesize::ByteSize;
use hypermon_core::Monitor;
use hypermon_outcome::words::counted;

use super::pace::Pace;

/// The rest of the limit is for queues and findings, and for the copy that an eviction or a reload makes.
const SHARE_OF_LIMIT: f64 = 0.4;
/// Evicting rebuilds the engines, so it goes well below the budget.
const SHARE_AFTER_EVICTION: f64 = 0.6;

pub(super) struct Bounds {
    pub budget: usize,
    expiry: Pace,
    has_warned: bool,
}

impl Bounds {
    pub fn new(max_memory: usize) -> Self {
        let budget = (max_memory as f64 * SHARE_OF_LIMIT) as usize;
        Self { budget, expiry: Pace::every(Duration::from_millis(100)), has_warned: false }
    }

    /// Returns whether any trace was evicted.
    pub fn enforce(&mut self, monitor: &mut Monitor) -> bool {
        let expired = self.expiry.run(|| monitor.evict_expired()).unwrap_or(0);
        if expired > 0 {
            // The pace is for looking in vain; this time was spent on the rebuild.
            self.expiry.hasten();
            tracing::debug!("`retain` evicted {}", counted(expired, "trace"));
        }
        let memory = monitor.memory();
        if memory <= self.budget {
            return expired > 0;
        }
        let evicted = monitor.evict_oldest(1.0 - SHARE_AFTER_EVICTION * self.budget as f64 / memory as f64);
        let (memory, traces) = (ByteSize(memory as u64), counted(evicted, "trace"));
        if evicted > 0 {
            tracing::warn!("evicted the oldest {traces} at {memory} of state; --max-memory sets the limit");
        } else if !std::mem::replace(&mut self.has_warned, true) {
            tracing::warn!("the state takes {memory}, too much for --max-memory, and none of it can be evicted yet");
        }
        expired + evicted > 0
    }
}
