//! The fast path for JSON Lines.
//!
//! Lines of one log mostly differ in their values alone, and most values keep their length. A shape is learned from a
//! line that the general parser took, and gives each place in it a range of bytes: just the one byte between values,
//! any digit in a number, nearly anything in a string. Whole blocks of a later line are checked against those ranges.
//! Where a value departs from them, that value alone is scanned, and the check goes on after it.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i8x32, u8x32};
use jiter::Peek;

use super::members::{self, MAX_DEPTH, Member};
use super::series::{Departure, Kind, Sample, Series};
use super::{plain, simple};
use crate::MAX_NESTING;
use crate::names::Names;

const BLOCK: usize = 32;
/// A backslash is in no range, so a place that allows only that stops every check.
const STOP: u8 = b'\\';
const BETWEEN_VALUES: u32 = u32::MAX;
/// The line that a shape is learned from may hold an unusual value. This many more show which.
const LINES_ON_TRIAL: usize = 8;
/// So few lines are still in the nearest cache when their values are read.
const LONGEST_SERIES: usize = 64;

pub(super) struct Shape {
    /// With its line end.
    line: Vec<u8>,
    /// They cover the line, and at least one stop after it.
    blocks: Vec<Ranges>,
    /// For each place, the member to scan if the check stops there.
    owners: Vec<u32>,
    members: Vec<Sample>,
    /// `None` for one that these lines lack.
    pub columns: Vec<Option<Sample>>,
    /// The lines read so far, and per member, in how many of those on trial it departed and where it last stood.
    lines: usize,
    votes: Vec<(usize, Range<usize>)>,
}

/// A byte is in the range of its place if adding `shift` leaves it at most `highest`. They are signed since processors
/// compare those in one step.
struct Ranges {
    shift: [i8; BLOCK],
    highest: [i8; BLOCK],
}

impl Ranges {
    fn new(lowest: &[u8; BLOCK], spread: &[u8; BLOCK]) -> Self {
        Self {
            shift: lowest.map(|lowest| i8::MIN.wrapping_sub_unsigned(lowest)),
            highest: spread.map(|spread| i8::MIN.wrapping_add_unsigned(spread)),
        }
    }

    /// One bit for each byte that is out of range.
    #[inline(always)]
    fn misses<S: Simd>(&self, simd: S, bytes: &[u8; BLOCK]) -> u32 {
        let bytes: i8x32<S> = u8x32::from_slice(simd, bytes).bitcast();
        let shifted = bytes + i8x32::from_slice(simd, &self.shift);
        let is_stop = bytes.simd_eq(i8x32::splat(simd, STOP.cast_signed()));
        (shifted.simd_gt(i8x32::from_slice(simd, &self.highest)) | is_stop).to_bitmask() as u32
    }
}

impl Shape {
    /// Takes a valid line with its line end.
    pub fn learn(line: &str, names: &Names, columns: usize) -> Option<Self> {
        Some(Self::new(line.into(), members::find(line, names)?, columns))
    }

    fn new(line: Vec<u8>, members: Vec<Member>, columns: usize) -> Self {
        let mut lowest = line.clone();
        lowest.resize((line.len() + 1).next_multiple_of(BLOCK), STOP);
        let mut spread = vec![0; lowest.len()];
        let mut owners = vec![BETWEEN_VALUES; line.len()];
        let mut columns = vec![None; columns];
        let mut samples = Vec::with_capacity(members.len());
        for (member, index) in members.into_iter().zip(0..) {
            // A number that has grown shows only at the byte after it.
            owners[member.start..=member.end].fill(index);
            let kind = widen(&mut lowest[member.start..member.end], &mut spread[member.start..member.end]);
            if let Some(column) = member.wanted.column {
                columns[column] = Some(Sample { member, kind });
            }
            samples.push(Sample { member, kind });
        }
        let places = lowest.as_chunks().0.iter().zip(spread.as_chunks().0);
        let blocks = places.map(|(lowest, spread)| Ranges::new(lowest, spread)).collect();
        let votes = vec![(0, 0..0); samples.len()];
        Self { line, blocks, owners, members: samples, columns, lines: 0, votes }
    }

    /// Makes `series` the lines from `start` on that have this shape. Says whether it ends at one that has not.
    pub fn find_series(&self, text: &str, start: usize, series: &mut Series) -> bool {
        let most = if self.lines < LINES_ON_TRIAL { 1 } else { LONGEST_SERIES };
        series.begin(start);
        dispatch!(Level::new(), simd => self.check_lines(simd, text, most, series));
        series.len() < most
    }

