//! Numbers in spellings beyond the plain decimal one.

use hypermon_specs::Value;

/// `1.5e3` or `1e-05`. Without a point or a sign, as in `16475e81`, it is more likely an id.
#[inline]
pub(super) fn scientific(text: &str) -> Option<Value> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
        return None;
    }
    let (mantissa, exponent) = text.split_at(text.bytes().position(|byte| byte | 0x20 == b'e')?);
    let marked = mantissa.contains('.') || exponent.contains(['+', '-']);
    text.parse::<f64>().ok().filter(|number| marked && number.is_finite()).map(Value::from)
}

pub(super) fn coordinate(name: &str, text: &str, limit: f64) -> Result<Value, String> {
    let degrees = text.trim().parse::<f64>().ok().filter(|degrees| degrees.abs() <= limit);
    degrees.map(Value::from).ok_or_else(|| format!("`{name}` is not a number of degrees from -{limit} to {limit}"))
}

/// Also `+12.5`, `.5`, `12.` and `1.5E3`, as XML Schema allows. Digits alone, such as `007`, may be a code.
pub(super) fn xml_value(text: &str) -> Value {
    match Value::parse(text) {
        Value::Text(_)
            if text.contains('.')
                && let Ok(number) = text.parse::<f64>() =>
        {
            number.into()
        }
        value => value,
    }
}
