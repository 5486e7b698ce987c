//! Which messages of events a dispatcher has lately taken.
//!
//! The broker drops a repeat by its message id. But when it restarts, it recalls only the ids that are still in the
//! log, and a checkpoint cuts the log.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::broker::ID_LIFETIME;

/// The number of a post's ticket, and the message's place among those of that post for one dispatcher.
pub(super) type Stamp = (u64, u32);

/// By the minute of the wall clock in which they were sent.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Stamps(BTreeMap<u64, BTreeSet<Stamp>>);

impl Stamps {
    /// Returns whether it is new.
    pub fn insert(&mut self, stamp: Stamp, wall: f64) -> bool {
        if self.0.values().any(|stamps| stamps.contains(&stamp)) {
            return false;
        }
        let minute = (wall / 60.0) as u64;
        self.0.retain(|&sent, _| sent + ID_LIFETIME.as_secs() / 60 >= minute);
        self.0.entry(minute).or_default().insert(stamp)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_is_known_for_as_long_as_a_message_id() {
        let (mut stamps, lifetime) = (Stamps::default(), ID_LIFETIME.as_secs_f64());
        assert!(stamps.insert((1, 0), 59.0) && stamps.insert((1, 1), 59.0 + lifetime));
        assert!(!stamps.insert((1, 0), 59.0 + lifetime));
        assert!(stamps.insert((2, 0), 120.0 + lifetime) && stamps.insert((1, 0), 120.0 + lifetime));
    }
}
