//! A histogram of bounded size that needs no range or unit in advance.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bucket {
    pub lowest: f64,
    pub highest: f64,
    pub count: u64,
}

impl Bucket {
    #[inline]
    fn add(&mut self, other: Self) {
        // No number here is NaN, and `min` and `max` would take time to look.
        self.lowest = if other.lowest < self.lowest { other.lowest } else { self.lowest };
        self.highest = if other.highest > self.highest { other.highest } else { self.highest };
        self.count += other.count;
    }
}

/// A bucket holds the numbers that agree in their leading bits. Whenever there are more than `MOST`, one bit less
/// counts. So up to `MOST` different values are kept exactly.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Histogram<const MOST: usize> {
    buckets: HashMap<u64, Bucket>,
    dropped_bits: u32,
}

impl<const MOST: usize> Histogram<MOST> {
    #[inline]
    pub fn add(&mut self, value: f64) {
        let bucket = Bucket { lowest: value, highest: value, count: 1 };
        match self.buckets.get_mut(&(value.to_bits() >> self.dropped_bits)) {
            Some(held) => held.add(bucket),
            None => self.add_bucket(bucket),
        }
    }

    pub fn merge(&mut self, other: &Self) {
        while self.dropped_bits < other.dropped_bits {
            self.coarsen();
        }
        for &bucket in other.buckets.values() {
            self.add_bucket(bucket);
        }
    }

    pub fn negated(&self) -> Self {
        let mut negated = Self { buckets: HashMap::new(), dropped_bits: self.dropped_bits };
        for &Bucket { lowest, highest, count } in self.buckets.values() {
            negated.file(Bucket { lowest: 0.0 - highest, highest: 0.0 - lowest, count });
        }
        negated
    }

    #[inline(never)]
    fn add_bucket(&mut self, bucket: Bucket) {
        self.file(bucket);
        while self.buckets.len() > MOST {
            self.coarsen();
        }
    }

    fn file(&mut self, bucket: Bucket) {
        let key = bucket.lowest.to_bits() >> self.dropped_bits;
        self.buckets.entry(key).or_insert(Bucket { count: 0, ..bucket }).add(bucket);
    }

    fn coarsen(&mut self) {
        self.dropped_bits += 1;
        for bucket in std::mem::take(&mut self.buckets).into_values() {
            self.file(bucket);
        }
    }

    pub fn sorted(&self) -> Sorted {
        let mut buckets: Vec<Bucket> = self.buckets.values().copied().collect();
        buckets.sort_by(|a, b| a.lowest.total_cmp(&b.lowest));
        let count = buckets.iter().map(|bucket| bucket.count as f64).sum();
        Sorted { buckets, count }
    }
}

/// A histogram's buckets from lowest to highest.
pub struct Sorted {
    pub buckets: Vec<Bucket>,
    pub count: f64,
}

impl Sorted {
    /// The bucket of the value that has `rank` values before it, and how many of those are in that bucket.
    pub fn find(&self, rank: f64) -> Option<(Bucket, f64)> {
        if rank < 0.0 {
            return None;
        }
        let mut left = rank;
        for &bucket in &self.buckets {
            if left < bucket.count as f64 {
                return Some((bucket, left));
            }
            left -= bucket.count as f64;
        }
        None
    }

    /// Takes the values in a bucket to be evenly spaced.
    pub fn quantile(&self, share: f64) -> Option<f64> {
        let (bucket, before) = self.find((share * (self.count - 1.0)).round())?;
        let gaps = (bucket.count - 1).max(1) as f64;
        Some(bucket.lowest + (bucket.highest - bucket.lowest) * (before / gaps))
    }

    /// About how many values are less than `limit`.
    pub fn count_below(&self, limit: f64) -> f64 {
        let mut count = 0.0;
        for bucket in self.buckets.iter().take_while(|bucket| bucket.lowest < limit) {
            let part =
                if bucket.highest < limit { 1.0 } else { (limit - bucket.lowest) / (bucket.highest - bucket.lowest) };
            count += part * bucket.count as f64;
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_are_close_to_those_of_the_sorted_values() {
        let mut random = fastrand::Rng::with_seed(1);
        for (offset, scale) in [(0.0, 1.0), (-3.0, 10.0), (1e9, 0.01), (15.0, 1e-6)] {
            let mut values: Vec<f64> = (0..5000).map(|_| offset - scale * random.f64().ln()).collect();
            let mut halves = [Histogram::<200>::default(), Histogram::default()];
            for (place, &value) in values.iter().enumerate() {
                halves[place / 4900].add(value);
            }
            let [large, mut whole] = halves;
            whole.merge(&large);
            values.sort_by(f64::total_cmp);
            assert!(whole.buckets.len() <= 200);
            for share in [0.0, 0.05, 0.5, 0.95, 1.0] {
                let estimate = whole.sorted().quantile(share).unwrap();
                let rank = values.partition_point(|&value| value < estimate) as f64 / 5000.0;
                assert!((rank - share).abs() < 0.005, "{offset} {scale}: {rank} for {share}");
            }
        }
    }
}
