//! The fast path for JSON Lines.
//!
//! Lines of one log mostly differ in their values alone, and most values keep their length. A shape is learned from a
//! line that the general parser took, and gives each place in it a range of bytes: just the one byte between values,
//! any digit in a number, nearly anything in a string. Whole blocks of a later line are checked against those ranges.
//! Where a value departs from them, that value alone is scanned, and the check goes on after it.

use fearless_simd::prelude::*;
use fearless_simd::u8x32;
use hypermon_specs::Value;
use jiter::Peek;

use super::members::{self, MAX_DEPTH, Member};
use super::{plain, simple};
use crate::MAX_NESTING;
use crate::formats::slots::fill_from_text;
use crate::names::{Names, Spelling};
use crate::spellings::Spellings;

const BLOCK: usize = 32;
/// A backslash is in no range, so a place that allows only that stops every check.
const STOP: u8 = b'\\';
const BETWEEN_VALUES: u32 = u32::MAX;
/// The line that a shape is learned from may hold an unusual value. This many more show which.
const LINES_ON_TRIAL: usize = 8;

pub(super) struct Shape {
    /// With its line end.
    line: Vec<u8>,
    /// For each place, the lowest byte allowed and how far above it a byte may be. A block of stops follows.
    lowest: Vec<u8>,
    spread: Vec<u8>,
    /// For each place, the member to scan if the check stops there.
    owners: Vec<u32>,
    members: Vec<(Member, Kind)>,
    /// For each column, its member.
    columns: Vec<Option<(Member, Kind)>>,
    /// Those of the line that was read last.
    departures: Vec<Departure>,
    /// The lines read so far, and per member, in how many of those on trial it departed and where it last stood.
    lines: usize,
    votes: Vec<(usize, std::ops::Range<usize>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A string whose ranges allow nothing but ASCII.
    Ascii,
    String,
    Number,
    Other,
}

#[derive(Clone, Copy)]
struct Departure {
    /// Where its member ends in the shape.
    end: usize,
    /// How much longer the value is. It wraps if that is shorter.
    growth: usize,
    kind: Kind,
}

impl Shape {
    /// Takes a valid line with its line end.
    pub fn learn(line: &str, names: &Names, columns: usize) -> Option<Self> {
        Some(Self::new(line.into(), members::find(line, names)?, columns))
    }

    fn new(line: Vec<u8>, members: Vec<Member>, columns: usize) -> Self {
        let mut lowest = [&line[..], &[STOP; BLOCK]].concat();
        let (mut spread, mut owners) = (vec![0; lowest.len()], vec![BETWEEN_VALUES; line.len()]);
        let (mut columns, mut kinds) = (vec![None; columns], Vec::new());
        for (member, index) in members.into_iter().zip(0..) {
            // A number that has grown shows only at the byte after it.
            owners[member.start..=member.end].fill(index);
            let kind = widen(&mut lowest[member.start..member.end], &mut spread[member.start..member.end]);
            member.wanted.column.into_iter().for_each(|column| columns[column] = Some((member, kind)));
            kinds.push((member, kind));
        }
        let (departures, votes) = (Vec::new(), vec![(0, 0..0); kinds.len()]);
        Self { line, lowest, spread, owners, members: kinds, columns, departures, lines: 0, votes }
    }

    pub fn has_column(&self, column: usize) -> bool {
        self.columns[column].is_some()
    }

    /// If the line at `start` has this shape, adds a value for each column and gives its end, and whether the values are
    /// known to be ASCII. Otherwise it may add some.
    ///
    /// Every call must have the same `text`.
    #[inline(always)]
    pub fn read(
        &mut self,
        simd: impl Simd,
        text: &str,
        start: usize,
        (values, spellings): (&mut Vec<Value>, &mut Spellings),
    ) -> Option<(usize, bool)> {
        let end = self.check(simd, text, start)?;
        let first = values.len();
        let mut is_ascii = true;
        values.extend(self.columns.iter().map(|_| Value::Null));
        for (column, slot) in self.columns.iter().zip(&mut values[first..]) {
            let Some((member, mut kind)) = *column else { continue };
            let (mut from, mut to) = (start + member.start, start + member.end);
            for departure in &self.departures {
                from = from.wrapping_add(if departure.end < member.end { departure.growth } else { 0 });
                to = to.wrapping_add(if departure.end <= member.end { departure.growth } else { 0 });
                kind = if departure.end == member.end { departure.kind } else { kind };
            }
            match kind {
                _ if member.wanted.spelling == Spelling::Kept => {
                    *slot = plain::as_written(text.get(from..to)?)?;
                    is_ascii = false;
                }
                Kind::Ascii | Kind::String => {
                    let inside = text.get(from + 1..to - 1)?;
                    fill_from_text(inside, slot);
                    is_ascii &= kind == Kind::Ascii || inside.is_ascii();
                }
                Kind::Number => simple::number(text, from, to, slot)?,
                Kind::Other => {
                    *slot = parse(text.get(from..to)?)?;
                    is_ascii = false;
                }
            }
            if member.wanted.spelling == Spelling::Noted && !matches!(slot, Value::Text(_)) {
                spellings.note(member.wanted.column?, plain::unquoted(text.get(from..to)?), slot);
            }
        }
        self.lines += 1;
        if self.lines <= LINES_ON_TRIAL {
            self.vote(text, start);
        }
        Some((end, is_ascii))
    }

