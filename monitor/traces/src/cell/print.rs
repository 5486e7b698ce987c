//! What the parallel stage works out about a value, so that the ordered stage seldom has to read the value itself.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::LazyLock;

use hashbrown::DefaultHashBuilder;
use hypermon_specs::Value;

use super::Cell;
use crate::thresholds;

/// Equal values have equal prints within one process. A short value's print is its cell, and any other's is a hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Print(Cell);

static HASHER: LazyLock<DefaultHashBuilder> = LazyLock::new(DefaultHashBuilder::default);

/// Tests keep few bits, so that distinct values often share a print.
const KEPT_BITS: u64 = if thresholds::ARE_TINY { 0b11 } else { u64::MAX };

impl Print {
    pub const NULL: Self = Self(Cell::NULL);

    #[inline(always)]
    pub fn of(value: &Value) -> Self {
        Cell::inline(value).map_or_else(|| Self::hashed(HASHER.hash_one(value)), Self)
    }

    /// The print of a tuple, given those of its values.
    #[inline(always)]
    pub fn of_all(mut prints: impl ExactSizeIterator<Item = Self>) -> Self {
        if prints.len() <= 1 {
            return prints.next().unwrap_or(Self::NULL);
        }
        let mut hasher = HASHER.build_hasher();
        for print in prints {
            print.hash(&mut hasher);
        }
        Self::hashed(hasher.finish())
    }

    #[inline(always)]
    fn hashed(hash: u64) -> Self {
        Self(Cell::placeholder(hash & KEPT_BITS))
    }

    /// Whether no other value has this print.
    #[inline(always)]
    pub fn is_exact(self) -> bool {
        !self.0.is_interned()
    }

    /// The reverse of [`Print::cell`].
    #[inline(always)]
    pub fn in_place(cell: Cell) -> Self {
        Self(cell)
    }

    /// The value's cell if this is exact, and otherwise a placeholder for it.
    #[inline(always)]
    pub fn cell(self) -> Cell {
        self.0
    }
}
