//! Keeps the indexes of a scope's examiners within [`Options::most_index_bytes`](crate::Options).
//!
//! All examiners share the traces, but each has an index of its own. Without it, an examiner reads the traces again
//! whenever it must judge. So only one index exists at a time, and findings come later.

use super::Panel;

/// The indexes of more examiners than this count as if there were only so many. That lets a spec with hundreds of
/// properties keep as many traces as one with a few dozen, and bounds the time that reading them again takes.
const MOST_COUNTED: usize = 32;

/// What the indexes would take, had they not been dropped.
#[derive(Default)]
pub(super) struct Dropped {
    bytes_per_event: f64,
    /// Those that are retained.
    pub events: u64,
}

impl Dropped {
    fn bytes(&self) -> f64 {
        self.bytes_per_event * self.events as f64
    }
}

impl Panel {
    fn counted_share(&self) -> f64 {
        (MOST_COUNTED as f64 / self.examiners.len() as f64).min(1.0)
    }

    fn room_for_indexes(&self) -> Option<f64> {
        Some(self.most_index_bytes? as f64 * self.counted_share())
    }

    /// Once the indexes outgrow their room, all go.
    pub fn limit_indexes(&mut self) {
        let Some(room) = self.room_for_indexes() else { return };
        let bytes: usize = self.examiners.iter().map(|examiner| examiner.index_bytes()).sum();
        if bytes == 0 || (self.dropped.is_none() && bytes as f64 <= room) {
            return;
        }
        let dropped = self.dropped.get_or_insert_with(|| {
            tracing::warn!(
                "the properties' indexes have outgrown their share of memory, so the traces are now read again for \
                 each judgement, and findings come later"
            );
            Dropped { bytes_per_event: 0.0, events: self.traces.store.events() }
        });
        dropped.bytes_per_event += bytes as f64 / dropped.events.max(1) as f64;
        self.examiners.iter_mut().for_each(|examiner| examiner.drop_index());
    }

    /// After an eviction: brings the indexes back if they now fit well.
    pub(super) fn review_indexes(&mut self) {
        let room = self.room_for_indexes().unwrap_or_default();
        let Some(dropped) = &mut self.dropped else { return };
        dropped.events = self.traces.store.events();
        if dropped.bytes() < room / 2.0 {
            self.dropped = None;
            for place in 0..self.examiners.len() {
                self.examiners[place].rebuild_index(&self.traces, &mut self.outbox);
                self.limit_indexes();
            }
        }
    }

    /// Dropped indexes still count as memory, so that an eviction comes and makes room for them.
    pub(super) fn dropped_index_bytes(&self) -> usize {
        self.dropped.as_ref().map_or(0, |dropped| (dropped.bytes() * self.counted_share()) as usize)
    }
}
