//! What is counted outside the engine, from zero at each start.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Default)]
pub struct Meters {
    /// Per status code.
    pub refused_requests: Mutex<BTreeMap<u16, u64>>,
    pub dropped_messages: Meter,
    /// The times that messages were lost before they reached an input.
    pub input_gaps: Meter,
    pub open_files: Meter,
    pub webhook_failures: Meter,
    pub webhook_dropped: Meter,
    /// 1 if this process sends alerts.
    pub has_pager: Meter,
    pub alert_failures: Meter,
    /// Counts what may have changed a status without a finding, so that the pager looks again.
    pub problem_changes: Meter,
}

#[derive(Default)]
pub struct Meter(AtomicU64);

impl Meter {
    /// Returns the new count.
    pub fn add(&self, more: u64) -> u64 {
        self.0.fetch_add(more, Ordering::Relaxed) + more
    }

    pub fn set(&self, count: u64) {
        self.0.store(count, Ordering::Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}
