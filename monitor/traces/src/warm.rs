//! Loads memory ahead of its use.
//!
//! Each event needs a few places in large tables, and waiting for them one by one would take most of the time.
//! So events are taken in small batches, and a tight loop first reads those places for the whole batch, which lets
//! the processor fetch many at once. No result depends on this.

use crate::thresholds;

/// Few enough events that what they touch stays in the cache.
pub(crate) const BATCH: usize = if thresholds::ARE_TINY { 3 } else { 256 };

/// Reads `words` and keeps the compiler from noticing that nothing needs them.
#[inline]
pub(crate) fn touch(words: impl IntoIterator<Item = u64>) {
    std::hint::black_box(words.into_iter().fold(0, |sum: u64, word| sum ^ word));
}
