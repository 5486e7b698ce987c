//! Where each running trace lies, if that does not follow from its id.

use hashbrown::HashMap;

use crate::TraceId;

/// Traces that began together are mostly active together. In one entry, they cost one cache miss between them.
const NEIGHBOURS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Place {
    pub pile: u32,
    /// The trace's number in that pile.
    pub trace: u32,
}

const NOWHERE: Place = Place { pile: u32::MAX, trace: 0 };

#[derive(Default)]
pub(super) struct Places(HashMap<u64, [Place; NEIGHBOURS]>);

/// A trace's entry, and its place in that.
fn split(id: TraceId) -> (u64, usize) {
    (id.0 / NEIGHBOURS as u64, id.0 as usize % NEIGHBOURS)
}

impl Places {
    #[inline]
    pub fn get(&self, id: TraceId) -> Option<Place> {
        let (entry, within) = split(id);
        Some(self.0.get(&entry)?[within]).filter(|&place| place != NOWHERE)
    }

    pub fn insert(&mut self, id: TraceId, place: Place) {
        let (entry, within) = split(id);
        self.0.entry(entry).or_insert([NOWHERE; NEIGHBOURS])[within] = place;
    }

    pub fn remove(&mut self, id: TraceId) {
        let (entry, within) = split(id);
        let Some(places) = self.0.get_mut(&entry) else { return };
        places[within] = NOWHERE;
        if *places == [NOWHERE; NEIGHBOURS] {
            self.0.remove(&entry);
        }
    }

    pub fn bytes(&self) -> usize {
        self.0.allocation_size()
    }
}
