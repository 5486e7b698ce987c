//! Names and values, as they stand in a sentence.

use hypermon_output::words::{self, number};

use crate::table::{Code, Column};

const MOST_LISTED: usize = 4;

pub(crate) fn quoted(name: &str) -> String {
    format!("`{name}`")
}

/// The first few, as in "`a`, `b`, `c`, `d` and 7 more".
pub(crate) fn listed(names: &[String]) -> String {
    joined(names.iter().map(|name| quoted(name)), "and")
}

pub(crate) fn listed_values(column: &Column, codes: &[Code]) -> String {
    joined(codes.iter().map(|&code| quoted(&words::value(&column.values[code]))), "or")
}

pub(crate) fn joined(items: impl ExactSizeIterator<Item = String>, conjunction: &str) -> String {
    let count = items.len();
    let mut items: Vec<String> = items.take(MOST_LISTED + 1).collect();
    if count > items.len() {
        items[MOST_LISTED] = format!("{} more", number((count - MOST_LISTED) as u64));
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => items.concat(),
    }
}
