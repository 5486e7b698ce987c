//! An expression's value everywhere at once: for each value, the set in which it has it.

use std::hash::Hash;

use super::layout::FieldId;
use super::set::Set;
use super::space::Space;
use crate::{GaveUp, IndexMap};

/// The steps of work that joining two cases counts as.
const PAIR_WORK: usize = 50;

/// The sets are disjoint, and none is empty.
#[derive(Clone)]
pub(crate) struct Cases<V>(IndexMap<V, Set>);

impl<V> Default for Cases<V> {
    fn default() -> Self {
        Self(IndexMap::default())
    }
}

impl<V: Hash + Eq> Cases<V> {
    pub fn constant(space: &Space, value: V) -> Self {
        Self(IndexMap::from_iter([(value, space.all())]))
    }

    /// `yes` in the set, and `no` outside it.
    pub fn either(set: &Set, yes: V, no: V) -> Self {
        Self([(yes, set.clone()), (no, set.not())].into_iter().filter(|(_, set)| !set.is_empty()).collect())
    }

    /// A field whose codes stand for these values.
    pub fn of_field(space: &Space, field: FieldId, values: impl Iterator<Item = V>) -> Result<Self, GaveUp> {
        let mut cases = Self::default();
        for (value, code) in values.zip(0..) {
            space.meter.spend(PAIR_WORK)?;
            cases.add(value, space.is(field, code)?)?;
        }
        Ok(cases)
    }

    pub fn add(&mut self, value: V, set: Set) -> Result<(), GaveUp> {
        match self.0.get_mut(&value) {
            Some(known) => *known = known.or(&set)?,
            None if set.is_empty() => {}
            None => drop(self.0.insert(value, set)),
        }
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn get(&self, value: &V) -> Option<&Set> {
        self.0.get(value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&V, &Set)> {
        self.0.iter()
    }

    /// Where the value passes `test`.
    pub fn such_that(&self, space: &Space, test: impl Fn(&V) -> bool) -> Result<Set, GaveUp> {
        self.iter().filter(|(value, _)| test(value)).try_fold(space.none(), |found, (_, set)| found.or(set))
    }

    pub fn map<W: Hash + Eq>(&self, mut convert: impl FnMut(&V) -> W) -> Result<Cases<W>, GaveUp> {
        let mut cases = Cases::default();
        for (value, set) in self.iter() {
            cases.add(convert(value), set.clone())?;
        }
        Ok(cases)
    }

    /// Applies an operator to each pair of values that occur together.
    pub fn combine<U: Hash + Eq, W: Hash + Eq>(
        &self,
        space: &Space,
        other: &Cases<U>,
        mut operator: impl FnMut(&V, &U) -> W,
    ) -> Result<Cases<W>, GaveUp> {
        // Paying first refuses a hopeless product at once.
        space.meter.spend(PAIR_WORK.saturating_mul(self.len()).saturating_mul(other.len()))?;
        let mut cases = Cases::default();
        for (row, (left, here)) in self.iter().enumerate() {
            for (right, there) in other.iter() {
                let both = here.and(there)?;
                if !both.is_empty() {
                    cases.add(operator(left, right), both)?;
                }
            }
            if row % 64 == 63 {
                space.tick()?;
            }
        }
        Ok(cases)
    }
}
