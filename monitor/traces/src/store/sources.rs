//! Numbers the sources of events, for their [positions](super::Position).

use std::sync::Arc;

use hashbrown::HashMap;

#[derive(Default)]
pub(crate) struct Sources {
    names: Vec<Arc<str>>,
    numbers: HashMap<Arc<str>, usize>,
    newest: usize,
}

impl Sources {
    /// In the order of their numbers.
    #[inline]
    pub fn names(&self) -> &[Arc<str>] {
        &self.names
    }

    #[inline(always)]
    pub fn number(&mut self, source: &Arc<str>) -> usize {
        if !self.names.get(self.newest).is_some_and(|newest| Arc::ptr_eq(newest, source)) {
            self.change_to(source);
        }
        self.newest
    }

    #[cold]
    fn change_to(&mut self, source: &Arc<str>) {
        self.newest = *self.numbers.entry(source.clone()).or_insert(self.names.len());
        // Kept by pointer, so that the rest of the batch is known by that alone.
        match self.names.get_mut(self.newest) {
            Some(known) => *known = source.clone(),
            None => self.names.push(source.clone()),
        }
    }
}
