//! Finds the least coarsening of some identifiers under which every trace hides among enough others.
//!
//! A *choice* is one rung for each identifier. One that is coarser than a passing choice passes too, so the search goes
//! down from the coarsest, and only through passing ones. The best is that which leaves the most groups.

mod ladder;
#[cfg(test)]
mod tests;

use std::collections::BinaryHeap;

use hashbrown::{HashMap, HashSet};
use hypermon_specs::{Expr, Value};

pub use ladder::Rung;

/// How many values one search may look at. That takes about a second.
const MOST_WORK: usize = 60_000_000;

/// The traces, by their identifiers.
pub struct Census {
    columns: Vec<Column>,
    /// The numbers of the identifiers' values, and of the label if the trace counts as a partner.
    entries: HashMap<(Vec<u32>, Option<u32>), Size>,
    labels: Numbering,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    pub traces: u64,
    pub events: u64,
}

struct Column {
    values: Numbering,
    is_redacted: bool,
}

/// Numbers values from 0, as they come.
#[derive(Default)]
struct Numbering(HashMap<Value, u32>);

impl Numbering {
    fn number(&mut self, value: Value) -> u32 {
        let next = self.0.len() as u32;
        *self.0.entry(value).or_insert(next)
    }

    fn in_order(&self) -> Vec<Value> {
        let mut values = vec![Value::Null; self.0.len()];
        for (value, &number) in &self.0 {
            values[number as usize] = value.clone();
        }
        values
    }
}

/// What a group must have.
#[derive(Clone, Copy)]
pub enum Need {
    Partners(u64),
    /// So many different labels among its partners.
    Labels(u64),
}

pub struct Coarsening {
    /// One for each identifier.
    pub rungs: Vec<Rung>,
    /// The groups that pass, and the traces of the others.
    pub groups: u64,
    pub dropped: Size,
    /// If not, the search was cut short.
    pub smallest: bool,
}

/// A rung, with the number that each of the identifier's values has on it.
struct Level {
    rung: Rung,
    numbers: Vec<u32>,
}

impl Census {
    /// Says for each identifier whether it is redacted.
    pub fn new(redacted: impl Iterator<Item = bool>) -> Self {
        let columns = redacted.map(|is_redacted| Column { values: Numbering::default(), is_redacted }).collect();
        Self { columns, entries: HashMap::new(), labels: Numbering::default() }
    }

    /// A trace with no label is nobody's partner.
    pub fn add(&mut self, identifiers: impl Iterator<Item = Value>, label: Option<Value>, events: u64) {
        let numbers = identifiers.zip(&mut self.columns).map(|(value, column)| column.values.number(value)).collect();
        let size = self.entries.entry((numbers, label.map(|label| self.labels.number(label)))).or_default();
        size.traces += 1;
        size.events += events;
    }

    /// The least coarsening after which at most `most_dropped` traces are in groups that lack what they need.
    /// There is none if only one group would be left.
    pub fn coarsen(&self, need: Need, most_dropped: u64) -> Option<Coarsening> {
        let ladders: Vec<Vec<Level>> = self.columns.iter().map(levels).collect();
        let coarsest: Vec<usize> = ladders.iter().map(|ladder| ladder.len() - 1).collect();
        let mut trials_left = MOST_WORK / (self.entries.len() * ladders.len()).max(1_000);
        let mut seen = HashSet::new();
        let mut passing = BinaryHeap::from([(0, coarsest)]);
        let mut best = None;
        while let Some((_, choice)) = passing.pop().filter(|_| trials_left > 0) {
            for place in (0..choice.len()).filter(|&place| choice[place] > 0) {
                let mut finer = choice.clone();
                finer[place] -= 1;
                if !seen.insert(finer.clone()) {
                    continue;
                }
                trials_left = trials_left.saturating_sub(1);
                let (groups, dropped) = self.judge(&ladders, &finer, need);
                if dropped.traces > most_dropped {
                    continue;
                }
                // Among equals, the fewest dropped traces and then the lowest rungs.
                let merit = (groups, std::cmp::Reverse((dropped, finer.iter().sum::<usize>(), finer.clone())));
                best = best.max(Some(merit));
                passing.push((groups, finer));
            }
        }
        let (groups, std::cmp::Reverse((dropped, _, choice))) = best.filter(|(groups, _)| *groups > 1)?;
        let rungs = ladders.iter().zip(choice).map(|(ladder, level)| ladder[level].rung.clone()).collect();
        Some(Coarsening { rungs, groups, dropped, smallest: trials_left > 0 })
    }

    /// The number of groups that pass, and the size of the others.
    fn judge(&self, ladders: &[Vec<Level>], choice: &[usize], need: Need) -> (u64, Size) {
        let mut labels_seen = HashSet::new();
        let mut places: HashMap<Vec<u32>, usize> = HashMap::new();
        let mut tallies: Vec<(u64, Size)> = Vec::new();
        let mut key = Vec::new();
        for ((numbers, label), size) in &self.entries {
            key.clear();
            for ((ladder, &level), &number) in ladders.iter().zip(choice).zip(numbers) {
                key.push(ladder[level].numbers[number as usize]);
            }
            let place = *places.entry_ref(&key[..]).or_insert(tallies.len());
            if place == tallies.len() {
                tallies.push(Default::default());
            }
            let (has, total) = &mut tallies[place];
            total.traces += size.traces;
            total.events += size.events;
            *has += match (need, label) {
                (_, None) => 0,
                (Need::Partners(_), Some(_)) => size.traces,
                (Need::Labels(_), Some(label)) => labels_seen.insert((place, *label)).into(),
            };
        }
        let (Need::Partners(needed) | Need::Labels(needed)) = need;
        let mut passing = 0;
        let mut dropped = Size::default();
        for (has, size) in tallies {
            if has >= needed {
                passing += 1;
            } else {
                dropped.traces += size.traces;
                dropped.events += size.events;
            }
        }
        (passing, dropped)
    }
}

/// The rungs that each merge some more of the column's values.
fn levels(column: &Column) -> Vec<Level> {
    let values = column.values.in_order();
    let mut levels = Vec::new();
    let mut distinct = usize::MAX;
    for rung in ladder::ladder(&values, column.is_redacted) {
        let coarser = rung.of(Expr::Leaf(()));
        let mut numbering = Numbering::default();
        let mut numbers = Vec::new();
        for value in &values {
            numbers.push(numbering.number(coarser.as_ref().map_or(Value::Null, |it| it.evaluate(&|()| value.clone()))));
        }
        let says_nothing = numbering.0.len() == 1 && matches!(rung, Rung::Bands(_) | Rung::Prefix(_));
        if numbering.0.len() < distinct && !says_nothing {
            distinct = numbering.0.len();
            levels.push(Level { rung, numbers });
        }
    }
    levels
}
