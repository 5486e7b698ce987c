//! Lists of numbers that mostly count up by one, as the lines of a file do.

use serde::{Deserialize, Serialize};

/// Consecutive numbers.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Series {
    /// How far its first number lies past the one that would have continued the series before. It wraps.
    gap: u64,
    length: u32,
}

pub(super) fn pack<T: Copy + Into<u64>>(numbers: &[T]) -> Vec<Series> {
    let mut all = Vec::new();
    let mut next = 0;
    for series in numbers.chunk_by(|&a, &b| a.into().wrapping_add(1) == b.into()) {
        let first: u64 = series[0].into();
        all.push(Series { gap: first.wrapping_sub(next), length: series.len() as u32 });
        next = first.wrapping_add(series.len() as u64);
    }
    all
}

/// `None` if a number does not fit the type.
pub(super) fn unpack<T: TryFrom<u64>>(all: &[Series]) -> Option<Vec<T>> {
    let mut numbers = Vec::new();
    let mut next = 0u64;
    for &Series { gap, length } in all {
        next = next.wrapping_add(gap);
        for _ in 0..length {
            numbers.push(T::try_from(next).ok()?);
            next = next.wrapping_add(1);
        }
    }
    Some(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_come_back_in_any_order() {
        let numbers = [5, 6, 7, 9, 9, 1, 2, u64::MAX, 0];
        assert_eq!(pack(&numbers)[..2], [Series { gap: 5, length: 3 }, Series { gap: 1, length: 1 }]);
        assert_eq!(unpack(&pack(&numbers)), Some(numbers.to_vec()));
        assert_eq!(unpack::<u32>(&pack(&numbers)), None);
    }
}
