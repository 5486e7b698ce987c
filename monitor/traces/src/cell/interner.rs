//! Gives cells to long texts and large numbers, and turns any cell back into its value.

use std::cmp::Ordering;

use hypermon_specs::Value;

use super::{Cell, INTERNED_NUMBER, INTERNED_TEXT, Print, SHORT_TEXT, SHORT_TEXT_BYTES, SPECIAL};
use crate::directory::Directory;

/// The values that do not fit in a cell, each held once.
#[derive(Default)]
pub(crate) struct Interner {
    values: Vec<Value>,
    directory: Directory,
    text_bytes: usize,
}

/// A value whose cell is sought.
#[derive(Clone, Copy)]
pub(crate) struct Unknown {
    /// The place among the cells that holds its print until then.
    pub cell: usize,
    /// Its place among the values.
    pub value: usize,
}

#[inline(always)]
fn cell_at(index: u32, value: &Value) -> Cell {
    Cell(u64::from(index) | if matches!(value, Value::Text(_)) { INTERNED_TEXT } else { INTERNED_NUMBER })
}

impl Interner {
    pub fn cell(&mut self, value: &Value) -> Cell {
        let print = Print::of(value);
        if print.is_exact() { print.cell() } else { self.intern(value, print) }
    }

    /// For a value whose print is not exact.
    #[inline(never)]
    pub fn intern(&mut self, value: &Value, print: Print) -> Cell {
        self.find(value, print).unwrap_or_else(|| {
            let index = self.values.len() as u32;
            self.text_bytes += if let Value::Text(text) = value { text.len() } else { 0 };
            self.values.push(value.clone());
            self.directory.add(print, index);
            cell_at(index, value)
        })
    }

    /// The cell of a value that has been interned.
    pub fn find(&self, value: &Value, print: Print) -> Option<Cell> {
        Some(cell_at(self.directory.find(print, |index| self.values[index as usize] == *value)?, value))
    }

    /// Fills in the cells that are `sought`, or else adds them to `unknown`.
    pub fn find_all(&self, sought: &[Unknown], values: &[Value], cells: &mut [Cell], unknown: &mut Vec<Unknown>) {
        let guesses = self.guess(sought.iter().map(|one| one.cell), cells);
        for (&one, guess) in sought.iter().zip(guesses) {
            let value = &values[one.value];
            let found = match self.values.get(guess as usize) {
                Some(known) if known == value => Some(cell_at(guess, value)),
                Some(_) => self.find(value, Print::in_place(cells[one.cell])),
                None => None,
            };
            match found {
                Some(cell) => cells[one.cell] = cell,
                None => unknown.push(one),
            }
        }
    }

    /// For the print at each of these places, where its value most likely is.
    #[inline]
    fn guess(&self, places: impl Iterator<Item = usize>, cells: &[Cell]) -> Vec<u32> {
        let guesses = self.directory.guess(places.map(|place| Print::in_place(cells[place])));
        // Fetches the values together. Comparing them is too long a loop for its cache misses to overlap.
        for &guess in &guesses {
            std::hint::black_box(self.values.get(guess as usize).is_some_and(Value::is_null));
        }
        guesses
    }

    /// Puts each value's cell in the place of its print.
    pub fn intern_all(&mut self, values: &[(usize, Value)], cells: &mut [Cell]) {
        let guesses = self.guess(values.iter().map(|&(place, _)| place), cells);
        for ((place, value), guess) in values.iter().zip(guesses) {
            cells[*place] = match self.values.get(guess as usize) {
                Some(known) if known == value => cell_at(guess, value),
                _ => self.intern(value, Print::in_place(cells[*place])),
            };
        }
    }

    #[inline]
    pub fn value(&self, cell: Cell) -> Value {
        if cell.is_double() {
            return cell.double().into();
        }
        match cell.tag() {
            SPECIAL if cell == Cell::NULL => Value::Null,
            SPECIAL => Value::Bool(cell == Cell::TRUE),
            SHORT_TEXT => {
                let bytes: [u8; SHORT_TEXT_BYTES] =
                    std::array::from_fn(|place| (cell.0 >> (7 * (SHORT_TEXT_BYTES - 1 - place))) as u8 & 0x7f);
                let length = bytes.iter().filter(|&&byte| byte != 0).count();
                Value::Text(str::from_utf8(&bytes[..length]).unwrap_or_default().into())
            }
            _ => self.interned(cell).clone(),
        }
    }

    /// Only for a cell that is interned.
    #[inline]
    pub fn interned(&self, cell: Cell) -> &Value {
        &self.values[cell.interned_index()]
    }

    /// The nearest double, or NaN if this is no number.
    #[inline]
    pub fn number(&self, cell: Cell) -> f64 {
        if cell.tag() == INTERNED_NUMBER { self.value(cell).as_f64().unwrap_or(f64::NAN) } else { cell.double() }
    }

    /// [`Value::total_order`] on cells.
    #[inline]
    pub fn compare(&self, a: Cell, b: Cell) -> Ordering {
        a.double().partial_cmp(&b.double()).unwrap_or_else(|| {
            if a.tag() == b.tag() && matches!(a.tag(), SPECIAL | SHORT_TEXT) {
                return a.0.cmp(&b.0);
            }
            self.compare_values(a, b)
        })
    }

    #[inline(never)]
    fn compare_values(&self, a: Cell, b: Cell) -> Ordering {
        if a == b { Ordering::Equal } else { self.value(a).total_order(&self.value(b)) }
    }

    pub fn count(&self) -> usize {
        self.values.len()
    }

    pub fn bytes(&self) -> usize {
        self.values.capacity() * size_of::<Value>() + self.directory.bytes() + self.text_bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_equal_order_and_hold_as_their_values_do() {
        let texts = "|a|ab|abc|abcd|abcde|abcdef|abcdefg|abcdefgh|b|é|abcdé|\x7f|\0|a\0|ab\0cd|\
                     0|-1|1.5|-1.5|007|true|false|9007199254740991|9007199254740992|\
                     9007199254740993|-9007199254740993|123456789012345678901234567890|-123456789012345678901234567890";
        let values: Vec<Value> = texts.split('|').map(Value::parse).chain([Value::Null]).collect();
        let mut interner = Interner::default();
        for a in &values {
            let left = interner.cell(a);
            assert_eq!(interner.value(left), *a);
            assert_eq!(left.holds(), a.holds(), "{a:?}");
            for b in &values {
                let right = interner.cell(b);
                assert_eq!(left == right, a == b, "{a:?} {b:?}");
                assert_eq!(interner.compare(left, right), a.total_order(b), "{a:?} {b:?}");
                assert_eq!(left.orders_with(right), a.order(b).is_some(), "{a:?} {b:?}");
            }
        }
    }
}
