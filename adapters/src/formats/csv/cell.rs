//! The value of a cell, with numbers as spreadsheets write them.

use std::borrow::Cow;

use hypermon_specs::Value;
use unicode_normalization::UnicodeNormalization;

use crate::formats::number::scientific;

/// How a column writes its numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Marks {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
    /// Semicolons suggest decimal commas, but no number has shown them. What can be read with a point is read so.
    Unknown,
    /// As [`Self::Comma`], because the spec says so.
    DeclaredComma,
}

impl Marks {
    /// Decides by the column's cells or else the whole table's.
    pub fn infer<'a>(column: &[&str], mut table: impl Iterator<Item = &'a str>, delimiter: u8) -> Self {
        let filled = || column.iter().map(|cell| tidy(cell)).filter(|cell| !cell.is_empty());
        let shows = |marks: Self| filled().any(|cell| Self::shown_by(&cell) == Some(marks));
        // Among commas, "1,2" may as well be a list, so there the whole column must be numbers.
        let is_plausible = delimiter != b',' || filled().all(|cell| Self::Comma.number(&cell).is_some());
        match delimiter {
            _ if shows(Self::Point) || !is_plausible => Self::Point,
            _ if shows(Self::Comma) => Self::Comma,
            b';' => table.find_map(|cell| Self::shown_by(cell.trim())).unwrap_or(Self::Unknown),
            _ => Self::Point,
        }
    }

    /// Whether this cell is a number only with the decimal mark that the spec rules out.
    pub fn is_contradicted_by(self, cell: &str) -> bool {
        self == Self::DeclaredComma && Self::shown_by(cell.trim()) == Some(Self::Point)
    }

    /// Whether this cell is read by a guess.
    pub fn is_guess(self, cell: &str) -> bool {
        let readings = || Self::Point.number(cell.trim()).zip(Self::Comma.number(cell.trim()));
        self == Self::Unknown && cell.contains([',', '.']) && readings().is_some_and(|(point, comma)| point != comma)
    }

    /// The one convention in which this text is a number.
    fn shown_by(text: &str) -> Option<Self> {
        // An address such as 10.100.200.201 is no evidence.
        if !text.contains([',', '.']) || text.matches('.').count() > 2 {
            return None;
        }
        match (Self::Point.number(text), Self::Comma.number(text)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }

    fn number(self, text: &str) -> Option<Value> {
        let (decimal, thousands) = match self {
            Self::Point => ('.', ','),
            Self::Comma | Self::DeclaredComma => (',', '.'),
            Self::Unknown => return Self::Point.number(text).or_else(|| Self::Comma.number(text)),
        };
        let (sign, unsigned) = split_sign(text);
        if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == decimal) {
            return None;
        }
        let (whole, fraction) = unsigned.split_once(decimal).unzip();
        let whole = whole.unwrap_or(unsigned);
        let groups: Vec<&str> = whole.split([thousands, '\u{a0}', '\u{202f}', '\'', '’']).collect();
        let is_grouped = (1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|group| group.len() == 3);
        if groups.len() > 1 && !is_grouped {
            return None;
        }
        let whole = if whole.is_empty() { "0".into() } else { groups.concat() };
        let plain = fraction.map_or_else(|| format!("{sign}{whole}"), |fraction| format!("{sign}{whole}.{fraction}"));
        scientific(&plain).or_else(|| Some(Value::parse(&plain)).filter(|value| value.as_f64().is_some()))
    }
}

/// Also the typographic minus, and the brackets and trailing minus of accounts.
fn split_sign(text: &str) -> (&'static str, &str) {
    let bracketed = || text.strip_prefix('(')?.strip_suffix(')');
    let negative = text.strip_prefix(['-', '−']).or_else(|| text.strip_suffix('-')).or_else(bracketed);
    negative.map_or(("", text), |unsigned| ("-", unsigned))
}

/// Without padding or the quotes that follow padding, and with accents composed.
pub(super) fn tidy(cell: &str) -> Cow<'_, str> {
    let text = cell.trim();
    let is_wrapped = text.starts_with("=\"") || (text.starts_with('"') && cell.starts_with(' '));
    let unwrapped = || text.trim_start_matches('=').strip_prefix('"')?.strip_suffix('"');
    let text = if is_wrapped { unwrapped().unwrap_or(text) } else { text };
    if text.is_ascii() { text.into() } else { text.trim_start_matches('\u{feff}').nfc().collect::<String>().into() }
}

pub(super) fn read(cell: &str, marks: Marks) -> Value {
    let text = tidy(cell);
    if text.is_empty() {
        return Value::Null;
    }
    if !text.is_ascii() {
        let compatible: String = text.nfkc().collect();
        let is_full_width = text.chars().all(|c| c.is_ascii() || ('\u{ff01}'..='\u{ff5e}').contains(&c));
        let number = marks.number(if is_full_width { &compatible } else { &text });
        return number.unwrap_or_else(|| Value::parse(&text.replace('\u{a0}', " ")));
    }
    let is_numeral = |byte: u8| byte.is_ascii_digit() || b",.-+()'eE".contains(&byte);
    match Value::parse(&text) {
        value @ Value::Text(_) if text.bytes().all(is_numeral) => marks.number(&text).unwrap_or(value),
        value if matches!(marks, Marks::Comma | Marks::DeclaredComma) && text.contains('.') => {
            marks.number(&text).unwrap_or(value)
        }
        value => value,
    }
}

/// Text that was probably meant as a number: `12,5` where points are the rule, `$12`, `12 kg` or `12%`.
pub(super) fn resembles_number(text: &str) -> bool {
    let amount = text.trim_start_matches(['$', '€', '£', '-']);
    if !amount.starts_with(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let unit = amount.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',' || c == '.');
    let has_unit =
        unit.strip_prefix(' ').is_some_and(|unit| unit.len() <= 3 && !unit.contains(|c: char| c.is_ascii_digit()));
    has_unit
        || ["%", "€"].contains(&unit)
        || (unit.is_empty() && (amount.contains(',') || text.contains(['$', '€', '£'])))
}
