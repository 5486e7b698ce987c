//! What is bet on. Each way of scoring gives every member of a block a score from the values alone, and the scores add
//! up to zero. So the total of one class has mean zero if the classes say nothing about the values.

use crate::blocks::{LARGEST, PerMember};
use crate::ranks::{BINS, Scale};

/// Scores by bin. Each lies between 0 and 1, and all but the last rise with the value.
const TABLES: [[f64; BINS]; 7] = [
    // The low end, from broad to narrow: a shift shows best where the values have a floor.
    [0.0, 0.1, 0.2, 0.35, 0.52, 0.67, 0.79, 0.87, 0.93, 0.97, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0],
    [0.0, 0.3, 0.55, 0.75, 0.9, 0.97, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0],
    [0.0, 0.5, 0.9, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0],
    // The high end, likewise: slow paths.
    [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.03, 0.07, 0.13, 0.21, 0.33, 0.48, 0.65, 0.8, 0.9, 1.0],
    [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.03, 0.1, 0.35, 0.7, 1.0, 1.0],
    [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.1, 0.7, 1.0],
    // Both ends: spread.
    [1.0, 0.85, 0.65, 0.45, 0.25, 0.11, 0.03, 0.0, 0.0, 0.03, 0.11, 0.25, 0.45, 0.65, 0.85, 1.0],
];
/// Scores by how many neighbours a value exceeds by more than so many jitters. These keep their power under any drift.
const GAPS: [f64; 3] = [0.0, 4.0, 16.0];

pub const WAYS: usize = GAPS.len() + TABLES.len();
/// The ways before this one never lower a member's score as its value rises, nor raise another's.
pub const RISING_WAYS: usize = WAYS - 1;

/// A member's score in each way.
pub type Scores = [f64; WAYS];

/// By how much one value must exceed another to count, in each of the first ways.
pub type Gaps = [f64; GAPS.len()];

pub fn gaps(scale: Option<&Scale>, within: f64) -> Gaps {
    let jitter = scale.map_or(0.0, |scale| scale.jitter).max(within / 2.0);
    GAPS.map(|jitters| jitters * jitter)
}

fn compare(difference: f64, gap: f64) -> i32 {
    i32::from(difference > gap) - i32::from(-difference > gap)
}

/// Each score is the mean, over the block, of a comparison of two values that lies between -1 and 1.
/// `bins` is empty if there is no scale.
pub fn score(values: &[f64], bins: &[usize], gaps: Gaps) -> PerMember<Scores> {
    let part = 1.0 / values.len() as f64;
    let mut leads = [[0; GAPS.len()]; LARGEST];
    for first in 0..values.len() {
        for second in 0..first {
            for (way, gap) in gaps.into_iter().enumerate() {
                let lead = compare(values[first] - values[second], gap);
                leads[first][way] += lead;
                leads[second][way] -= lead;
            }
        }
    }
    let means = table_sums(bins.iter().copied()).map(|sum| sum * part);
    let mut scores = PerMember::new();
    for (member, leads) in leads[..values.len()].iter().enumerate() {
        let mut own = [0.0; WAYS];
        for way in 0..GAPS.len() {
            own[way] = f64::from(leads[way]) * part;
        }
        if let Some(&bin) = bins.get(member) {
            for table in 0..TABLES.len() {
                own[GAPS.len() + table] = TABLES[table][bin] - means[table];
            }
        }
        scores.push(own);
    }
    scores
}

fn table_sums(bins: impl Iterator<Item = usize>) -> [f64; TABLES.len()] {
    let mut sums = [0.0; TABLES.len()];
    for bin in bins {
        for (sum, table) in sums.iter_mut().zip(&TABLES) {
            *sum += table[bin];
        }
    }
    sums
}

