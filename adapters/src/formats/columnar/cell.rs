//! One value of a column, of whatever type, and the fields that it gives.

use std::borrow::Cow;
use std::fmt::Write;

use hypermon_specs::Value;

use crate::names::{Fields, Spelling, Wanted};

pub(super) enum Cell<'a> {
    /// Null, a Boolean or a number.
    Plain(Value),
    Text(Cow<'a, str>),
    /// Its digits, which may be more than a double holds.
    Decimal(String),
    List(Vec<Cell<'a>>),
    /// A struct or a map.
    Members(Vec<(Cow<'a, str>, Cell<'a>)>),
    /// A date or time that no calendar has, such as DuckDB's `infinity`.
    OutOfRange,
}

/// A wanted cell is [`Cell::OutOfRange`].
pub(super) struct OutOfRange;

impl Cell<'_> {
    pub const NULL: Self = Self::Plain(Value::Null);

    /// What the same value would be in JSON.
    #[inline]
    pub fn value(&self, wanted: Wanted, fields: &mut Fields) -> Result<Value, OutOfRange> {
        let mut read = |text: &str| match wanted.spelling {
            Spelling::Ignored => Value::parse(text),
            _ => fields.spelled(wanted, text, Value::parse(text)),
        };
        Ok(match self {
            Self::Plain(value) => value.clone(),
            Self::Text(text) => read(text),
            Self::Decimal(digits) => read(digits),
            Self::List(_) | Self::Members(_) => Value::parse(&self.to_json()),
            Self::OutOfRange => return Err(OutOfRange),
        })
    }

    /// Sets the field `path` and those within it. A field that is already set stays as it is.
    pub fn offer(&self, path: &mut String, fields: &mut Fields) -> Result<(), OutOfRange> {
        let wanted = fields.names.wanted(path);
        if !matches!(self, Self::Members(_)) {
            fields.names.note(path);
        }
        if let Some(column) = wanted.column.filter(|&column| fields.row[column].is_none()) {
            fields.row[column] = Some(self.value(wanted, fields)?);
        }
        let parent = path.len();
        match self {
            Self::Members(members) if wanted.children => {
                for (name, member) in members {
                    path.push('.');
                    path.push_str(name);
                    member.offer(path, fields)?;
                    path.truncate(parent);
                }
            }
            Self::List(items) if wanted.children && !fields.names.is_survey() => {
                for (index, item) in items.iter().enumerate() {
                    write!(path, ".{index}").ok();
                    item.offer(path, fields)?;
                    path.truncate(parent);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// As the key of a map.
    pub fn to_name(&self) -> String {
        if let Self::Text(text) = self { text.to_string() } else { self.to_json() }
    }

    pub fn to_json(&self) -> String {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        match self {
            Self::Plain(value) => value.to_string(),
            Self::Text(text) => quoted(text),
            Self::Decimal(digits) => digits.clone(),
            Self::OutOfRange => quoted("out of range"),
            Self::List(items) => format!("[{}]", items.iter().map(Self::to_json).collect::<Vec<_>>().join(",")),
            Self::Members(members) => {
                let pairs = members.iter().map(|(name, member)| format!("{}:{}", quoted(name), member.to_json()));
                format!("{{{}}}", pairs.collect::<Vec<_>>().join(","))
            }
        }
    }
}
