//! Parts of a log, each with the conditions by which a spec picks it.

use hypermon_specs::{Value, printable};

use crate::table::{Code, Column};

#[derive(Clone, Default)]
pub(crate) struct Scope {
    /// Such as `GET /invoices/{id}`. Empty for the whole log.
    pub name: String,
    pub conditions: Vec<String>,
}

/// Scopes that do not overlap.
#[derive(Default)]
pub(crate) struct Partition {
    pub scopes: Vec<Scope>,
    /// The place of each item's scope. The items are records, or the values of a column.
    pub places: Vec<Option<u16>>,
}

impl Scope {
    pub fn of_value(column: &Column, code: Code) -> Self {
        let value = &column.values[code];
        Self {
            name: format!("{}={value}", column.name),
            conditions: vec![format!("{} == {}", column.expression(), value.literal())],
        }
    }
}

impl Partition {
    /// The records by their value in a column that has few.
    pub fn by_value(column: &Column) -> Self {
        Self {
            scopes: column.entries().map(|(code, ..)| Scope::of_value(column, code)).collect(),
            places: column.codes.iter().map(|code| (code.0 as u16).checked_sub(1)).collect(),
        }
    }

    pub fn place(&self, item: usize) -> Option<usize> {
        self.places[item].map(usize::from)
    }
}

/// The condition that the column has none of these values. There is none to make if there are no values.
pub(crate) fn none_of(column: &Column, codes: &[Code]) -> Option<String> {
    let literals: Vec<String> = codes.iter().map(|&code| column.values[code].literal()).collect();
    match &literals[..] {
        [] => None,
        [only] => Some(format!("{} != {only}", column.expression())),
        _ => Some(format!("{} not in [{}]", column.expression(), literals.join(", "))),
    }
}

/// A call of `matches` or `capture`.
pub(crate) fn call(function: &str, column: &Column, pattern: &str) -> String {
    let needs_escapes = pattern.contains('`') || printable(pattern) != pattern;
    let literal = if needs_escapes { Value::Text(pattern.into()).literal() } else { format!("`{pattern}`") };
    format!("{function}({}, {literal})", column.expression())
}
