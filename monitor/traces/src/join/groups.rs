//! The groups of a join, numbered in order of first sight. A group is all the traces that took the same edges at the
//! same steps with the same keys.

use std::hash::{Hash, Hasher};

use crate::cell::Cell;
use crate::directory::Directory;
use crate::long_list::LongList;

/// A group is its parent, plus the edge that its members took from there, at which step and with which key.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C, packed(4))]
pub(crate) struct GroupKey {
    pub key: Cell,
    pub parent: u32,
    pub edge: u32,
    pub step: u32,
}

impl GroupKey {
    /// A copy, made field by field. A plain one would read back in wide words what was just written in narrow ones,
    /// which stalls the processor.
    #[inline(always)]
    pub fn by_field(&self) -> Self {
        Self { key: self.key, parent: self.parent, edge: self.edge, step: self.step }
    }
}

impl Hash for GroupKey {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let key = self.key;
        let path = u64::from(self.parent) << 32 ^ u64::from(self.edge) << 24 ^ u64::from(self.step);
        state.write_u128(u128::from(key.0) << 64 | u128::from(path));
    }
}

pub(crate) struct Groups<T> {
    directory: Directory,
    entries: LongList<(GroupKey, T)>,
}

impl<T> Default for Groups<T> {
    fn default() -> Self {
        Self { directory: Directory::default(), entries: LongList::default() }
    }
}

impl<T> Groups<T> {
    /// For as many groups as `other` has, and some more.
    pub fn make_room_like(&mut self, other: &Self) {
        self.directory.make_room(other.len() + other.len() / 8);
    }

    #[inline]
    pub fn find(&self, key: GroupKey) -> Option<u32> {
        self.directory.find(key, |number| self.entries[number as usize].0 == key)
    }

    /// The number of the group, which is added with the content from `make` if it is new.
    #[inline(never)]
    pub fn number(&mut self, key: GroupKey, make: impl FnOnce() -> T) -> u32 {
        self.find(key).unwrap_or_else(|| {
            self.directory.add(key, self.entries.len() as u32);
            self.entries.push((key, make()));
            self.entries.len() as u32 - 1
        })
    }

    /// [`Groups::number`], which first tries the group that was made right after the parent. That is the one whenever a
    /// trace goes the way that another has gone first, and it lies next to the parent in memory.
    #[inline(always)]
    pub fn number_after_parent(&mut self, key: GroupKey, make: impl FnOnce() -> T) -> u32 {
        match self.entries.get(key.parent as usize) {
            Some((known, _)) if *known == key => key.parent,
            _ => self.number(key, make),
        }
    }

    /// Empties `queue`, and gives `take` each item with the number and the content of its group.
    #[inline]
    pub fn resolve<I>(
        &mut self,
        queue: &mut Vec<(GroupKey, I)>,
        make: impl Fn(&I) -> T,
        mut take: impl FnMut(&(GroupKey, I), u32, &mut T),
    ) {
        // Neighbours with one key share a look-up, which also leaves room for more cache misses to overlap.
        let mut alike = Vec::with_capacity(queue.len());
        alike.extend(queue.chunk_by(|(key, _), (next, _)| key == next));
        let guesses = self.directory.guess(alike.iter().map(|items| &items[0].0));
        for (items, guess) in alike.into_iter().zip(guesses) {
            let (key, first) = &items[0];
            let is_right = self.entries.get(guess as usize).is_some_and(|(known, _)| known == key);
            let number = if is_right { guess } else { self.number(*key, || make(first)) };
            let content = &mut self.entries[number as usize].1;
            for queued in items {
                take(queued, number, content);
            }
        }
        queue.clear();
    }

    pub fn get(&self, number: u32) -> &(GroupKey, T) {
        &self.entries[number as usize]
    }

    pub fn get_mut(&mut self, number: u32) -> &mut T {
        &mut self.entries[number as usize].1
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn bytes(&self) -> usize {
        self.directory.bytes() + self.entries.bytes()
    }
}
