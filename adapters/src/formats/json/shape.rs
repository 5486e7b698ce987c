//! The fast path for JSON Lines.
//!
//! Lines of one log mostly differ in their values alone, and most values keep their length. A shape is learned from a
//! line that the general parser took, and gives each place in it a range of bytes: just the one byte between values,
//! any digit in a number, nearly anything in a string. Whole blocks of a later line are checked against those ranges.
//! Where a value departs from them, that value alone is scanned, and the check goes on after it.

use hypermon_specs::Value;
use jiter::{Jiter, Peek};
use wide::u8x16;

use super::{plain, simple};
use crate::MAX_NESTING;
use crate::names::Names;

/// Objects nested deeper than this count as one value.
const MAX_DEPTH: usize = 8;
const BLOCK: usize = 32;
/// A backslash is in no range, so a place that allows only that stops every check.
const STOP: u8 = b'\\';
const BETWEEN_VALUES: u32 = u32::MAX;

pub(super) struct Shape {
    /// With the line end.
    length: usize,
    /// For each place, the lowest byte allowed and how far above it a byte may be. A block of stops follows.
    lowest: Vec<u8>,
    spread: Vec<u8>,
    /// For each place, the member to scan if the check stops there.
    owners: Vec<u32>,
    members: Vec<Member>,
    /// The members that have a column.
    wanted: Vec<(usize, Member)>,
}

#[derive(Clone, Copy)]
struct Member {
    /// Where the value stood in the learned line.
    start: usize,
    end: usize,
    kind: Kind,
    column: Option<usize>,
    /// Whether fields within this value are wanted, should it be an array or an object.
    children: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    String,
    Number,
    Other,
}

impl Shape {
    /// Takes a valid line with its line end.
    pub fn learn(line: &str, names: &Names) -> Option<Self> {
        let (prefix, object) = line.split_at(line.find('{')?);
        if names.is_survey() || (plain::prefix_field(prefix).is_some() && names.wanted("prefix").column.is_some()) {
            return None;
        }
        let mut lesson = Lesson { offset: prefix.len(), json: plain::parser(object), names, members: Vec::new() };
        lesson.object(&mut String::new(), 0)?;
        let (length, mut members) = (line.len(), lesson.members);
        let mut lowest = [line.as_bytes(), &[STOP; BLOCK]].concat();
        let (mut spread, mut owners) = (vec![0; lowest.len()], vec![BETWEEN_VALUES; length]);
        for (index, member) in members.iter_mut().enumerate() {
            // A number that has grown shows only at the byte after it.
            owners[member.start..=member.end].fill(index as u32);
            member.kind = widen(&mut lowest[member.start..member.end], &mut spread[member.start..member.end]);
        }
        let wanted = members.iter().copied().enumerate().filter(|(_, member)| member.column.is_some()).collect();
        Some(Self { length, lowest, spread, owners, members, wanted })
    }

    /// Reads the line at `start` and gives its end, if it has this shape. Otherwise it may leave values in `row`.
    #[inline]
    pub fn read(&self, text: &str, start: usize, row: &mut [impl From<Value>]) -> Option<usize> {
        // The place `p` of the shape lies at `p + shift` in the text.
        let (mut place, mut shift) = (0_usize, start);
        let (mut next_member, mut wanted) = (0, &self.wanted[..]);
        loop {
            let stop = self.first_departure(text.as_bytes().get(place.wrapping_add(shift)..)?, place)?;
            let owner = self.owners.get(stop).map_or(self.members.len(), |&owner| owner as usize);
            if owner == BETWEEN_VALUES as usize || owner < next_member {
                return None;
            }
            while let Some(((index, member), rest)) = wanted.split_first().filter(|((index, _), _)| *index <= owner) {
                if *index < owner {
                    member.read(
                        member.kind,
                        text,
                        member.start.wrapping_add(shift),
                        member.end.wrapping_add(shift),
                        row,
                    )?;
                }
                wanted = rest;
            }
            let Some(member) = self.members.get(owner) else { return Some(self.length.wrapping_add(shift)) };
            let end = member.scan(text, member.start.wrapping_add(shift), row)?;
            (place, shift, next_member) = (member.end, end.wrapping_sub(member.end), owner + 1);
        }
    }

    /// The first place from `place` on whose byte is out of range. `None` within a block of the text's end.
    #[inline(always)]
    fn first_departure(&self, bytes: &[u8], place: usize) -> Option<usize> {
        let ranges =
            self.lowest[place..].as_chunks::<BLOCK>().0.iter().zip(self.spread[place..].as_chunks::<BLOCK>().0);
        for (index, (block, (lowest, spread))) in bytes.as_chunks::<BLOCK>().0.iter().zip(ranges).enumerate() {
            let in_range = |half: usize| {
                let [block, lowest, spread] =
                    [block, lowest, spread].map(|all| u8x16::from_array(all.as_chunks().0[half]));
                let excess = (block - lowest).saturating_sub(spread) | block.simd_eq(u8x16::splat(STOP));
                excess.simd_eq(u8x16::splat(0)).to_bitmask()
            };
            let departures = !(in_range(0) | in_range(1) << 16);
            if departures != 0 {
                return Some(place + index * BLOCK + departures.trailing_zeros() as usize);
            }
        }
        None
    }
}

