//! Numbers, durations and quoted text.

use crate::{Arithmetic, Diagnostic, Span, Value};

/// Each unit's length in seconds, as a fraction, so that `250ms` is exactly 0.25.
const UNITS: &[(&str, i64, i64)] = &[
    ("ns", 1, 1_000_000_000),
    ("us", 1, 1_000_000),
    ("ms", 1, 1000),
    ("s", 1, 1),
    ("m", 60, 1),
    ("h", 3600, 1),
    ("d", 86_400, 1),
    ("w", 604_800, 1),
];

pub(super) const DURATIONS: &str =
    "a duration is a number and one unit, with no space: `250ms`, `30s`, `10m`, `2h`, `7d`";

pub(crate) fn number(span: &Span) -> Result<Value, Diagnostic> {
    let written = span.as_str();
    let refuse = |help: String| Diagnostic::new(format!("`{written}` is not a number"), span.clone()).with_help(help);
    let plain = written.replace('_', "");
    let digits = plain.trim_end_matches(char::is_alphabetic);
    let amount = match Value::parse(digits) {
        Value::Text(_) if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
            return Err(refuse(format!("drop the leading zeros, or write \"{written}\" for the text")));
        }
        Value::Text(_) => digits.parse::<f64>().ok().into(),
        number => number,
    };
    match (&plain[digits.len()..], amount) {
        (_, Value::Null) => Err(refuse(format!("write \"{written}\" for the text; {DURATIONS}"))),
        ("", amount) => Ok(amount),
        (unit, amount) => match UNITS.iter().find(|(name, ..)| *name == unit) {
            Some(&(_, times, per)) => {
                Ok(Arithmetic::Divide.apply(&Arithmetic::Multiply.apply(&amount, &times.into()), &per.into()))
            }
            None => Err(refuse(format!("{DURATIONS}; a field with this name is `[\"{written}\"]`"))),
        },
    }
}

/// What stands between the quotes or backticks.
pub(crate) fn text(span: &Span) -> Result<String, Diagnostic> {
    let written = span.as_str();
    let end = written.len() - 1;
    let mut rest = &written[1..end];
    let mut text = String::new();
    while written.starts_with('"')
        && let Some((before, after)) = rest.split_once('\\')
    {
        let Some((escaped, length)) = escape(after) else {
            let start = end - after.len();
            let place = span.part(start - 1..start + after.chars().next().map_or(0, char::len_utf8));
            return Err(Diagnostic::new(format!("unknown escape `{}`", place.as_str()), place)
                .with_help("between backticks a backslash stands for itself, as in `\\d+`"));
        };
        text.push_str(before);
        text.push(escaped);
        rest = &after[length..];
    }
    Ok(text + rest)
}

/// The character that the text after a backslash stands for, and the bytes that spell it.
fn escape(after: &str) -> Option<(char, usize)> {
    Some(match after.chars().next()? {
        same @ ('"' | '\'' | '\\') => (same, 1),
        'n' => ('\n', 1),
        'r' => ('\r', 1),
        't' => ('\t', 1),
        '0' => ('\0', 1),
        _ => {
            let (hex, _) = after.strip_prefix("u{")?.split_once('}')?;
            (char::from_u32(u32::from_str_radix(hex, 16).ok()?)?, hex.len() + "u{}".len())
        }
    })
}
