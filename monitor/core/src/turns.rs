//! Whose turn it is when sources are merged by time. At equal times, the source that was given first goes first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Per source, its next time as an integer that orders as the time does, its place, and the bits of that time.
#[derive(Clone, Default)]
pub struct Turns(BinaryHeap<Reverse<(i64, usize, u64)>>);

impl Turns {
    /// A source whose next record has no time is due at once.
    pub fn add(&mut self, place: usize, time: Option<f64>) {
        let time = time.unwrap_or(f64::NEG_INFINITY);
        let bits = (time + 0.0).to_bits() as i64;
        self.0.push(Reverse((if bits < 0 { bits ^ i64::MAX } else { bits }, place, time.to_bits())));
    }
}

impl Iterator for Turns {
    /// A source's place, and the latest time up to which it may go on. It must be added again if it has more.
    type Item = (usize, f64);

    fn next(&mut self) -> Option<Self::Item> {
        let Reverse((_, place, _)) = self.0.pop()?;
        let until = self.0.peek().map_or(f64::INFINITY, |&Reverse((_, next, bits))| {
            if place < next { f64::from_bits(bits) } else { f64::from_bits(bits).next_down() }
        });
        Some((place, until))
    }
}
