//! Keeps the monitor within `retain` and `--max-memory`, and the store's log short. The work is done in pieces,
//! between which the engine takes events.

use std::time::{Duration, Instant};

use anyhow::Result;
use bytesize::ByteSize;
use hypermon_outcome::words::counted;
use hypermon_stored::Eviction;

use super::pace::Pace;
use super::state::State;
use crate::store::{Entry, Journal};

/// The rest of the limit is for queues and findings, and for the copy that an eviction or a reload makes.
const SHARE_OF_LIMIT: f64 = 0.4;
/// Evicting builds new engines beside the old, and both must fit in the limit. So it goes well below the budget.
const SHARE_AFTER_EVICTION: f64 = 0.35;
/// Once the traces take this share of the budget, events wait for the eviction.
const URGENT_SHARE: f64 = 1.15;
/// One batch may take the indexes no further than this share of the budget. Without them it is judged all the same.
const INDEX_SHARE: f64 = 1.25;
/// A shorter log is not worth compacting.
const LEAST_LOG_BYTES: u64 = 16 << 20;

pub(super) struct Chores {
    pub budget: usize,
    current: Option<Chore>,
    expiry: Pace,
    /// Whether the store holds traces that have been evicted.
    holds_evicted: bool,
    /// Of the compactions that only serve to be rid of those.
    purging: Pace,
    compacting_since: Option<Instant>,
    has_warned: bool,
}

enum Chore {
    Expire(Eviction),
    /// With the bytes that the state took.
    MakeRoom(Eviction, usize),
    Compact,
}

impl Chores {
    pub fn new(max_memory: usize) -> Self {
        Self {
            budget: (max_memory as f64 * SHARE_OF_LIMIT) as usize,
            current: None,
            expiry: Pace::every(Duration::from_millis(100)),
            holds_evicted: false,
            purging: Pace::every(Duration::ZERO),
            compacting_since: None,
            has_warned: false,
        }
    }

    pub fn most_index_bytes(&self) -> usize {
        (self.budget as f64 * INDEX_SHARE) as usize
    }

    pub fn is_busy(&self) -> bool {
        self.current.is_some()
    }

    /// For a state that has been replaced.
    pub fn begin_again(&mut self) {
        self.current = None;
    }

    /// Works until about the deadline, or for as long as memory is short.
    pub fn work(&mut self, state: &mut State, deadline: Instant) -> Result<()> {
        let memory = state.monitor.memory();
        if memory as f64 > self.budget as f64 * URGENT_SHARE {
            if !matches!(self.current, Some(Chore::MakeRoom(..))) {
                self.current = Some(self.make_room(state, memory));
            }
            return self.finish(state);
        }
        if self.current.is_none() {
            self.current = self.next(state, memory);
        }
        let is_ready = match &self.current {
            Some(Chore::Expire(eviction) | Chore::MakeRoom(eviction, _)) => {
                state.monitor.prepare_eviction(eviction, deadline)
            }
            Some(Chore::Compact) => state.monitor.prepare_to_freeze(deadline),
            None => false,
        };
        if is_ready { self.finish(state) } else { Ok(()) }
    }

    fn make_room(&self, state: &State, memory: usize) -> Chore {
        Chore::MakeRoom(state.monitor.oldest(1.0 - SHARE_AFTER_EVICTION * self.budget as f64 / memory as f64), memory)
    }

    fn next(&mut self, state: &State, memory: usize) -> Option<Chore> {
        let announcer = state.announcer.lock();
        let journal = announcer.journal.as_ref().filter(|journal| !journal.is_compacting());
        if let Some(since) = self.compacting_since.take_if(|_| journal.is_some()) {
            self.purging.note(since);
        }
        let is_bloated = |journal: &Journal| {
            let log_bytes = journal.bytes().saturating_sub(journal.snapshot_bytes());
            log_bytes > LEAST_LOG_BYTES.max(2 * journal.snapshot_bytes().max(memory as u64))
        };
        if memory > self.budget {
            return Some(self.make_room(state, memory));
        }
        if journal.is_some_and(|journal| is_bloated(journal) || self.holds_evicted && self.purging.is_due()) {
            return Some(Chore::Compact);
        }
        self.expiry.run(|| state.monitor.expired()).flatten().map(Chore::Expire)
    }

    fn finish(&mut self, state: &mut State) -> Result<()> {
        match self.current.take() {
            Some(Chore::Expire(eviction)) => {
                let evicted = self.evict(eviction, state);
                tracing::debug!("`retain` evicted {}", counted(evicted, "trace"));
            }
            Some(Chore::MakeRoom(eviction, memory)) => {
                let evicted = self.evict(eviction, state);
                let (memory, traces) = (ByteSize(memory as u64), counted(evicted, "trace"));
                if evicted > 0 {
                    tracing::warn!("evicted the oldest {traces} at {memory} of state; --max-memory sets the limit");
                } else if !std::mem::replace(&mut self.has_warned, true) {
                    tracing::warn!(
                        "the state takes {memory}, too much for --max-memory, and none of it can be evicted yet"
                    );
                }
            }
            Some(Chore::Compact) => {
                self.holds_evicted = false;
                self.compacting_since = Some(Instant::now());
                state.monitor.settle();
                state.note_findings();
                state.announcer.lock().flush()?;
                let traces = state.monitor.freeze_traces();
                let snapshot = state.snapshot(traces);
                if let Some(journal) = &mut state.announcer.lock().journal {
                    journal.compact(snapshot);
                }
            }
            None => {}
        }
        Ok(())
    }

    fn evict(&mut self, eviction: Eviction, state: &mut State) -> u64 {
        // What the evicted traces have decided is stored before they go.
        state.monitor.settle();
        state.note_findings();
        state.announcer.lock().log(&Entry::Eviction(eviction.clone()));
        let evicted = state.monitor.evict(&eviction);
        self.holds_evicted |= evicted > 0;
        evicted
    }
}
