//! The bound on computed text, without which a few lines could fill any memory.

use std::sync::Once;

use regex::Regex;

use crate::Value;

/// How much longer than its longest argument a function's result may be.
const MOST_GROWTH: usize = 1 << 20;
const TOO_LONG: &str = "\u{fffd}too long\u{fffd}";

impl Value {
    /// Whether it stands for a result that grew past the bound, or was computed from one.
    #[inline]
    pub fn is_too_long(&self) -> bool {
        matches!(self, Self::Text(text) if text == TOO_LONG)
    }
}

fn too_long() -> Value {
    static WARNED: Once = Once::new();
    WARNED.call_once(|| {
        tracing::warn!("`replace` or a list would make a text over 1 MiB longer than its parts, so it is not computed");
    });
    Value::Text(TOO_LONG.into())
}

/// Every match gives way to `with`, in which `$1` is the first group.
pub(crate) fn replace(pattern: &Regex, text: &str, with: &str) -> Value {
    let most = text.len().max(with.len()) + MOST_GROWTH;
    let groups = with.matches('$').count();
    if text == TOO_LONG || with == TOO_LONG {
        return too_long();
    }
    // Most are short, and `replace_all` is quicker where it need not find groups.
    if (text.len() + 1).saturating_mul(with.len() + 1) <= MOST_GROWTH {
        return Value::parse(&pattern.replace_all(text, with));
    }
    let mut result = String::new();
    let mut copied = 0;
    for found in pattern.captures_iter(text) {
        let whole = found.get_match();
        result += &text[copied..whole.start()];
        copied = whole.end();
        // No group is longer than the match, so one expansion is bounded before it is made.
        if result.len() > most || groups.saturating_mul(whole.len()) > 16 * most {
            return too_long();
        }
        found.expand(with, &mut result);
    }
    result += &text[copied..];
    if result.len() > most { too_long() } else { Value::parse(&result) }
}

/// Several values as one.
pub(crate) fn list(items: &[Value]) -> Value {
    let longest = items.iter().filter_map(Value::as_text).map(|text| text.len()).max().unwrap_or(0);
    let mut result = String::new();
    for item in items {
        result += if result.is_empty() { "[" } else { ", " };
        result += &item.literal();
        if item.is_too_long() || result.len() > longest + MOST_GROWTH {
            return too_long();
        }
    }
    Value::parse(&(result + "]"))
}
