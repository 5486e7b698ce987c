//! The newest idempotency keys.

use std::collections::{HashMap, VecDeque};

use hypermon_server::handle::{Key, Outcome};

const KEPT: usize = 100_000;

#[derive(Default)]
pub(super) struct Keys {
    contents: HashMap<[u8; 16], [u8; 8]>,
    oldest_first: VecDeque<Key>,
}

impl Keys {
    /// The answer to a submission whose key is known.
    pub fn recall(&self, key: &Key) -> Option<Outcome> {
        let content = self.contents.get(&key.name)?;
        Some(if *content == key.content { Outcome::Duplicate } else { Outcome::KeyReused })
    }

    pub fn remember(&mut self, key: Key) {
        if self.oldest_first.len() == KEPT
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.contents.remove(&oldest.name);
        }
        self.contents.insert(key.name, key.content);
        self.oldest_first.push_back(key);
    }

    pub fn iter(&self) -> impl Iterator<Item = Key> {
        self.oldest_first.iter().copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_oldest_key_is_forgotten() {
        let key = |number: usize| Key { name: (number as u128).to_le_bytes(), content: [0; 8] };
        let mut keys = Keys::default();
        (0..=KEPT).for_each(|number| keys.remember(key(number)));
        assert!(keys.recall(&key(0)).is_none());
        assert!(matches!(keys.recall(&key(1)), Some(Outcome::Duplicate)));
        assert_eq!((keys.contents.len(), keys.iter().count()), (KEPT, KEPT));
    }
}
