//! What kind of thing a column's values are, as far as they show it alone.

use std::net::{IpAddr, SocketAddr};

use hypermon_specs::{TimeReader, Value};

use super::hints::{Hint, hint};
use crate::table::{Code, Column, ratio, spaced};

/// What logs write where there is nobody, or nothing.
const PLACEHOLDERS: [&str; 11] =
    ["", "-", "--", "n/a", "none", "null", "nil", "undefined", "unknown", "anonymous", "anon"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Empty,
    Time,
    Flag,
    /// Numbers that are not all whole.
    Fraction,
    /// Ids, or measurements.
    Integer,
    Address,
    /// Several words, as in a message or a browser's description of itself.
    Prose,
    Label,
}

pub(crate) struct Traits {
    pub shape: Shape,
    pub hint: Option<Hint>,
    /// The values that stand for none.
    pub placeholders: Vec<Code>,
}

impl Traits {
    pub fn of(column: &Column) -> Self {
        let is_placeholder = |value: &Value| matches!(value, Value::Text(text) if PLACEHOLDERS.iter().any(|known| text.eq_ignore_ascii_case(known)));
        Self {
            shape: shape(column),
            hint: if column.piece.is_some() { None } else { hint(&column.name) },
            placeholders: column.entries().filter(|entry| is_placeholder(entry.1)).map(|entry| entry.0).collect(),
        }
    }

    pub fn is_measure(&self) -> bool {
        self.shape == Shape::Fraction || (self.shape == Shape::Integer && self.hint == Some(Hint::Measure))
    }

    /// Whether its values may name somebody or something.
    pub fn can_name(&self) -> bool {
        matches!(self.shape, Shape::Integer | Shape::Address | Shape::Prose | Shape::Label)
    }
}

fn shape(column: &Column) -> Shape {
    let text_share =
        |test: &dyn Fn(&str) -> bool| column.share(|value| matches!(value, Value::Text(text) if test(text)));
    if column.distinct() == 0 {
        return Shape::Empty;
    }
    if column.share(|value| matches!(value, Value::Bool(_))) > 0.9 {
        return Shape::Flag;
    }
    if column.share(|value| value.as_f64().is_some()) > 0.6 {
        let has_fractions = column.share(|value| matches!(value, Value::Float(_))) > 0.2;
        return match (is_numeric_time(column), has_fractions) {
            (true, _) => Shape::Time,
            (false, true) => Shape::Fraction,
            (false, false) => Shape::Integer,
        };
    }
    let reader = TimeReader::default();
    let is_time = |text: &str| text.len() < 64 && text.contains([':', 'T']) && reader.read_text(text).is_ok();
    if text_share(&is_time) > 0.8 {
        Shape::Time
    } else if text_share(&|text| text.parse::<IpAddr>().is_ok() || text.parse::<SocketAddr>().is_ok()) > 0.8 {
        Shape::Address
    } else if text_share(&|text| text.split(' ').nth(2).is_some() && text.len() > 24) > 0.5 {
        Shape::Prose
    } else {
        Shape::Label
    }
}

/// Times since 1970 in any unit, or whatever else only ever grows.
fn is_numeric_time(column: &Column) -> bool {
    let numbers: Vec<f64> = spaced(&column.codes, 500).filter_map(|&code| column.values[code].as_f64()).collect();
    let steps = numbers.len().saturating_sub(1);
    let rising = ratio(numbers.windows(2).filter(|pair| pair[0] < pair[1]).count(), steps);
    let falling = ratio(numbers.windows(2).filter(|pair| pair[0] > pair[1]).count(), steps);
    let is_epoch = |number: &f64| [1.0, 1e3, 1e6, 1e9].iter().any(|unit| (1e9..2.5e9).contains(&(number / unit)));
    let is_ordered = rising.max(falling) > 3.0 * rising.min(falling);
    let is_counter = rising > 0.98 && steps >= 20 && column.distinct() * 10 > column.filled() * 9;
    (numbers.iter().all(is_epoch) && is_ordered) || is_counter
}
