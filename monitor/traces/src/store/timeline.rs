//! Shortens the stretches of clock intervals in which no trace has an event.
//!
//! A formula with `X` nested n deep cannot tell n + 1 repeats of a letter from more
//! (Kučera and Strejček's stuttering principle), so the engine need not read the rest.

/// Maps intervals since the run began to the steps that the engine reads. Without gaps they are the same.
#[derive(Default)]
pub(crate) struct Timeline {
    /// The (step, interval) after each shortened gap.
    jumps: Vec<(u32, u64)>,
    newest: Option<u64>,
}

impl Timeline {
    /// Makes `interval` a step. Intervals come in order.
    pub fn extend(&mut self, interval: u64, longest_gap: u32) -> u32 {
        let next = self.newest.map_or(0, |newest| newest + 1);
        if interval > next + u64::from(longest_gap) {
            self.jumps.push((self.step(next) + longest_gap, interval));
        }
        self.newest = self.newest.max(Some(interval));
        self.step(interval)
    }

    /// For one that began as a copy of `other`.
    pub fn follow(&mut self, other: &Self) {
        self.jumps.extend_from_slice(&other.jumps[self.jumps.len()..]);
        self.newest = other.newest;
    }

    pub fn step(&self, interval: u64) -> u32 {
        let before = &self.jumps[..self.jumps.partition_point(|jump| jump.1 <= interval)];
        let (step, start) = before.last().copied().unwrap_or_default();
        step + (interval - start) as u32
    }

    pub fn interval(&self, step: u32) -> u64 {
        let before = &self.jumps[..self.jumps.partition_point(|jump| jump.0 <= step)];
        let (start, interval) = before.last().copied().unwrap_or_default();
        interval + u64::from(step - start)
    }
}
