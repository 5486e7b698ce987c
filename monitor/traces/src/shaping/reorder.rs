//! Holds records back until no earlier one is expected: `order by time`.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::sync::Arc;

use hypermon_specs::Value;

/// Something that falls due at a time. Of two at the same time, the one with the lower number comes first.
#[derive(Clone, Debug)]
pub(super) struct Due<T> {
    pub time: f64,
    pub number: u64,
    pub item: T,
}

impl<T> Ord for Due<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.time.total_cmp(&other.time).then(self.number.cmp(&other.number))
    }
}

impl<T> PartialOrd for Due<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Due<T> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<T> Eq for Due<T> {}

pub(super) struct Agenda<T>(BinaryHeap<Reverse<Due<T>>>);

impl<T> Default for Agenda<T> {
    fn default() -> Self {
        Self(BinaryHeap::new())
    }
}

impl<T> Agenda<T> {
    pub fn add(&mut self, due: Due<T>) {
        self.0.push(Reverse(due));
    }

    pub fn next_until(&mut self, time: f64) -> Option<Due<T>> {
        self.0.peek().filter(|next| next.0.time <= time)?;
        Some(self.0.pop()?.0)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Due<T>> {
        self.0.iter().map(|due| &due.0)
    }
}

#[derive(Clone, Debug)]
pub(super) struct HeldRecord {
    pub source: Arc<str>,
    pub line: u64,
    pub frame: Vec<Value>,
}
