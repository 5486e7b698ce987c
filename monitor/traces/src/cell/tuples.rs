//! Several cells as one.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::Cell;

/// Numbers tuples of cells, so that a key of several columns is one cell too.
#[derive(Default)]
pub(crate) struct Tuples {
    cells: Vec<Cell>,
    /// Where each tuple starts in `cells`, and its length.
    places: HashTable<(usize, usize)>,
    hasher: DefaultHashBuilder,
}

impl Tuples {
    /// Comparable only with the cell of another tuple of the same length.
    #[inline]
    pub fn cell(&mut self, mut tuple: impl ExactSizeIterator<Item = Cell>) -> Cell {
        if tuple.len() <= 1 {
            return tuple.next().unwrap_or(Cell::NULL);
        }
        let Self { cells, places, hasher } = self;
        let start = cells.len();
        cells.extend(tuple);
        let at = |&(start, length): &(usize, usize)| &cells[start..start + length];
        let new = (start, cells.len() - start);
        let entry = places.entry(hasher.hash_one(at(&new)), |old| at(old) == at(&new), |old| hasher.hash_one(at(old)));
        let (found, _) = *entry.or_insert(new).get();
        if found != start {
            cells.truncate(start);
        }
        Cell::count(found as u64)
    }

    pub fn bytes(&self) -> usize {
        self.cells.capacity() * size_of::<Cell>() + self.places.allocation_size()
    }
}
