//! Scans and reads the commonest JSON values, eight bytes at a time. `None` leaves a value to the general parser.

use hypermon_specs::Value;

use super::plain;
use crate::formats::slots::fill;

const ONES: u64 = u64::from_le_bytes([1; 8]);
const HIGH_BITS: u64 = ONES * 0x80;

const POWERS_OF_TEN: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
const WHOLE_POWERS_OF_TEN: [i64; 9] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// Takes the place of a valid number without an exponent.
#[inline(always)]
pub(super) fn number(text: &str, start: usize, end: usize, slot: &mut Value) -> Option<()> {
    let word = word_at(text.as_bytes(), start)?;
    let (value, count) = if end == start + 1 { (word as i64 & 0x0f, 1) } else { leading_digits(word) };
    if start + count == end {
        fill(slot, Value::Int(value));
        return Some(());
    }
    any_number(text, start, end, slot)
}

#[inline(always)]
fn any_number(text: &str, start: usize, end: usize, slot: &mut Value) -> Option<()> {
    let bytes = text.as_bytes();
    let first = start + usize::from(*bytes.get(start)? == b'-');
    // So few digits are exact in a double, which makes the one division round correctly.
    if end - first >= POWERS_OF_TEN.len() {
        fill(slot, plain::number(text.get(start..end)?));
        return Some(());
    }
    let (mut digits, mut at, mut decimals) = (0, first, 0);
    loop {
        let (value, count) = leading_digits(word_at(bytes, at)?);
        (digits, at) = (digits * WHOLE_POWERS_OF_TEN[count] + value, at + count);
        if at >= end {
            break;
        }
        if count < 8 {
            (at, decimals) = (at + 1, end - at - 1);
        }
    }
    let signed = if first > start { -digits } else { digits };
    if decimals == 0 {
        fill(slot, Value::Int(signed));
        return Some(());
    }
    match signed as f64 / POWERS_OF_TEN[decimals] {
        float if float as i64 as f64 == float => fill(slot, Value::Int(float as i64)),
        float => fill(slot, Value::Float(float)),
    }
    Some(())
}

/// The number that the digits at the start of a word spell, and how many they are.
#[inline(always)]
fn leading_digits(word: u64) -> (i64, usize) {
    let count = first_non_digit(word);
    let digits = (word & (ONES * 0x0f)).unbounded_shl(64 - 8 * count as u32);
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    ((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64, count)
}

/// 8 if there is none.
#[inline(always)]
fn first_non_digit(word: u64) -> usize {
    let distance = word ^ (ONES * u64::from(b'0'));
    ((distance.wrapping_add(ONES * 0x76) | distance) & HIGH_BITS).trailing_zeros() as usize / 8
}

#[inline(always)]
fn word_at(bytes: &[u8], at: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// The end of a string without escapes.
#[inline(always)]
pub(super) fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    let mut at = start + 1;
    loop {
        let word = word_at(bytes, at)?;
        // Flipping bit 1 turns a quote into 0x20, so that one test finds it and the control characters.
        let quote_or_control = (word ^ (ONES * 2)).wrapping_sub(ONES * 0x21);
        let backslash = (word ^ (ONES * u64::from(b'\\'))).wrapping_sub(ONES);
        let stops = (quote_or_control | backslash) & !word & HIGH_BITS;
        if stops != 0 {
            at += stops.trailing_zeros() as usize / 8;
            return (*bytes.get(at)? == b'"').then_some(at + 1);
        }
        at += 8;
    }
}

/// The end of a short number without an exponent.
#[inline(always)]
pub(super) fn number_end(bytes: &[u8], start: usize) -> Option<usize> {
    let first = start + usize::from(*bytes.get(start)? == b'-');
    let mut end = digits_end(bytes, first)?;
    if end - first > 1 && bytes[first] == b'0' {
        return None;
    }
    if *bytes.get(end)? == b'.' {
        end = digits_end(bytes, end + 1)?;
    }
    (*bytes.get(end)? | 0x20 != b'e').then_some(end)
}

/// The end of one to twenty-three digits.
#[inline(always)]
fn digits_end(bytes: &[u8], start: usize) -> Option<usize> {
    for at in [start, start + 8, start + 16] {
        if let count @ ..8 = first_non_digit(word_at(bytes, at)?) {
            return Some(at + count).filter(|&end| end > start);
        }
    }
    None
}
