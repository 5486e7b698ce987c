//! Values in eight bytes, equal exactly when their bits are.

mod interner;
mod print;
mod tuples;

use hypermon_specs::Value;

pub(crate) use interner::{Interner, Unknown};
pub(crate) use print::Print;
pub(crate) use tuples::Tuples;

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
    pub const FIRST_INTERNED: Self = Self(INTERNED_TEXT);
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
    fn placeholder(hash: u64) -> Self {
        Self(INTERNED_TEXT | hash & PAYLOAD)
    }

    #[inline(always)]
    pub fn is_interned(self) -> bool {
        self.0 >= INTERNED_TEXT
    }

    /// Only for one that is interned.
    #[inline(always)]
    pub fn interned_index(self) -> usize {
        (self.0 & PAYLOAD) as usize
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
