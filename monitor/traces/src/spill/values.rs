//! Values as they lie in a pile: a print if that is exact, and otherwise a mark and then the value itself.

use anyhow::{Context, Result};
use hypermon_specs::Value;

use crate::cell::{Cell, Interner, Print};
use crate::join::sightings::Sighting;

/// The marks are the bits of interned cells, which no exact print has. That of a text is this plus its length.
const TEXT: u64 = Cell::FIRST_INTERNED.0 + 1;
const OTHER: u64 = Cell::FIRST_INTERNED.0;

#[inline(always)]
pub(super) fn put_word(word: u64, out: &mut Vec<u8>) {
    out.extend_from_slice(&word.to_le_bytes());
}

#[inline(always)]
pub(super) fn take_slice<'a>(bytes: &mut &'a [u8], length: usize) -> Result<&'a [u8]> {
    bytes.split_off(..length).context("a pile is cut short")
}

#[inline(always)]
pub(super) fn take_bytes<const LENGTH: usize>(bytes: &mut &[u8]) -> Result<[u8; LENGTH]> {
    Ok(take_slice(bytes, LENGTH)?.try_into()?)
}

#[inline(always)]
pub(super) fn take_word(bytes: &mut &[u8]) -> Result<u64> {
    take_bytes(bytes).map(u64::from_le_bytes)
}

#[inline(always)]
pub(super) fn put(value: &Value, print: Print, out: &mut Vec<u8>) {
    if print.is_exact() { put_word(print.cell().0, out) } else { put_long(value, out) }
}

#[inline]
pub(super) fn put_long(value: &Value, out: &mut Vec<u8>) {
    if let Value::Text(text) = value {
        put_word(TEXT + text.len() as u64, out);
        return out.extend_from_slice(text.as_bytes());
    }
    put_word(OTHER, out);
    *out = postcard::to_extend(value, std::mem::take(out)).expect("memory takes any bytes");
}

pub(super) enum Taken {
    Exact(Cell),
    Long(Value),
}

#[inline(always)]
pub(super) fn take(bytes: &mut &[u8]) -> Result<Taken> {
    let cell = Cell(take_word(bytes)?);
    if !cell.is_interned() || cell == Sighting::UNLIKE_ALL {
        return Ok(Taken::Exact(cell));
    }
    if cell.0 != OTHER {
        let text = take_slice(bytes, (cell.0 - TEXT) as usize)?;
        return Ok(Taken::Long(Value::Text(str::from_utf8(text)?.into())));
    }
    let (value, rest) = postcard::take_from_bytes(bytes)?;
    *bytes = rest;
    Ok(Taken::Long(value))
}

/// Some of the values of one item.
#[derive(Default)]
pub(super) struct Values {
    pub values: Vec<Value>,
    pub prints: Vec<Print>,
    /// It stays empty, and turns exact prints into values.
    interner: Interner,
}

impl Values {
    /// Reads those whose place is wanted. Where `prints_will_do`, null stands for a value whose print is exact.
    #[inline]
    pub fn read(&mut self, mut bytes: &[u8], is_wanted: impl Fn(usize) -> bool, prints_will_do: bool) -> Result<()> {
        self.values.clear();
        self.prints.clear();
        let mut place = 0;
        while !bytes.is_empty() {
            match take(&mut bytes)? {
                _ if !is_wanted(place) => {}
                Taken::Exact(cell) => {
                    self.prints.push(Print::in_place(cell));
                    self.values.push(if prints_will_do { Value::Null } else { self.interner.value(cell) });
                }
                Taken::Long(value) => {
                    self.prints.push(Print::of(&value));
                    self.values.push(value);
                }
            }
            place += 1;
        }
        Ok(())
    }
}
