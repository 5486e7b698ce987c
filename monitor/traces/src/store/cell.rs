//! Values in eight bytes, equal exactly when their bits are.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use hypermon_specs::Value;

use super::Print;
use crate::directory::Directory;
use crate::warm::touch;

/// A double, or in the payload of a NaN: null, a Boolean, short text or the index of an interned value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Cell(pub u64);

const SHORT_TEXT_BYTES: usize = 7;
const PAYLOAD_BITS: usize = 7 * SHORT_TEXT_BYTES;
const PAYLOAD: u64 = (1 << PAYLOAD_BITS) - 1;
const SPECIAL: u64 = 0xfff8 << 48;
const SHORT_TEXT: u64 = SPECIAL | 1 << PAYLOAD_BITS;
const INTERNED_TEXT: u64 = SPECIAL | 2 << PAYLOAD_BITS;
const INTERNED_NUMBER: u64 = SPECIAL | 3 << PAYLOAD_BITS;

impl Cell {
    pub const NULL: Self = Self(SPECIAL);
    const FALSE: Self = Self(SPECIAL | 1);
    const TRUE: Self = Self(SPECIAL | 2);

    /// The cell of a value that needs no interning.
    #[inline(always)]
    pub fn inline(value: &Value) -> Option<Self> {
        match value {
            Value::Null => Some(Self::NULL),
            Value::Bool(truth) => Some(if *truth { Self::TRUE } else { Self::FALSE }),
            Value::Int(int) if int.unsigned_abs() < 1 << f64::MANTISSA_DIGITS => Some(Self((*int as f64).to_bits())),
            Value::Float(float) => Some(Self(float.to_bits())),
            Value::Text(text) => Self::short_text(text.as_bytes()),
            _ => None,
        }
    }

    /// Seven bits for each ASCII character. The first is the highest, so that short texts order as their bits do.
    #[inline(always)]
    fn short_text(bytes: &[u8]) -> Option<Self> {
        const HIGH_BITS: u64 = 0x0080_8080_8080_8080;
        let length = bytes.len();
        let byte = |at: usize| u64::from(bytes[at]) << (48 - 8 * at);
        let word = match (bytes.first_chunk(), bytes.last_chunk()) {
            _ if length > SHORT_TEXT_BYTES => return None,
            (Some(&first), Some(&last)) => {
                u64::from(u32::from_be_bytes(first)) << 24 | u64::from(u32::from_be_bytes(last)) << (56 - 8 * length)
            }
            _ if length == 0 => 0,
            _ => byte(0) | byte(length / 2) | byte(length - 1),
        };
        // Adding 127 carries into a byte's high bit unless the byte is 0.
        let not_zero = word.wrapping_add(0x007f_7f7f_7f7f_7f7f) & HIGH_BITS;
        if word & HIGH_BITS != 0 || not_zero != HIGH_BITS & !(HIGH_BITS >> (8 * length)) {
            return None;
        }
        let pairs = (word & 0x7f00_7f00_7f00_7f00) >> 1 | word & 0x007f_007f_007f_007f;
        let fours = (pairs & 0x3fff_0000_3fff_0000) >> 2 | pairs & 0x0000_3fff_0000_3fff;
        Some(Self(SHORT_TEXT | (fours & 0x0fff_ffff_0000_0000) >> 4 | fours & 0x0fff_ffff))
    }

    /// Stands for a value that is still to be interned.
    #[inline(always)]
    pub(super) fn placeholder(hash: u64) -> Self {
        Self(INTERNED_TEXT | hash & PAYLOAD)
    }

    #[inline(always)]
    pub(super) fn is_interned(self) -> bool {
        self.0 >= INTERNED_TEXT
    }

    #[inline]
    pub fn count(count: u64) -> Self {
        Self((count as f64).to_bits())
    }

    /// The number, or NaN if this is anything else or an integer too large to be inline.
    #[inline]
    pub fn double(self) -> f64 {
        f64::from_bits(self.0)
    }

    /// A double that equals another one made this way exactly when the cells are equal, and is quicker to order.
    #[inline]
    pub fn opaque(self) -> Self {
        // No inline number is as large as this makes the others.
        if self.is_double() { self } else { Self(self.0 & f64::MAX.to_bits()) }
    }