/// The [`total`] of `own`, which is quicker to get where no single score is needed.
pub fn lead(own: &[f64], others: &[f64], scale: Option<&Scale>, gaps: Gaps) -> Scores {
    let mut leads = [0; GAPS.len()];
    for value in own {
        for other in others {
            for (lead, gap) in leads.iter_mut().zip(gaps) {
                *lead += compare(value - other, gap);
            }
        }
    }
    let sums = |values: &[f64]| scale.map(|scale| table_sums(values.iter().map(|&value| scale.bin(value))));
    let (own_sums, other_sums) = (sums(own).unwrap_or_default(), sums(others).unwrap_or_default());
    let part = 1.0 / (own.len() + others.len()) as f64;
    std::array::from_fn(|way| match way.checked_sub(GAPS.len()) {
        None => f64::from(leads[way]) * part,
        Some(table) => (own_sums[table] * others.len() as f64 - other_sums[table] * own.len() as f64) * part,
    })
}

/// The total score of the chosen members.
pub fn total(scores: &[Scores], chosen: &[bool]) -> Scores {
    let mut total = [0.0; WAYS];
    for (scores, &chosen) in scores.iter().zip(chosen) {
        for (total, score) in total.iter_mut().zip(scores) {
            *total += score * f64::from(chosen);
        }
    }
    total
}

/// The furthest from zero that the total of any choice of members can be.
pub fn reach(scores: &[Scores]) -> Scores {
    let mut reach = [0.0; WAYS];
    for scores in scores {
        for (reach, score) in reach.iter_mut().zip(scores) {
            *reach += score.abs() / 2.0;
        }
    }
    reach
}

/// The greatest `reach` that a block of this size can have, whatever its values.
pub fn greatest_reach(size: usize) -> f64 {
    ((size / 2) * size.div_ceil(2)) as f64 / size as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ranks::RANKS;

    /// The three facts on which the guarantee rests, for every choice of members in random blocks with ties.
    #[test]
    fn totals_are_fair_bounded_and_rise_with_the_chosen_values() {
        let mut random = fastrand::Rng::with_seed(2);
        let scale = Scale { cuts: RANKS.map(|rank| (rank * 20.0).round()), jitter: 1.0 };
        for _ in 0..60 {
            let size = random.usize(2..=LARGEST);
            let values: Vec<f64> = (0..size).map(|_| f64::from(random.i32(-2..23))).collect();
            let gaps = gaps(Some(&scale), 0.0);
            let scores = score(&values, &values.iter().map(|&value| scale.bin(value)).collect::<Vec<_>>(), gaps);
            let mut sums_by_count = vec![[0.0; WAYS]; size + 1];
            for choice in 0..1_u32 << size {
                let chosen: Vec<bool> = (0..size).map(|place| choice >> place & 1 == 1).collect();
                let mut apart = values.clone();
                for (value, &chosen) in apart.iter_mut().zip(&chosen) {
                    *value += random.f64() * if chosen { 3.0 } else { -3.0 };
                }
                let before = total(&scores, &chosen);
                let lead_of = |values: &[f64]| {
                    let (sides, count) = crate::blocks::chosen_first(&chosen, values);
                    lead(&sides[..count], &sides[count..size], Some(&scale), gaps)
                };
                let (quick, after) = (lead_of(&values), lead_of(&apart));
                for way in 0..WAYS {
                    sums_by_count[choice.count_ones() as usize][way] += before[way];
                    assert!((quick[way] - before[way]).abs() < 1e-12);
                    assert!(before[way].abs() <= reach(&scores)[way] + 1e-12);
                    let count = choice.count_ones() as usize;
                    assert!(after[way].abs() <= (count * (size - count)) as f64 / size as f64 + 1e-12);
                    assert!(reach(&scores)[way] <= greatest_reach(size) + 1e-12);
                    assert!(way >= RISING_WAYS || after[way] >= before[way] - 1e-12);
                }
            }
            assert!(sums_by_count.iter().flatten().all(|sum| sum.abs() < 1e-9));
        }
    }
}
