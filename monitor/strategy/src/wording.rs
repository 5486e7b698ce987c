//! How numbers and values are written in messages and evidence.

use std::fmt::Display;

pub(crate) use hypermon_outcome::words::assignments;

/// A number with commas between its thousands.
pub(crate) fn grouped(number: impl Display) -> String {
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}
