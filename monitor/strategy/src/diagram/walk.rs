//! Reading the points of a set.

use hashbrown::HashMap;

use super::layout::{FieldId, Point};
use super::set::Set;
use super::space::Space;
use crate::GaveUp;

impl Space {
    pub fn contains(&self, set: &Set, point: &Point) -> bool {
        let mut rest = set.clone();
        while let Some((level, [low, high])) = rest.split() {
            let (field, weight) = self.layout.bits[level as usize];
            rest = if point[field] & weight == 0 { low } else { high };
        }
        !rest.is_empty()
    }

    /// The least point. The fields that the set does not read are 0 in it.
    pub fn first(&self, set: &Set) -> Option<Point> {
        let (mut point, mut rest) = (self.origin(), set.clone());
        while let Some((level, [low, high])) = rest.split() {
            let (field, weight) = self.layout.bits[level as usize];
            point[field] |= if low.is_empty() { weight } else { 0 };
            rest = if low.is_empty() { high } else { low };
        }
        (!rest.is_empty()).then_some(point)
    }

    /// Visits each point of a set that reads only `fields`.
    pub fn each(
        &self,
        set: &Set,
        fields: &[FieldId],
        visit: &mut dyn FnMut(&Point) -> Result<(), GaveUp>,
    ) -> Result<(), GaveUp> {
        self.each_below(set, &self.levels(fields), &mut self.origin(), visit)
    }

    fn each_below(
        &self,
        set: &Set,
        levels: &[u32],
        point: &mut Point,
        visit: &mut dyn FnMut(&Point) -> Result<(), GaveUp>,
    ) -> Result<(), GaveUp> {
        if set.is_empty() {
            return Ok(());
        }
        self.meter.spend(1)?;
        let Some((&level, later)) = levels.split_first() else { return visit(point) };
        let halves = set.split().filter(|(top, _)| *top == level);
        let [low, high] = halves.as_ref().map_or([set, set], |(_, halves)| halves.each_ref());
        let (field, weight) = self.layout.bits[level as usize];
        self.each_below(low, later, point, visit)?;
        point[field] |= weight;
        self.each_below(high, later, point, visit)?;
        point[field] &= !weight;
        Ok(())
    }

    /// How many points a set has that reads only `fields`; `u128::MAX` stands for that many or more.
    pub fn count(&self, set: &Set, fields: &[FieldId]) -> u128 {
        count_below(set, &self.levels(fields), &mut HashMap::new())
    }
}

fn count_below(set: &Set, levels: &[u32], known: &mut HashMap<Set, u128>) -> u128 {
    let doubled = |count: u128, times: usize| count.saturating_mul(2u128.saturating_pow(times as u32));
    let Some((top, halves)) = set.split() else { return doubled((!set.is_empty()).into(), levels.len()) };
    let skipped = levels.partition_point(|&level| level < top);
    if let Some(&count) = known.get(set) {
        return doubled(count, skipped);
    }
    let [low, high] = halves.map(|half| count_below(&half, &levels[skipped + 1..], known));
    known.insert(set.clone(), low.saturating_add(high));
    doubled(low.saturating_add(high), skipped)
}
