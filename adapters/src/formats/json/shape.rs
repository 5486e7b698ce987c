//! The fast path for JSON Lines.
//!
//! Lines of one log mostly differ in their values alone. A shape is the fixed text between the values of a line that
//! the general parser took; a line that repeats that text needs only its values checked.

use hypermon_specs::Value;
use jiter::{Jiter, Peek};

use super::plain;
use crate::MAX_NESTING;
use crate::names::Names;

/// Objects nested deeper than this count as one value.
const MAX_DEPTH: usize = 8;
const ONES: u64 = u64::from_le_bytes([1; 8]);
const HIGH_BITS: u64 = ONES * 0x80;

pub(super) struct Shape {
    members: Vec<Member>,
    /// What follows the last value, with the line end.
    end: Literal,
}

struct Member {
    before: Literal,
    column: Option<usize>,
    /// Whether fields within this value are wanted, should it be an array or an object.
    children: bool,
}

struct Literal {
    /// The first sixteen bytes, and which of them count.
    start: u128,
    mask: u128,
    bytes: Box<[u8]>,
}

impl Literal {
    fn new(bytes: &[u8]) -> Self {
        let (mut start, mut mask, length) = ([0; 16], [0; 16], bytes.len().min(16));
        start[..length].copy_from_slice(&bytes[..length]);
        mask[..length].fill(0xff);
        Self { start: u128::from_le_bytes(start), mask: u128::from_le_bytes(mask), bytes: bytes.into() }
    }

    #[inline(always)]
    fn skip(&self, bytes: &[u8], at: usize) -> Option<usize> {
        let rest = bytes.get(at..)?;
        let matches = match rest.first_chunk() {
            Some(start) if self.bytes.len() <= 16 => u128::from_le_bytes(*start) & self.mask == self.start,
            _ => rest.starts_with(&self.bytes),
        };
        matches.then_some(at + self.bytes.len())
    }
}

impl Shape {
    /// Takes a valid line with its line end.
    pub fn learn(line: &str, names: &Names) -> Option<Self> {
        let (prefix, object) = line.split_at(line.find('{')?);
        if names.is_survey() || (plain::prefix_field(prefix).is_some() && names.wanted("prefix").column.is_some()) {
            return None;
        }
        let (json, members) = (plain::parser(object), Vec::new());
        let mut lesson = Lesson { line: line.as_bytes(), offset: prefix.len(), json, names, members, covered: 0 };
        lesson.object("", 0)?;
        Some(Self { end: Literal::new(&lesson.line[lesson.covered..]), members: lesson.members })
    }

    /// Reads the line at `at` and gives its end, if it has this shape. Otherwise it may leave values in `row`.
    #[inline]
    pub fn read(&self, text: &str, mut at: usize, row: &mut [Option<Value>]) -> Option<usize> {
        let bytes = text.as_bytes();
        for member in &self.members {
            let start = member.before.skip(bytes, at)?;
            let is_string = *bytes.get(start)? == b'"';
            let simple_end = if is_string { simple_string_end(bytes, start) } else { simple_number_end(bytes, start) };
            at = match (simple_end, member.column) {
                (Some(end), None) => end,
                (Some(end), Some(column)) => {
                    row[column] = Some(if is_string {
                        Value::parse(&text[start + 1..end - 1])
                    } else {
                        plain::number(&text[start..end])
                    });
                    end
                }
                (None, _) => other_value(member, text, start, row)?,
            };
        }
        self.end.skip(bytes, at)
    }
}

#[inline(always)]
fn word_at(bytes: &[u8], at: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// The end of a string without escapes.
#[inline(always)]
fn simple_string_end(bytes: &[u8], start: usize) -> Option<usize> {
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

/// The end of a short number without an exponent. An exponent fails the literal that follows.
#[inline(always)]
fn simple_number_end(bytes: &[u8], start: usize) -> Option<usize> {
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
        let distance = word_at(bytes, at)? ^ (ONES * u64::from(b'0'));
        let others = (distance.wrapping_add(ONES * 0x76) | distance) & HIGH_BITS;
        if others != 0 {
            return Some(at + others.trailing_zeros() as usize / 8).filter(|&end| end > start);
        }
    }
    None
}

#[inline(never)]
fn other_value(member: &Member, text: &str, start: usize, row: &mut [Option<Value>]) -> Option<usize> {
    let rest = text.get(start..)?;
    let mut json = plain::parser(rest);
    let peek = json.peek().ok()?;
    let is_nested = peek == Peek::Array || peek == Peek::Object;
    if json.current_index() > 0 || (is_nested && member.children) {
        return None;
    }
    match member.column {
        Some(column) => row[column] = Some(plain::value(rest, &mut json, peek).ok()?),
        None => json.known_skip(peek).ok()?,
    }
    let written = &rest[..json.current_index()];
    let is_doubtful =
        is_nested && (written.contains('\n') || plain::has_many_brackets(written, MAX_NESTING - MAX_DEPTH - 1));
    (!is_doubtful).then_some(start + written.len())
}

struct Lesson<'a> {
    line: &'a [u8],
    /// Where in the line the parser began.
    offset: usize,
    json: Jiter<'a>,
    names: &'a Names,
    members: Vec<Member>,
    /// How much of the line the members account for.
    covered: usize,
}

impl Lesson<'_> {
    fn object(&mut self, parent: &str, depth: usize) -> Option<()> {
        let mut next = self.json.next_object().ok()?;
        while let Some(key) = next {
            let path = [parent, key].concat();
            let (peek, wanted) = (self.json.peek().ok()?, self.names.wanted(&path));
            if peek == Peek::Object && wanted.column.is_none() && depth < MAX_DEPTH {
                self.object(&(path + "."), depth + 1)?;
            } else {
                let repeats = wanted.column.is_some() && self.members.iter().any(|other| other.column == wanted.column);
                if repeats || (wanted.children && (peek == Peek::Object || peek == Peek::Array)) {
                    return None;
                }
                let before = Literal::new(&self.line[self.covered..self.offset + self.json.current_index()]);
                self.json.known_skip(peek).ok()?;
                self.covered = self.offset + self.json.current_index();
                self.members.push(Member { before, column: wanted.column, children: wanted.children });
            }
            next = self.json.next_key().ok()?;
        }
        Some(())
    }
}
