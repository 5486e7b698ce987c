//! How numbers, times and values are spelled. The text holds users' text as it is, so each output escapes it.

use hypermon_specs::{TIME, Value};
use jiff::Timestamp;

/// `1,736`
pub fn number(count: u64) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `1 trace`, `1,736 traces`
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

/// `1 fix`, `2 fixes`
pub fn counted_as(count: u64, one: &str, several: &str) -> String {
    format!("{} {}", number(count), if count == 1 { one } else { several })
}

/// Seconds since the Unix epoch, as RFC 3339 to the microsecond.
pub fn time(seconds: f64) -> String {
    Timestamp::from_microsecond((seconds * 1e6).round() as i64)
        .map_or_else(|_| seconds.to_string(), |at| at.to_string())
}

/// Text is quoted only where it could be taken for something else.
pub fn value(value: &Value) -> String {
    match value {
        Value::Text(text) if text.is_empty() || text.trim() != text.as_str() || text == "null" => value.literal(),
        other => other.to_string(),
    }
}

pub fn field_value(field: &str, held: &Value) -> String {
    held.as_f64().filter(|_| field == TIME).map_or_else(|| value(held), time)
}

pub fn key(values: &[Value]) -> String {
    values.iter().map(value).collect::<Vec<_>>().join(", ")
}

/// As in `a=1, b=2`.
pub fn assignments<'a>(values: impl Iterator<Item = (&'a str, &'a Value)>) -> String {
    values.map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(", ")
}
