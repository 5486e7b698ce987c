//! A list that grows without being copied. Copying a large one holds up events, and writes its memory twice over.

use std::ops::{Index, IndexMut};

use crate::thresholds;

const PART_ITEMS: usize = if thresholds::ARE_TINY { 4 } else { 1 << 12 };

pub(crate) struct LongList<T> {
    /// All but the last are full.
    parts: Vec<Vec<T>>,
    len: usize,
}

impl<T> Default for LongList<T> {
    fn default() -> Self {
        Self { parts: Vec::new(), len: 0 }
    }
}

impl<T> LongList<T> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        if self.len.is_multiple_of(PART_ITEMS) {
            self.add_part();
        }
        self.parts[self.len / PART_ITEMS].push(item);
        self.len += 1;
    }

    /// Most lists stay short, so the first part grows as any vector does.
    #[cold]
    fn add_part(&mut self) {
        self.parts.push(Vec::with_capacity(if self.len == 0 { 0 } else { PART_ITEMS }));
    }

    #[inline(always)]
    pub fn get(&self, place: usize) -> Option<&T> {
        self.parts.get(place / PART_ITEMS)?.get(place % PART_ITEMS)
    }

    pub fn get_mut(&mut self, place: usize) -> Option<&mut T> {
        self.parts.get_mut(place / PART_ITEMS)?.get_mut(place % PART_ITEMS)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.parts.iter().flatten()
    }

    pub fn into_items(self) -> impl Iterator<Item = T> {
        self.parts.into_iter().flatten()
    }

    pub fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }
}

impl<T> Index<usize> for LongList<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, place: usize) -> &T {
        &self.parts[place / PART_ITEMS][place % PART_ITEMS]
    }
}

impl<T> IndexMut<usize> for LongList<T> {
    #[inline(always)]
    fn index_mut(&mut self, place: usize) -> &mut T {
        &mut self.parts[place / PART_ITEMS][place % PART_ITEMS]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_what_a_vector_does() {
        let mut list = LongList::default();
        let mut plain = Vec::new();
        for item in 0..3 * PART_ITEMS + 1 {
            list.push(item);
            plain.push(item);
            list[item / 2] += 1;
            plain[item / 2] += 1;
            assert_eq!((list.len(), list[item / 3], list.get(item + 1)), (plain.len(), plain[item / 3], None));
        }
        assert!(list.iter().eq(&plain));
        assert!(list.into_items().eq(plain));
    }
}
