//! The values that records hold and expressions compute.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use num_bigint::BigInt;
use num_traits::{FromPrimitive, ToPrimitive};
use smol_str::SmolStr;

/// A value in its one canonical form, so that `==` and hashing need no conversions.
///
/// Build values with [`Value::parse`] and `From`, which keep that form.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    /// The decimal digits of an integer outside `i64`. Most are ids that never meet arithmetic.
    Big(Arc<str>),
    /// Finite and not whole.
    Float(f64),
    /// Never the very spelling in which a number or a Boolean is printed.
    Text(SmolStr),
}

impl Value {
    /// Reads text: a plain decimal number is that number, and `true` or `false` that Boolean.
    #[inline]
    pub fn parse(text: &str) -> Self {
        match text.as_bytes().first() {
            Some(b'0'..=b'9' | b'-') => plain_number(text),
            Some(b't' | b'T') if matches!(text, "true" | "True" | "TRUE") => Some(true.into()),
            Some(b'f' | b'F') if matches!(text, "false" | "False" | "FALSE") => Some(false.into()),
            _ => None,
        }
        .unwrap_or_else(|| Self::Text(SmolStr::new(text)))
    }

    /// Reads text so that it prints as it was written: `1.1` is a number, but `1.10` stays text.
    pub fn as_written(text: &str) -> Self {
        match Self::parse(text) {
            value if value.as_text().is_some_and(|printed| printed == text) => value,
            _ => Self::Text(SmolStr::new(text)),
        }
    }

    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The value as a condition: null, `false`, 0 and empty text fail.
    #[inline]
    pub fn holds(&self) -> bool {
        match self {
            Self::Null | Self::Bool(false) | Self::Int(0) => false,
            Self::Text(text) => !text.is_empty(),
            _ => true,
        }
    }

    /// The nearest double, if this is a number.
    #[inline]
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Int(int) => Some(*int as f64),
            Self::Float(float) => Some(*float),
            Self::Big(digits) => digits.parse().ok(),
            _ => None,
        }
    }

    /// What functions on text read; null has no text.
    pub fn as_text(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Null => None,
            Self::Text(text) => Some(Cow::Borrowed(text)),
            Self::Big(digits) => Some(Cow::Borrowed(digits)),
            other => Some(Cow::Owned(other.to_string())),
        }
    }

    pub(crate) fn as_big(&self) -> Option<BigInt> {
        match self {
            Self::Int(int) => Some((*int).into()),
            Self::Big(digits) => digits.parse().ok(),
            _ => None,
        }
    }

    pub(crate) fn from_big(big: &BigInt) -> Self {
        big.to_i64().map_or_else(|| Self::Big(big.to_string().into()), Self::Int)
    }

    /// The order of `<`: numbers with numbers, text with text, and nothing else.
    #[inline]
    pub fn order(&self, other: &Self) -> Option<Ordering> {
        use Value::{Big, Float, Int, Text};
        match (self, other) {
            (Int(a), Int(b)) => Some(a.cmp(b)),
            (Text(a), Text(b)) => Some(a.cmp(b)),
            (Big(a), Big(b)) => Some(order_digits(a, b)),
            (Big(a), Int(_) | Float(_)) => Some(order_digits(a, "0")),
            (Int(_) | Float(_), Big(b)) => Some(order_digits("0", b)),
            // A float that is not whole lies below 2^52, so rounding the integer cannot cross it.
            _ => self.as_f64()?.partial_cmp(&other.as_f64()?),
        }
    }

    /// A total order that extends [`Value::order`]: null, Booleans, numbers, text.
    pub fn total_order(&self, other: &Self) -> Ordering {
        let rank = |value: &Self| match value {
            Self::Null => 0,
            Self::Bool(truth) => 1 + u8::from(*truth),
            Self::Int(_) | Self::Big(_) | Self::Float(_) => 3,
            Self::Text(_) => 4,
        };
        self.order(other).unwrap_or_else(|| rank(self).cmp(&rank(other)))
    }

    /// The value as a spec would spell it.
    pub fn literal(&self) -> String {
        match self {
            Self::Text(text) => format!("{:?}", text.as_str()),
            other => other.to_string(),
        }
    }
}

fn order_digits(a: &str, b: &str) -> Ordering {
    match (a.starts_with('-'), b.starts_with('-')) {
        (false, false) => (a.len(), a).cmp(&(b.len(), b)),
        (true, true) => (b.len(), b).cmp(&(a.len(), a)),
        (a_negative, b_negative) => b_negative.cmp(&a_negative),
    }
}

fn plain_number(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix('-').unwrap_or(text).as_bytes();
    let digits = unsigned.iter().take_while(|byte| byte.is_ascii_digit()).count();
    if digits == 0 || (digits > 1 && unsigned[0] == b'0') {
        return None;
    }
    let whole = match &unsigned[digits..] {
        [] => text,
        [b'.', fraction @ ..] if !fraction.is_empty() && fraction.iter().all(u8::is_ascii_digit) => {
            if fraction.iter().any(|&digit| digit != b'0') {
                return text.parse::<f64>().ok().filter(|float| float.is_finite()).map(Value::from);
            }
            &text[..text.len() - fraction.len() - 1]
        }
        _ => return None,
    };
    Some(whole.parse().map_or_else(|_| Value::Big(whole.into()), Value::Int))
}

impl Eq for Value {}

impl Hash for Value {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Null => state.write_u8(2),
            Self::Bool(truth) => state.write_u8(u8::from(*truth)),
            Self::Int(int) => state.write_i64(*int),
            Self::Float(float) => state.write_u64(float.to_bits()),
            Self::Big(digits) => digits.hash(state),
            Self::Text(text) => state.write(text.as_bytes()),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => out.pad("null"),
            Self::Bool(truth) => truth.fmt(out),
            Self::Int(int) => int.fmt(out),
            Self::Float(float) => float.fmt(out),
            Self::Big(digits) => digits.fmt(out),
            Self::Text(text) => text.fmt(out),
        }
    }
}

impl From<bool> for Value {
    #[inline]
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}

impl From<i64> for Value {
    #[inline]
    fn from(int: i64) -> Self {
        Self::Int(int)
    }
}

impl From<u64> for Value {
    fn from(int: u64) -> Self {
        i64::try_from(int).map_or_else(|_| Self::Big(int.to_string().into()), Self::Int)
    }
}

/// A whole double becomes an integer, and one that is not finite becomes null.
impl From<f64> for Value {
    #[inline]
    fn from(float: f64) -> Self {
        const ALL_WHOLE_FROM: f64 = (1u64 << 53) as f64;
        if float.abs() < ALL_WHOLE_FROM {
            let int = float as i64;
            return if int as f64 == float { Self::Int(int) } else { Self::Float(float) };
        }
        BigInt::from_f64(float).map_or(Self::Null, |big| Self::from_big(&big))
    }
}

impl From<&str> for Value {
    #[inline]
    fn from(text: &str) -> Self {
        Self::parse(text)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::Null, Into::into)
    }
}
