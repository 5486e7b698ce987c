//! An aggregate with `by`: one tally for each key, for as long as an event could still need it.

use hashbrown::HashMap;
use hypermon_specs::{Nanos, Period, Value};
use hypermon_stored as stored;

use super::tally::{Method, Tally};

/// So many freed keys are told apart. Past that, any key could be one of them.
const REMEMBERED_KEYS: usize = 1 << 17;
const FIRST_SWEEP_AT_KEYS: usize = 1024;

pub(crate) struct Keyed {
    method: Method,
    tallies: HashMap<Value, Tally>,
    /// What the tallies hold besides themselves.
    tally_bytes: usize,
    /// Idle keys are looked for at this time, or at this many keys, so that a look costs each event little.
    next_sweep: (Nanos, usize),
    /// For the keys that were freed last, the time of their newest event.
    freed: HashMap<Value, Nanos>,
    /// No other freed key had an event after this.
    freed_earlier: Nanos,
}

impl Keyed {
    pub fn new(method: Method) -> Self {
        Self {
            method,
            tallies: HashMap::new(),
            tally_bytes: 0,
            next_sweep: (Nanos::MIN, FIRST_SWEEP_AT_KEYS),
            freed: HashMap::new(),
            freed_earlier: Nanos::MIN,
        }
    }

    /// Takes an event. Gives the aggregate's value at it, and whether it came too late for its window.
    pub fn add(&mut self, key: &Value, time: Nanos, value: &Value) -> (Value, bool) {
        let tally = self.tallies.entry(key.clone()).or_insert_with(|| {
            let freed = self.freed.get(key).copied().unwrap_or(Nanos::MIN);
            Tally { forgotten: freed.max(self.freed_earlier), ..Tally::new(self.method) }
        });
        let is_too_late = tally.is_too_late(self.method, time);
        self.tally_bytes -= tally.bytes();
        let value = tally.add(self.method, time, value);
        self.tally_bytes += tally.bytes();
        (value, is_too_late)
    }

    /// Frees the keys that have been idle for two periods: their window, and as long again for late events.
    #[inline]
    pub fn free_idle_keys(&mut self, now: Nanos) {
        if let Some(period) = self.method.within
            && (now >= self.next_sweep.0 || self.tallies.len() >= self.next_sweep.1)
        {
            self.sweep(now, period);
        }
    }

    #[cold]
    fn sweep(&mut self, now: Nanos, Period(period): Period) {
        let stale = now.saturating_sub(period).saturating_sub(period);
        for (key, tally) in self.tallies.extract_if(|_, tally| tally.newest <= stale) {
            self.tally_bytes -= tally.bytes();
            if self.freed.len() == REMEMBERED_KEYS {
                self.freed_earlier = self.freed.drain().map(|(_, time)| time).fold(self.freed_earlier, Nanos::max);
            }
            let freed = self.freed.entry(key).or_insert(Nanos::MIN);
            *freed = tally.newest.max(*freed);
        }
        // The next sweep walks all the room that the table has.
        self.tallies.shrink_to(4 * self.tallies.len());
        self.next_sweep = (now.saturating_add(period), FIRST_SWEEP_AT_KEYS.max(2 * self.tallies.len()));
    }

    /// Without a window no key is ever done with, so those idle since `until` go with the traces of their time.
    pub fn forget(&mut self, until: Nanos) {
        if self.method.within.is_none() {
            for (_, tally) in self.tallies.extract_if(|_, tally| tally.newest < until) {
                self.tally_bytes -= tally.bytes();
            }
            self.tallies.shrink_to_fit();
        }
    }

    pub fn save(&self, identity: &str) -> stored::KeyedAggregate {
        stored::KeyedAggregate {
            identity: identity.into(),
            tallies: self.tallies.iter().map(|(key, tally)| (key.clone(), tally.save())).collect(),
            freed: self.freed.clone().into_iter().collect(),
            freed_earlier: self.freed_earlier,
            next_sweep: self.next_sweep,
        }
    }

    pub fn restore(&mut self, saved: stored::KeyedAggregate) {
        self.tallies = saved.tallies.into_iter().map(|(key, tally)| (key, Tally::restore(tally))).collect();
        self.tally_bytes = self.tallies.values().map(Tally::bytes).sum();
        self.freed = saved.freed.into_iter().collect();
        self.freed_earlier = saved.freed_earlier;
        self.next_sweep = saved.next_sweep;
    }

    pub fn bytes(&self) -> usize {
        self.tallies.allocation_size() + self.tally_bytes + self.freed.allocation_size()
    }
}
