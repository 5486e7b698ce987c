//! How numbers and values are written in messages and evidence.

use std::fmt::Display;

use hypermon_specs::Value;

/// A number with commas between its thousands.
pub(crate) fn grouped(number: impl Display) -> String {
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// As in `a=1, b=2`.
pub(crate) fn assignments<'a>(values: impl Iterator<Item = (&'a str, &'a Value)>) -> String {
    values.map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(", ")
}
