//! Builds values right where they belong in a batch.

use hypermon_specs::Value;
use smol_str::SmolStr;

/// Takes a slot that holds null. With nothing to drop first, the value is built in it and not on the stack.
#[inline(always)]
pub(super) fn fill(slot: &mut Value, mut value: Value) {
    // With `replace`, the compiler takes a short text through the stack.
    std::mem::swap(slot, &mut value);
    std::mem::forget(value);
}

/// [`Value::parse`], into a slot that holds null.
#[inline(always)]
pub(super) fn fill_from_text(text: &str, slot: &mut Value) {
    // With a length that is known when compiling, a value is put together in registers. Otherwise it goes through
    // the stack in pieces, and the stalls of reading those back cost more than checking the whole line.
    macro_rules! by_length {
        ($($length:literal)*) => {
            match text.len() {
                $($length => fill_from_short_text::<$length>(text, slot),)*
                _ => fill(slot, Value::parse(text)),
            }
        };
    }
    match text.as_bytes().first() {
        Some(b'0'..=b'9' | b'-' | b't' | b'T' | b'f' | b'F') => fill(slot, Value::parse(text)),
        _ => by_length!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23),
    }
}

/// If these were inlined, they would share their last part, and go through the stack again to get there.
#[inline(never)]
fn fill_from_short_text<const LENGTH: usize>(text: &str, slot: &mut Value) {
    if text.len() == LENGTH {
        fill(slot, Value::Text(SmolStr::new_inline(text)));
    }
}
