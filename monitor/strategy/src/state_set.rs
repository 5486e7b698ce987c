//! Sets of states, one bit each.

pub use hypermon_outcome::evidence::StateId;

/// A subset of one model's states.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StateSet {
    words: Vec<u64>,
    universe: usize,
}

impl StateSet {
    /// None of `universe` states.
    pub fn empty(universe: usize) -> Self {
        Self { words: vec![0; universe.div_ceil(64)], universe }
    }

    /// All of `universe` states.
    pub fn full(universe: usize) -> Self {
        Self::empty(universe).complement()
    }

    /// # Panics
    /// If a state is not below `universe`.
    pub fn of(universe: usize, states: impl IntoIterator<Item = StateId>) -> Self {
        let mut set = Self::empty(universe);
        for state in states {
            assert!((state as usize) < universe, "state {state} is not in the model");
            set.insert(state);
        }
        set
    }

    pub(crate) fn matching(universe: usize, mut test: impl FnMut(StateId) -> bool) -> Self {
        let word = |first: usize| {
            (first..universe.min(first + 64)).fold(0, |word, at| word | u64::from(test(at as StateId)) << (at % 64))
        };
        Self { words: (0..universe).step_by(64).map(word).collect(), universe }
    }

    #[inline]
    pub fn contains(&self, state: StateId) -> bool {
        self.words.get(state as usize / 64).is_some_and(|word| word >> (state % 64) & 1 == 1)
    }

    #[inline]
    pub(crate) fn insert(&mut self, state: StateId) {
        self.words[state as usize / 64] |= 1 << (state % 64);
    }

    #[inline]
    pub(crate) fn remove(&mut self, state: StateId) {
        self.words[state as usize / 64] &= !(1 << (state % 64));
    }

    pub fn len(&self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.words.iter().all(|&word| word == 0)
    }

    pub(crate) fn universe(&self) -> usize {
        self.universe
    }

    /// In ascending order.
    pub fn iter(&self) -> impl Iterator<Item = StateId> + '_ {
        std::iter::successors(self.first_from(0), |&state| self.first_from(state + 1))
    }

    /// The least member that is at least `start`.
    #[inline]
    pub(crate) fn first_from(&self, start: StateId) -> Option<StateId> {
        let mut index = start as usize / 64;
        let mut word = self.words.get(index)? & u64::MAX << (start % 64);
        while word == 0 {
            index += 1;
            word = *self.words.get(index)?;
        }
        Some(index as StateId * 64 + word.trailing_zeros())
    }

    pub(crate) fn complement(&self) -> Self {
        let mut words: Vec<u64> = self.words.iter().map(|word| !word).collect();
        if let Some(last) = words.last_mut() {
            *last &= u64::MAX >> (self.universe.next_multiple_of(64) - self.universe);
        }
        Self { words, universe: self.universe }
    }

    pub(crate) fn and(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a & b)
    }

    pub(crate) fn or(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a | b)
    }

    pub(crate) fn minus(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a & !b)
    }

    fn combine(&self, other: &Self, operator: impl Fn(u64, u64) -> u64) -> Self {
        let words = self.words.iter().zip(&other.words).map(|(&a, &b)| operator(a, b)).collect();
        Self { words, universe: self.universe }
    }
}
