//! The length of a window or a deadline.

use std::fmt;

/// A time or a duration in whole nanoseconds, so that an event on the edge of a window falls on the right side of it.
pub type Nanos = i64;

/// Past this many seconds a double no longer tells nanoseconds apart, so what it says of them is noise.
const COARSE_FROM: f64 = 1e6;

pub fn nanos(seconds: f64) -> Nanos {
    if seconds.abs() < COARSE_FROM {
        (seconds * 1e9).round() as Nanos
    } else {
        ((seconds * 1e6).round() as Nanos).saturating_mul(1000)
    }
}

/// What follows `within`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Period(pub Nanos);

/// In the largest unit that divides it. Stored state is named by this, so it must not change.
impl fmt::Display for Period {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SECOND: Nanos = 1_000_000_000;
        const UNITS: [(&str, Nanos); 6] = [
            ("d", 86_400 * SECOND),
            ("h", 3600 * SECOND),
            ("m", 60 * SECOND),
            ("s", SECOND),
            ("ms", 1_000_000),
            ("us", 1000),
        ];
        let fitting = UNITS.into_iter().find(|(_, length)| self.0 % length == 0);
        let (unit, length) = if self.0 == 0 { ("s", SECOND) } else { fitting.unwrap_or(("ns", 1)) };
        write!(out, "{}{unit}", self.0 / length)
    }
}
