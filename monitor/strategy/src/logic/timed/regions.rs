//! Regions of Alur and Dill: the classes of clock values that no test tells apart, now or later.

use crate::model::annotations::ClockTest;

/// What matters of one clock's value.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Reading {
    /// Twice the value if that is whole, and otherwise the odd number between. It stops just past the clock's ceiling.
    halves: u32,
    /// The place of its fraction among the clocks', from 1; 0 if it has none or is past the ceiling.
    rank: u32,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Region(Vec<Reading>);

impl Region {
    pub fn zero(clocks: usize) -> Self {
        Self(vec![Reading::default(); clocks])
    }

    pub fn passes(&self, test: &ClockTest) -> bool {
        test.comparison.holds(&i64::from(self.0[test.clock].halves).into(), &i64::from(2 * test.constant).into())
    }

    /// The next region that time leads to. `ceilings` has the largest constant that each clock is compared with.
    pub fn later(&self, ceilings: &[u32]) -> Option<Self> {
        let is_whole = |reading: &Reading| reading.halves.is_multiple_of(2);
        let has_whole = self.0.iter().any(is_whole);
        let highest = self.0.iter().map(|reading| reading.rank).max().filter(|&rank| has_whole || rank > 0)?;
        let mut readings = self.0.clone();
        for (reading, ceiling) in readings.iter_mut().zip(ceilings) {
            if is_whole(reading) {
                *reading = Reading { halves: reading.halves + 1, rank: u32::from(reading.halves < 2 * ceiling) };
            } else if has_whole {
                reading.rank += u32::from(reading.rank > 0);
            } else if reading.rank == highest {
                *reading = Reading { halves: reading.halves + 1, rank: 0 };
            }
        }
        Some(Self::ranked(readings))
    }

    pub fn reset(&self, clock: usize) -> Self {
        let mut readings = self.0.clone();
        readings[clock] = Reading::default();
        Self::ranked(readings)
    }

    /// Closes the gaps among the ranks.
    fn ranked(mut readings: Vec<Reading>) -> Self {
        let mut ranks: Vec<u32> = readings.iter().map(|reading| reading.rank).chain([0]).collect();
        ranks.sort_unstable();
        ranks.dedup();
        for reading in &mut readings {
            reading.rank = ranks.partition_point(|&rank| rank < reading.rank) as u32;
        }
        Self(readings)
    }

    /// Such as `x = 0, 1 < y < 2`. Where the order of the fractions is not fixed by that, it is added.
    pub fn describe(&self, names: &[String]) -> String {
        let mut parts = Vec::new();
        for (Reading { halves, rank }, name) in self.0.iter().zip(names) {
            parts.push(match (halves % 2, rank) {
                (0, _) => format!("{name} = {}", halves / 2),
                (_, 0) => format!("{name} > {}", halves / 2),
                _ => format!("{} < {name} < {}", halves / 2, halves / 2 + 1),
            });
        }
        let mut fractions: Vec<_> =
            self.0.iter().map(|reading| reading.rank).zip(names).filter(|&(rank, _)| rank > 0).collect();
        fractions.sort();
        if let [(_, first), _, ..] = fractions[..] {
            let link =
                |pair: &[(u32, &String)]| format!(" {} {}", if pair[0].0 == pair[1].0 { "=" } else { "<" }, pair[1].1);
            parts.push(format!("fractions {first}{}", fractions.windows(2).map(link).collect::<String>()));
        }
        parts.join(", ")
    }
}