    #[inline]
    pub fn holds(self) -> bool {
        !matches!(self, Self::NULL | Self::FALSE | Self(0) | Self(SHORT_TEXT))
    }

    #[inline]
    fn is_double(self) -> bool {
        self.0 < SPECIAL
    }

    #[inline]
    fn tag(self) -> u64 {
        self.0 & !PAYLOAD
    }

    #[inline]
    pub fn is_number(self) -> bool {
        self.is_double() || self.tag() == INTERNED_NUMBER
    }

    #[inline]
    pub fn is_text(self) -> bool {
        matches!(self.tag(), SHORT_TEXT | INTERNED_TEXT)
    }

    /// Whether `<` can relate the two.
    #[inline]
    pub fn orders_with(self, other: Self) -> bool {
        (self.is_number() && other.is_number()) || (self.is_text() && other.is_text())
    }
}

/// The values that do not fit in a cell, each held once.
#[derive(Default)]
pub(crate) struct Interner {
    values: Vec<Value>,
    directory: Directory,
    text_bytes: usize,
}

impl Interner {
    pub fn cell(&mut self, value: &Value) -> Cell {
        let print = Print::of(value);
        if print.is_exact() { print.cell() } else { self.intern(value, print) }
    }

    #[inline(never)]
    pub(super) fn intern(&mut self, value: &Value, print: Print) -> Cell {
        let index = self.directory.find(print, |index| self.values[index as usize] == *value).unwrap_or_else(|| {
            let index = self.values.len() as u32;
            self.text_bytes += if let Value::Text(text) = value { text.len() } else { 0 };
            self.values.push(value.clone());
            self.directory.add(print, index);
            index
        });
        Cell(u64::from(index) | if matches!(value, Value::Text(_)) { INTERNED_TEXT } else { INTERNED_NUMBER })
    }

    /// Interns texts that are too long for a cell, and puts each one's cell in the place of its print.
    pub(super) fn intern_texts<'a>(
        &mut self,
        texts: impl Iterator<Item = (usize, &'a str)> + Clone,
        cells: &mut [Cell],
    ) {
        let guesses = self.directory.guess(texts.clone().map(|(place, _)| Print::in_place(cells[place])));
        touch(guesses.iter().filter_map(|&guess| Some(self.values.get(guess as usize)?.is_null().into())));
        for ((place, text), guess) in texts.zip(guesses) {
            cells[place] = match self.values.get(guess as usize) {
                Some(Value::Text(known)) if known == text => Cell(INTERNED_TEXT | u64::from(guess)),
                _ => self.intern(&Value::Text(text.into()), Print::in_place(cells[place])),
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
                let bytes = (0..SHORT_TEXT_BYTES).rev().map(|place| (cell.0 >> (7 * place)) as u8 & 0x7f);
                Value::Text(bytes.take_while(|&byte| byte != 0).map(char::from).collect())
            }
            _ => self.values[(cell.0 & PAYLOAD) as usize].clone(),
        }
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

    pub fn bytes(&self) -> usize {
        self.values.capacity() * size_of::<Value>() + self.directory.bytes() + self.text_bytes
    }
}

/// Numbers tuples of cells, so that a key of several columns is one cell too.
#[derive(Default)]
pub(crate) struct Tuples {
    cells: Vec<Cell>,
    /// Where each tuple starts in `cells`, and its length.
    places: HashTable<(usize, usize)>,
    hasher: DefaultHashBuilder,
}

impl Tuples {
    /// Comparable only with the cell of another tuple of the same length.
    #[inline]
    pub fn cell(&mut self, mut tuple: impl ExactSizeIterator<Item = Cell>) -> Cell {
        if tuple.len() <= 1 {
            return tuple.next().unwrap_or(Cell::NULL);
        }
        let Self { cells, places, hasher } = self;
        let start = cells.len();
        cells.extend(tuple);
        let at = |&(start, length): &(usize, usize)| &cells[start..start + length];
        let new = (start, cells.len() - start);
        let entry = places.entry(hasher.hash_one(at(&new)), |old| at(old) == at(&new), |old| hasher.hash_one(at(old)));
        let (found, _) = *entry.or_insert(new).get();
        if found != start {
            cells.truncate(start);
        }
        Cell::count(found as u64)
    }

    pub fn bytes(&self) -> usize {
        self.cells.capacity() * size_of::<Cell>() + self.places.allocation_size()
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
