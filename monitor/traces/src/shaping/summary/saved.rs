//! Tallies as they are stored.

use hypermon_stored as stored;

use super::sum::Sum;
use super::tally::{Tally, Total};

impl Tally {
    pub fn save(&self) -> stored::Tally {
        let total = match self.total.clone() {
            Total::Count(count) => stored::Total::Count(count),
            Total::Values(values) => stored::Total::Values(values.into_iter().collect()),
            Total::Sum(Sum { count, millionths, fine, big }) => stored::Total::Sum { count, millionths, fine, big },
            Total::Extreme(best) => stored::Total::Extreme(best),
        };
        let events = self.events.iter().cloned().collect();
        stored::Tally { total, events, outside: self.outside, newest: self.newest, forgotten: self.forgotten }
    }

    pub fn restore(saved: stored::Tally) -> Self {
        let stored::Tally { total, events, outside, newest, forgotten } = saved;
        let total = match total {
            stored::Total::Count(count) => Total::Count(count),
            stored::Total::Values(values) => Total::Values(values.into_iter().collect()),
            stored::Total::Sum { count, millionths, fine, big } => Total::Sum(Sum { count, millionths, fine, big }),
            stored::Total::Extreme(best) => Total::Extreme(best),
        };
        Self { total, events: events.into(), outside, newest, forgotten }
    }
}
