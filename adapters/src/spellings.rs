//! Notes how a batch's numbers are written, in the fields that tell things apart.

use hypermon_specs::{Batch, NumberShape, NumberStyle, Remainders, Spelled, Value};

/// More digits than these count as these, which bounds the number of shapes and styles.
const MOST_DIGITS: usize = 20;
/// So many tell any two doubles apart.
const DIGITS_OF_A_DOUBLE: usize = 17;

#[derive(Default)]
pub(crate) struct Spellings {
    /// Of the value that is being read.
    pub origin: Origin,
    groups: Vec<Group>,
}

#[derive(Clone, Copy)]
pub(crate) enum Origin {
    /// A place in the batch, whose line is not known yet.
    Record(usize),
    Line(u64),
}

impl Default for Origin {
    fn default() -> Self {
        Self::Record(0)
    }
}

struct Group {
    column: usize,
    shape: NumberShape,
    style: NumberStyle,
    numbers: Remainders,
    first: Origin,
}

/// A number in decimal digits.
#[derive(Debug, Default, PartialEq)]
struct Digits {
    /// Without the point and the zeros that end the fraction. It wraps.
    number: u64,
    /// How many there are from the first that is not zero to the last that counts.
    significant: usize,
    decimals: usize,
    trailing_zeros: usize,
}

impl Spellings {
    /// Takes a value, and the text that it was read from.
    #[inline(always)]
    pub fn note(&mut self, column: usize, text: &str, value: &Value) {
        let is_just_digits =
            || text.bytes().all(|byte| byte.is_ascii_digit()) && (text.len() == 1 || !text.starts_with('0'));
        match value {
            // The commonest case.
            Value::Int(whole @ 0..) if is_just_digits() => {
                let shape = NumberShape { decimals: 0, is_negative: false, is_extreme: *whole >= 1000 };
                self.insert(column, shape, NumberStyle::default(), whole.unsigned_abs());
            }
            Value::Int(_) | Value::Big(_) | Value::Float(_) => self.note_number(column, text, value),
            _ => {}
        }
    }

    #[inline(never)]
    fn note_number(&mut self, column: usize, text: &str, value: &Value) {
        let number = value.as_f64().unwrap_or_default();
        // In a table, `1.500` may be 1500.
        let is_its_value = |digits: &Digits| match value {
            Value::Int(whole) => digits.decimals == 0 && digits.number == whole.unsigned_abs() && text != "-0",
            _ => true,
        };
        let (digits, mut style) = match Digits::of(text).filter(is_its_value) {
            Some(digits) => {
                let extra_digits = digits.trailing_zeros.min(MOST_DIGITS) as i8;
                (digits, NumberStyle { extra_digits, ..NumberStyle::default() })
            }
            None => {
                let printed = value.to_string();
                (Digits::of(&printed).unwrap_or_default(), style_beside(text, &printed))
            }
        };
        style.is_rounded = digits.decimals > 0 && digits.significant > DIGITS_OF_A_DOUBLE;
        let shape = NumberShape {
            decimals: digits.decimals.min(MOST_DIGITS) as u8,
            is_negative: number < 0.0,
            is_extreme: number != 0.0 && !(1e-4..1e3).contains(&number.abs()),
        };
        self.insert(column, shape, style, digits.number);
    }

    #[inline]
    fn insert(&mut self, column: usize, shape: NumberShape, style: NumberStyle, number: u64) {
        let is_its = |group: &Group| group.column == column && group.shape == shape && group.style == style;
        let place = self.groups.iter().position(is_its).unwrap_or_else(|| {
            self.groups.push(Group { column, shape, style, numbers: Remainders::none(), first: self.origin });
            self.groups.len() - 1
        });
        self.groups[place].numbers.insert(number);
    }

    /// Moves what was noted to the batch that it was noted for.
    pub fn hand_to(&mut self, batch: &mut Batch, columns: &[String]) {
        for Group { column, shape, style, numbers, first } in self.groups.drain(..) {
            let line = match first {
                // There is no line if the record did not parse after all.
                Origin::Record(place) => batch.lines.get(place).copied(),
                Origin::Line(line) => Some(line),
            };
            if let Some(line) = line {
                let (field, file) = (columns[column].as_str().into(), batch.source.clone());
                batch.spellings.push(Spelled { field, shape, style, numbers, file, line });
            }
        }
    }
}

impl Digits {
    /// `None` unless the text is a plain decimal number.
    fn of(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        if whole.is_empty() || (whole.len() > 1 && whole.starts_with('0')) {
            return None;
        }
        let counting = fraction.trim_end_matches('0');
        let mut digits =
            Self { decimals: counting.len(), trailing_zeros: fraction.len() - counting.len(), ..Self::default() };
        for byte in whole.bytes().chain(counting.bytes()) {
            let digit = char::from(byte).to_digit(10)?;
            digits.number = digits.number.wrapping_mul(10).wrapping_add(digit.into());
            digits.significant += usize::from(digits.significant > 0 || digit > 0);
        }
        Some(digits)
    }
}

/// A decimal comma makes no other style, since it is the whole table's.
fn style_beside(text: &str, printed: &str) -> NumberStyle {
    let count = |text: &str| text.bytes().filter(u8::is_ascii_digit).count().min(MOST_DIGITS) as i8;
    let is_padding = |rest: &str| rest.bytes().all(|byte| byte == b'0' || byte == b'.');
    NumberStyle {
        extra_digits: count(text) - count(printed),
        is_marked: !text.replace(',', ".").strip_prefix(printed).is_some_and(is_padding),
        is_rounded: false,
    }
}
