//! Notices an input that is sorted by what is observed. Its neighbours are alike whatever leaks, so no bet can win.

use super::Scope;
use crate::independence::StratumState;
use crate::population::Group;

/// In a stream that is sorted, as in several sorted files, at most one block in this many goes both up and down.
const BLOCKS_PER_ZIGZAG: u64 = 100;
/// In standard deviations.
const PLAIN_DIFFERENCE: f64 = 4.0;

/// A value that only changes with each release is in order too, but then the classes are alike over all.
pub fn hides_a_difference(state: &StratumState, scope: &Scope) -> bool {
    let classes = scope.classes_by_size();
    let Some((largest, others)) = classes.split_first() else { return false };
    state.zigzags * BLOCKS_PER_ZIGZAG < state.blocks
        && others.iter().any(|other| differ(&scope.groups[largest], &scope.groups[other]))
}

/// In the rate of a text or of numbers below some value, with no regard to time.
fn differ(a: &Group, b: &Group) -> bool {
    let sizes = [a.samples as f64, b.samples as f64];
    let is_plain = |counts: [f64; 2]| {
        let rate = (counts[0] + counts[1]) / (sizes[0] + sizes[1]);
        let deviation = (rate * (1.0 - rate) * (1.0 / sizes[0] + 1.0 / sizes[1])).sqrt();
        (counts[0] / sizes[0] - counts[1] / sizes[1]).abs() > PLAIN_DIFFERENCE * deviation + f64::EPSILON
    };
    let numbers = [a.numbers.sorted(), b.numbers.sorted()];
    let mut limits = numbers.iter().flat_map(|numbers| &numbers.buckets).map(|bucket| bucket.lowest);
    let mut bins = 0..a.texts.len().max(b.texts.len());
    limits.any(|limit| is_plain(numbers.each_ref().map(|numbers| numbers.count_below(limit))))
        || bins.any(|bin| is_plain([a, b].map(|group| group.texts.get(bin).map_or(0.0, |&count| count as f64))))
}
