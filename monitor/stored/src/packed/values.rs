//! Rows of values as bytes, column after column. Each value is a tag and then its content, and numbers are little-endian.
//!
//! A text leaves out the whole *words*, of eight bytes, with which the text before it begins too. One that repeats
//! that text is only a tag.

use hypermon_specs::Value;

const NULL: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const FLOAT: u8 = 3;
/// A `u32` length and the text follow.
const LONG_TEXT: u8 = 4;
/// The same as the text before it. Only one of a word or more is worth comparing.
const SAME_TEXT: u8 = 5;
/// Plus the number of bytes that follow. They hold the integer with its sign in the lowest bit.
const INT: u8 = 8;
const WIDEST_INT: u8 = INT + 8;
/// Plus the number of words that are left out, and plus four times the number of bytes that follow.
const TEXT: u8 = 20;
const MOST_SHARED_WORDS: usize = 3;
const LONGEST_REST: usize = (u8::MAX - TEXT) as usize / 4;
const WORD: usize = 8;
const USUAL_VALUE_BYTES: usize = 12;

pub(super) fn pack(values: &[Value], width: usize) -> Vec<u8> {
    let mut out = Vec::with_capacity(values.len() * USUAL_VALUE_BYTES);
    let mut before: &[u8] = &[];
    for column in 0..width {
        for row in values.chunks_exact(width) {
            match &row[column] {
                Value::Text(text) => put_text(text.as_bytes(), &mut before, &mut out),
                Value::Big(digits) => put_text(digits.as_bytes(), &mut before, &mut out),
                Value::Null => out.push(NULL),
                Value::Bool(truth) => out.push(if *truth { TRUE } else { FALSE }),
                Value::Float(float) => {
                    out.push(FLOAT);
                    out.extend_from_slice(&float.to_le_bytes());
                }
                Value::Int(int) => {
                    let bits = (int << 1 ^ int >> 63).cast_unsigned();
                    let zeros = bits.leading_zeros() as u8 / 8;
                    out.push(WIDEST_INT - zeros);
                    out.extend_from_slice(&bits.to_le_bytes());
                    out.truncate(out.len() - usize::from(zeros));
                }
            }
        }
    }
    out
}

#[inline(always)]
fn put_text<'a>(text: &'a [u8], before: &mut &'a [u8], out: &mut Vec<u8>) {
    let pairs = text.as_chunks::<WORD>().0.iter().zip(before.as_chunks().0);
    let shared = pairs.take(MOST_SHARED_WORDS).take_while(|(own, other)| own == other).count();
    let rest = &text[shared * WORD..];
    if shared > 0 && text == *before {
        out.push(SAME_TEXT);
    } else if rest.len() <= LONGEST_REST {
        out.push(TEXT + (shared + 4 * rest.len()) as u8);
        out.extend_from_slice(rest);
    } else {
        out.push(LONG_TEXT);
        out.extend_from_slice(&(text.len() as u32).to_le_bytes());
        out.extend_from_slice(text);
    }
    *before = text;
}

/// `None` if the bytes are damaged.
pub(super) fn unpack(mut bytes: &[u8], width: usize, rows: usize) -> Option<Vec<Value>> {
    let count = width.checked_mul(rows).filter(|&count| count <= bytes.len())?;
    let mut values = vec![Value::Null; count];
    let mut before = Vec::new();
    for column in 0..width {
        for row in values.chunks_exact_mut(width) {
            row[column] = take_value(&mut bytes, &mut before)?;
        }
    }
    bytes.is_empty().then_some(values)
}

fn take_value(bytes: &mut &[u8], before: &mut Vec<u8>) -> Option<Value> {
    match *bytes.split_off_first()? {
        NULL => Some(Value::Null),
        tag @ (FALSE | TRUE) => Some(Value::Bool(tag == TRUE)),
        FLOAT => Some(f64::from_bits(take_number(bytes, 8)?).into()),
        tag @ INT..=WIDEST_INT => {
            let bits = take_number(bytes, usize::from(tag - INT))?;
            Some(Value::Int((bits >> 1).cast_signed() ^ -(bits & 1).cast_signed()))
        }
        LONG_TEXT => {
            let length = take_number(bytes, 4)? as usize;
            text_of(before, 0, bytes.split_off(..length)?)
        }
        SAME_TEXT => text_of(before, before.len(), &[]),
        tag @ TEXT.. => {
            let code = usize::from(tag - TEXT);
            text_of(before, code % 4 * WORD, bytes.split_off(..code / 4)?)
        }
        _ => None,
    }
}

fn take_number(bytes: &mut &[u8], length: usize) -> Option<u64> {
    let mut number = [0; 8];
    number[..length].copy_from_slice(bytes.split_off(..length)?);
    Some(u64::from_le_bytes(number))
}

/// It takes the place of the text `before`, and begins with so many bytes of that.
fn text_of(before: &mut Vec<u8>, shared: usize, rest: &[u8]) -> Option<Value> {
    if shared > before.len() {
        return None;
    }
    before.truncate(shared);
    before.extend_from_slice(rest);
    Some(Value::as_written(str::from_utf8(before).ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_value(rng: &mut fastrand::Rng) -> Value {
        let beginning = &"/api/é/v1/tenants/accounts/"[..*rng.choice(&[0, 1, 7, 8, 9, 16, 24, 27]).unwrap()];
        match rng.u8(..8) {
            0 => [Value::Null, true.into(), false.into(), i64::MIN.into()][rng.usize(..4)].clone(),
            1 => (rng.i64(..) >> rng.u8(..64)).into(),
            2 => f64::from_bits(rng.u64(..)).into(),
            3 => Value::parse(&format!("123456789012345678901234{}", rng.u8(..))),
            4 => Value::as_written(["1.10", "007", "TRUE", ""][rng.usize(..4)]),
            _ => Value::parse(&format!("{beginning}{}", "x".repeat(rng.usize(..70)))),
        }
    }

    #[test]
    fn values_come_back_and_damage_is_no_panic() {
        for seed in 0..500 {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let width = rng.usize(1..4);
            let rows = rng.usize(1..30);
            let mut values: Vec<Value> = (0..width * rows).map(|_| random_value(rng)).collect();
            let repeat = rng.usize(..values.len());
            values[repeat] = values[repeat.saturating_sub(width)].clone();
            let mut bytes = pack(&values, width);
            assert_eq!(unpack(&bytes, width, rows), Some(values), "seed {seed}");
            assert_eq!(unpack(&bytes[..bytes.len() - 1], width, rows), None, "seed {seed}");
            rng.shuffle(&mut bytes);
            assert!(unpack(&bytes, width, rows).is_none_or(|values| values.len() == width * rows));
        }
    }

    #[test]
    fn the_bytes_stay_as_they_are() {
        let long = "y".repeat(LONGEST_REST + 1);
        let written = ["/item/12/a", "-300", "/item/12/b", "0.5", "true", "false", "0", &long];
        let mut values = written.map(Value::parse).to_vec();
        values.extend([Value::Null, Value::parse("")]);
        let expected: [&[u8]; 4] = [
            b"\x3c/item/12/a\x1d/b\x02\x08\x00",
            b"\x0a\x57\x02\x03\0\0\0\0\0\0\xe0\x3f\x01\x04\x3b\0\0\0",
            long.as_bytes(),
            b"\x14",
        ];
        assert_eq!(pack(&values, 2), expected.concat());
        assert_eq!(pack(&["/item/12/a", "/item/12/a"].map(Value::parse), 1), b"\x3c/item/12/a\x05");
    }
}