    /// Gives the end of the line at `start` if it has this shape, and notes its departures.
    #[inline(always)]
    fn check(&mut self, simd: impl Simd, text: &str, start: usize) -> Option<usize> {
        self.departures.clear();
        let (mut place, mut at, mut next_member) = (0, start, 0);
        loop {
            let stop = self.first_departure(simd, text.as_bytes().get(at..)?, place)?;
            let Some(&owner) = self.owners.get(stop) else { return Some(at + stop - place) };
            let (member, _) = self.members.get(owner as usize).filter(|_| owner >= next_member)?;
            let from = at + member.start - place;
            let (kind, to) = scan(text, from, member)?;
            let growth = (to - from).wrapping_sub(member.end - member.start);
            self.departures.push(Departure { end: member.end, growth, kind });
            (place, at, next_member) = (member.end, to, owner + 1);
        }
    }

    /// The first place from `place` on whose byte is out of range. `None` within a block of the text's end.
    #[inline(always)]
    fn first_departure(&self, simd: impl Simd, bytes: &[u8], place: usize) -> Option<usize> {
        let ranges =
            self.lowest[place..].as_chunks::<BLOCK>().0.iter().zip(self.spread[place..].as_chunks::<BLOCK>().0);
        for (index, (block, (lowest, spread))) in bytes.as_chunks::<BLOCK>().0.iter().zip(ranges).enumerate() {
            let block = u8x32::from_slice(simd, block);
            let in_range = (block - u8x32::from_slice(simd, lowest)).simd_le(u8x32::from_slice(simd, spread));
            let departures = !((in_range & !block.simd_eq(u8x32::splat(simd, STOP))).to_bitmask() as u32);
            if departures != 0 {
                return Some(place + index * BLOCK + departures.trailing_zeros() as usize);
            }
        }
        None
    }

    #[cold]
    fn vote(&mut self, text: &str, start: usize) {
        let mut shift = start;
        for departure in &self.departures {
            let owner = self.owners[departure.end] as usize;
            let ((member, _), (count, value)) = (self.members[owner], &mut self.votes[owner]);
            let from = shift.wrapping_add(member.start);
            shift = shift.wrapping_add(departure.growth);
            (*count, *value) = (*count + 1, from..shift.wrapping_add(member.end));
        }
        if self.lines == LINES_ON_TRIAL && self.votes.iter().any(|(count, _)| 2 * count > LINES_ON_TRIAL) {
            *self = Self { lines: self.lines, ..self.outvoted(text) };
        }
    }

    /// This shape with a newer value for each member that has mostly departed.
    fn outvoted(&self, text: &str) -> Self {
        let (mut line, mut members, mut copied) = (Vec::new(), Vec::new(), 0);
        for (&(member, _), (count, newer)) in self.members.iter().zip(&self.votes) {
            line.extend(&self.line[copied..member.start]);
            let start = line.len();
            line.extend(match 2 * count > LINES_ON_TRIAL {
                true => &text.as_bytes()[newer.clone()],
                false => &self.line[member.start..member.end],
            });
            members.push(Member { start, end: line.len(), ..member });
            copied = member.end;
        }
        line.extend(&self.line[copied..]);
        Self::new(line, members, self.columns.len())
    }
}

/// Widens the ranges of a value's places from its very bytes to those of any like value.
fn widen(lowest: &mut [u8], spread: &mut [u8]) -> Kind {
    let length = lowest.len();
    if lowest[0] == b'"' && !lowest.contains(&STOP) {
        let (kind, highest) = if lowest.is_ascii() { (Kind::Ascii, 0x7f) } else { (Kind::String, u8::MAX) };
        for (lowest, spread) in lowest.iter_mut().zip(spread).take(length - 1).skip(1) {
            (*lowest, *spread) = if *lowest < b'"' { (b' ', 1) } else { (b'#', highest - b'#') };
        }
        kind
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

/// The kind and the end of whatever value stands at `start`.
#[inline(always)]
fn scan(text: &str, start: usize, member: &Member) -> Option<(Kind, usize)> {
    let bytes = text.as_bytes();
    let (kind, end) = match bytes.get(start)? {
        b'"' => (Kind::String, simple::string_end(bytes, start)),
        _ => (Kind::Number, simple::number_end(bytes, start)),
    };
    match end {
        Some(end) => Some((kind, end)),
        None => Some((Kind::Other, start + other_length(text.get(start..)?, member)?)),
    }
}

#[inline(never)]
fn other_length(rest: &str, member: &Member) -> Option<usize> {
    let mut json = plain::parser(rest);
    let peek = json.peek().ok()?;
    let is_nested = peek == Peek::Array || peek == Peek::Object;
    if json.current_index() > 0 || (is_nested && member.wanted.children) {
        return None;
    }
    json.known_skip(peek).ok()?;
    let written = &rest[..json.current_index()];
    let is_doubtful = || written.contains('\n') || plain::has_many_brackets(written, MAX_NESTING - MAX_DEPTH - 1);
    (!is_nested || !is_doubtful()).then_some(written.len())
}

#[inline(never)]
fn parse(written: &str) -> Option<Value> {
    let mut json = plain::parser(written);
    let peek = json.peek().ok()?;
    plain::value(written, &mut json, peek).ok()
}
