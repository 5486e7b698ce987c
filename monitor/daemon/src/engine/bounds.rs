//! Keeps the monitor within `retain` and `--max-memory`.

use std::time::Duration;

use bytesize::ByteSize;
use hypermon_core::Monitor;
use hypermon_outcome::words::counted;

use super::backlog::Backlog;
use super::pace::Pace;

/// The rest of the limit is for queues and findings, and for the copy that an eviction or a reload makes.
const SHARE_OF_LIMIT: f64 = 0.4;
/// Evicting rebuilds the engines, so it goes well below the budget.
const SHARE_AFTER_EVICTION: f64 = 0.6;
/// Records that wait for a merge by time may take this share of the traces' budget, on top of it.
const BACKLOG_SHARE: f64 = 0.5;

pub(super) struct Bounds {
    pub budget: usize,
    expiry: Pace,
    backlog: Pace,
    has_warned: bool,
}

impl Bounds {
    pub fn new(max_memory: usize) -> Self {
        let budget = (max_memory as f64 * SHARE_OF_LIMIT) as usize;
        let pace = || Pace::every(Duration::from_millis(100));
        Self { budget, expiry: pace(), backlog: pace(), has_warned: false }
    }

    /// Whether too many records wait to be merged, which it warns of.
    pub fn is_outgrown_by(&mut self, backlog: &Backlog) -> bool {
        let bytes = self.backlog.run(|| backlog.bytes()).unwrap_or(0);
        let is_outgrown = bytes as f64 > self.budget as f64 * BACKLOG_SHARE;
        if is_outgrown {
            tracing::warn!(
                "too many files are behind to merge them by time within --max-memory, so their events may count as late"
            );
        }
        is_outgrown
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
