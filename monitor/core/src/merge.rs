//! Merges sources by time, for `check` and `watch` alike. Each source keeps its own order.

use std::collections::VecDeque;

use hypermon_traces::Prepared;

use crate::Monitor;
use crate::turns::Turns;

/// Sources are known by their places. At equal times, the one that was added first goes first.
#[derive(Default)]
pub struct Merge {
    queues: Vec<Queue>,
    turns: Turns,
}

/// What has been read of one source, and not yet been taken.
#[derive(Default)]
pub struct Queue {
    /// The first may have been taken in part.
    pub batches: VecDeque<Prepared>,
    /// Whether more is to be read, which the other sources must wait for.
    pub has_more: bool,
}

impl Merge {
    /// Whether this monitor's sources are to be merged, rather than read one after another.
    pub fn is_needed(monitor: &Monitor) -> bool {
        monitor.spec().scopes.iter().any(|scope| scope.clock.is_running())
    }

    /// Adds a source whose first record is due at `time`, or at once if that is not known.
    pub fn add(&mut self, queue: Queue, time: Option<f64>) {
        self.turns.add(self.queues.len(), time);
        self.queues.push(queue);
    }

    /// The places of the sources, in the order of their next turns.
    pub fn order(&self) -> Vec<usize> {
        self.turns.clone().map(|(place, _)| place).collect()
    }

    pub fn queue(&mut self, place: usize) -> &mut Queue {
        &mut self.queues[place]
    }

    pub fn into_queues(self) -> Vec<Queue> {
        self.queues
    }

    /// Gives the monitor all that is due. Returns the source that must be read next, unless all are through.
    pub fn run(&mut self, monitor: &mut Monitor) -> Option<usize> {
        while let Some((place, until)) = self.turns.next() {
            let queue = &mut self.queues[place];
            if let Some(time) = queue.push_until(monitor, until) {
                self.turns.add(place, Some(time));
            } else if queue.has_more {
                self.turns.add(place, None);
                return Some(place);
            }
        }
        None
    }
}

impl Queue {
    /// Returns when the next record is due, if one has been read.
    fn push_until(&mut self, monitor: &mut Monitor, until: f64) -> Option<f64> {
        while let Some(batch) = self.batches.front_mut() {
            if let Some(time) = monitor.push_until(batch, until) {
                return Some(time);
            }
            self.batches.pop_front();
        }
        None
    }
}
