//! What has happened to a trace since the engines last read it.

use super::{Cell, Store, TraceIndex};

/// A trace has grown by the steps `from..to`, or has ended, or both. Only one change of a trace has `ended` set.
#[derive(Clone, Copy)]
pub(crate) struct Change {
    pub trace: TraceIndex,
    pub from: u32,
    pub to: u32,
    pub ended: bool,
    /// The place of its first new event among the store's recent rows.
    pub recent: u32,
}

impl Change {
    pub const NOT_RECENT: u32 = u32::MAX;

    #[inline(always)]
    pub fn newest_row<'a>(&self, store: &'a Store) -> &'a [Cell] {
        match store.recent_row(self.recent) {
            Some(row) if self.from + 1 == self.to => row,
            _ => store.row(self.trace, self.to - 1),
        }
    }
}