    #[inline(always)]
    fn check_lines(&self, simd: impl Simd, text: &str, most: usize, series: &mut Series) {
        let mut start = series.end();
        for line in 0..most {
            let Some(end) = self.check(simd, text, start, line, &mut series.departures) else {
                return series.truncate(line);
            };
            series.add_line(end);
            start = end;
        }
    }

    /// Gives the end of the line at `start` if it has this shape, and notes its departures.
    #[inline(always)]
    fn check(
        &self,
        simd: impl Simd,
        text: &str,
        start: usize,
        line: usize,
        departures: &mut Vec<Departure>,
    ) -> Option<usize> {
        // Where the line would begin if the values so far had the shape's lengths.
        let mut origin = start;
        let mut place = 0;
        let mut next_member = 0;
        loop {
            let miss = self.first_miss(simd, text.as_bytes(), origin, place)?;
            let Some(&owner) = self.owners.get(miss) else { return Some(origin.wrapping_add(self.line.len())) };
            let sample @ Sample { member, .. } = self.members.get(owner as usize).filter(|_| owner >= next_member)?;
            let (kind, end) = match self.early_end(sample, miss, text.as_bytes(), origin.wrapping_add(miss)) {
                Some(end) => (sample.kind, end),
                None => scan(text, origin.wrapping_add(member.start), member)?,
            };
            let growth = end.wrapping_sub(origin.wrapping_add(member.end));
            departures.push(Departure { line, end: member.end, growth, kind });
            origin = origin.wrapping_add(growth);
            place = member.end;
            next_member = owner + 1;
        }
    }

    /// The end of a value that has missed a range only because it is shorter than the sample, as most do. The miss is at
    /// `place` in the shape and `at` in the text.
    #[inline(always)]
    fn early_end(&self, &Sample { member, kind }: &Sample, place: usize, text: &[u8], at: usize) -> Option<usize> {
        let quotes = usize::from(matches!(kind, Kind::Ascii | Kind::String));
        let closer = member.end - quotes;
        let &[previous, byte] = text.get(at.wrapping_sub(1)..)?.first_chunk()?;
        // Which of these holds is unpredictable, so there is one branch for all.
        let may_end = (quotes == 1) | (kind == Kind::Number) & previous.is_ascii_digit();
        (may_end & (place < closer) & (byte == *self.line.get(closer)?)).then_some(at + quotes)
    }

    /// The first place from `place` on whose byte is out of range. `None` within a block of either end of the text.
    #[inline(always)]
    fn first_miss(&self, simd: impl Simd, text: &[u8], origin: usize, place: usize) -> Option<usize> {
        let mut block = place / BLOCK;
        let bytes = text.get(origin.wrapping_add(block * BLOCK)..)?.as_chunks().0;
        let mut pairs = self.blocks.get(block..)?.iter().zip(bytes);
        let (ranges, bytes) = pairs.next()?;
        let mut misses = ranges.misses(simd, bytes) & u32::MAX << (place % BLOCK);
        while misses == 0 {
            let (ranges, bytes) = pairs.next()?;
            misses = ranges.misses(simd, bytes);
            block += 1;
        }
        Some(block * BLOCK + misses.trailing_zeros() as usize)
    }

    /// Must hear of each series that was read, all from the same `text`.
    pub fn note_read(&mut self, series: &Series, text: &str) {
        self.lines += series.len();
        if self.lines <= LINES_ON_TRIAL {
            self.vote(series, text);
        }
    }

    /// Takes a series of one line.
    #[cold]
    fn vote(&mut self, series: &Series, text: &str) {
        let mut origin = series.line(0).start;
        for departure in &series.departures {
            let owner = self.owners[departure.end] as usize;
            let from = origin.wrapping_add(self.members[owner].member.start);
            origin = origin.wrapping_add(departure.growth);
            self.votes[owner] = (self.votes[owner].0 + 1, from..origin.wrapping_add(departure.end));
        }
        if self.lines == LINES_ON_TRIAL && self.votes.iter().any(|(count, _)| 2 * count > LINES_ON_TRIAL) {
            *self = Self { lines: self.lines, ..self.outvoted(text) };
        }
    }

    /// This shape with a newer value for each member that has mostly departed.
    fn outvoted(&self, text: &str) -> Self {
        let (mut line, mut members, mut copied) = (Vec::new(), Vec::new(), 0);
        for (&Sample { member, .. }, (count, newer)) in self.members.iter().zip(&self.votes) {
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
