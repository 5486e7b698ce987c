//! The members of a group that are in a match already. They matter only to an arrival that is in none.
//!
//! In a dense crowd there are few such arrivals, and most find a partner among the newest members. So members go into
//! the trees only once a search needs them there.

use std::ops::ControlFlow;

use super::forest::{Forest, StripedSpace};
use super::probe::Probe;
use crate::cell::Cell;
use crate::thresholds;

const NEWEST_TRIED: usize = if thresholds::ARE_TINY { 1 } else { 16 };

#[derive(Default)]
pub(super) struct Matched {
    forest: Forest,
    /// Those that are not in the forest yet: each a point and then its payload.
    unplanted: Vec<Cell>,
}

impl Matched {
    /// Returns whether it was kept, which a point that was just added is not.
    pub fn add(&mut self, point: &[Cell], payload: Cell) -> bool {
        let is_new = !self.unplanted.split_last().is_some_and(|(_, before)| before.ends_with(point));
        if is_new {
            self.unplanted.extend_from_slice(point);
            self.unplanted.push(payload);
        }
        is_new
    }

    /// The payload of a point that `admits` takes. `probe` must reach all of those.
    pub fn find(
        &mut self,
        space: StripedSpace<'_>,
        probe: &Probe<'_>,
        admits: impl Fn(&[Cell]) -> bool,
    ) -> Option<Cell> {
        let dimensions = space.0.dimensions;
        let entries = self.unplanted.chunks_exact(dimensions + 1);
        if let Some(entry) = entries.rev().take(NEWEST_TRIED).find(|entry| admits(&entry[..dimensions])) {
            return Some(entry[dimensions]);
        }
        for entry in std::mem::take(&mut self.unplanted).chunks_exact(dimensions + 1) {
            self.forest.insert(space, &entry[..dimensions], entry[dimensions], |_| {});
        }
        let mut first = |point: &[Cell], payload| match admits(point) {
            true => ControlFlow::Break(payload),
            false => ControlFlow::Continue(()),
        };
        self.forest.search(space, probe, &mut first).break_value()
    }
}