/// Widens the ranges of a value's places from its very bytes to those of any like value.
fn widen(lowest: &mut [u8], spread: &mut [u8]) -> Kind {
    let length = lowest.len();
    if lowest[0] == b'"' && !lowest.contains(&STOP) {
        for (lowest, spread) in lowest.iter_mut().zip(spread).take(length - 1).skip(1) {
            (*lowest, *spread) = if *lowest < b'"' { (b' ', 1) } else { (b'#', u8::MAX - b'#') };
        }
        Kind::String
    } else if lowest.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'.')) {
        let first = usize::from(lowest[0] == b'-');
        let leads_others = lowest.get(first + 1).is_some_and(u8::is_ascii_digit);
        for (at, (lowest, spread)) in lowest.iter_mut().zip(spread).enumerate() {
            if lowest.is_ascii_digit() {
                (*lowest, *spread) = if at == first && leads_others { (b'1', 8) } else { (b'0', 9) };
            }
        }
        Kind::Number
    } else {
        Kind::Other
    }
}

impl Member {
    /// Reads a value whose kind and end are known.
    #[inline(always)]
    fn read(&self, kind: Kind, text: &str, start: usize, end: usize, row: &mut [impl From<Value>]) -> Option<usize> {
        match (self.column, kind) {
            (None, _) => {}
            (Some(column), Kind::String) => simple::string(&text[start + 1..end - 1], &mut row[column]),
            (Some(column), Kind::Number) => simple::number(&text[start..end], &mut row[column]),
            (Some(_), Kind::Other) => return self.parse(text, start, row),
        }
        Some(end)
    }

    /// Reads whatever value stands at `start`, and gives its end.
    #[inline]
    fn scan(&self, text: &str, start: usize, row: &mut [impl From<Value>]) -> Option<usize> {
        let bytes = text.as_bytes();
        let (kind, end) = match bytes.get(start)? {
            b'"' => (Kind::String, simple::string_end(bytes, start)),
            _ => (Kind::Number, simple::number_end(bytes, start)),
        };
        match end {
            Some(end) => self.read(kind, text, start, end, row),
            None => self.parse(text, start, row),
        }
    }

    #[inline(never)]
    fn parse(&self, text: &str, start: usize, row: &mut [impl From<Value>]) -> Option<usize> {
        let rest = text.get(start..)?;
        let mut json = plain::parser(rest);
        let peek = json.peek().ok()?;
        let is_nested = peek == Peek::Array || peek == Peek::Object;
        if json.current_index() > 0 || (is_nested && self.children) {
            return None;
        }
        match self.column {
            Some(column) => row[column] = plain::value(rest, &mut json, peek).ok()?.into(),
            None => json.known_skip(peek).ok()?,
        }
        let written = &rest[..json.current_index()];
        let is_doubtful = || written.contains('\n') || plain::has_many_brackets(written, MAX_NESTING - MAX_DEPTH - 1);
        (!is_nested || !is_doubtful()).then_some(start + written.len())
    }
}

struct Lesson<'a> {
    /// Where in the line the parser began.
    offset: usize,
    json: Jiter<'a>,
    names: &'a Names,
    members: Vec<Member>,
}

impl Lesson<'_> {
    fn object(&mut self, path: &mut String, depth: usize) -> Option<()> {
        let parent = path.len();
        let mut next = self.json.next_object().ok()?;
        while let Some(key) = next {
            path.push_str(key);
            let (peek, wanted) = (self.json.peek().ok()?, self.names.wanted(path));
            if peek == Peek::Object && wanted.column.is_none() && depth < MAX_DEPTH {
                path.push('.');
                self.object(path, depth + 1)?;
            } else {
                let repeats = wanted.column.is_some() && self.members.iter().any(|other| other.column == wanted.column);
                if repeats || (wanted.children && (peek == Peek::Object || peek == Peek::Array)) {
                    return None;
                }
                let start = self.offset + self.json.current_index();
                self.json.known_skip(peek).ok()?;
                let end = self.offset + self.json.current_index();
                self.members.push(Member {
                    start,
                    end,
                    kind: Kind::Other,
                    column: wanted.column,
                    children: wanted.children,
                });
            }
            path.truncate(parent);
            next = self.json.next_key().ok()?;
        }
        Some(())
    }
}
