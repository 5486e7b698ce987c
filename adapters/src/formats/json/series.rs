//! Consecutive lines of one shape. Their values are read a column at a time, which keeps each loop short.

use std::ops::Range;

use hypermon_specs::Value;

use super::members::Member;
use super::{plain, simple};
use crate::formats::slots::fill_from_text;
use crate::names::Spelling;
use crate::records::Records;
use crate::spellings::{Origin, Spellings};

#[derive(Default)]
pub(super) struct Series {
    /// Where in the text each line begins, and the last ends.
    starts: Vec<usize>,
    /// In the order of the text.
    pub departures: Vec<Departure>,
    /// Per line, the value of the column that is being read.
    spans: Vec<Span>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// A string whose ranges allow nothing but ASCII.
    Ascii,
    String,
    Number,
    Other,
}

/// A member's value as the shape has it.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub member: Member,
    pub kind: Kind,
}

/// A value that is not as the shape has it.
#[derive(Clone, Copy)]
pub(super) struct Departure {
    /// Its line's place in the series.
    pub line: usize,
    /// Where its member ends in the shape.
    pub end: usize,
    /// How much longer the value is. It wraps if that is shorter.
    pub growth: usize,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
struct Span {
    from: usize,
    to: usize,
    kind: Kind,
}

impl Series {
    pub fn begin(&mut self, start: usize) {
        self.starts.clear();
        self.starts.push(start);
        self.departures.clear();
    }

    #[inline(always)]
    pub fn add_line(&mut self, end: usize) {
        self.starts.push(end);
    }

    pub fn truncate(&mut self, lines: usize) {
        self.starts.truncate(lines + 1);
        while self.departures.pop_if(|departure| departure.line >= lines).is_some() {}
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn line(&self, place: usize) -> Range<usize> {
        self.starts[place]..self.starts[place + 1]
    }

    pub fn end(&self) -> usize {
        self.starts[self.len()]
    }

    /// Makes records of its lines. It is cut short before a line that has a value for the general parser.
    pub fn read(&mut self, text: &str, columns: &[Option<Sample>], first_line: u64, records: &mut Records) {
        let (values, spellings) = records.blank_rows(self.len());
        let mut is_ascii = true;
        for (place, column) in columns.iter().enumerate() {
            let Some(column) = column else { continue };
            self.locate(column);
            let rows = values.chunks_exact_mut(columns.len());
            let filled = match column.member.wanted.spelling {
                Spelling::Kept => {
                    is_ascii = false;
                    self.fill_as_written(text, rows, place)
                }
                _ => self.fill(text, rows, place, &mut is_ascii),
            };
            self.truncate(filled);
            if column.member.wanted.spelling == Spelling::Noted {
                self.note_spellings(text, (values.chunks_exact(columns.len()), place), first_line, spellings);
            }
        }
        let has = |place: usize| columns[place].is_some();
        records.accept_rows(first_line, self.len(), is_ascii, has, |row| text[self.line(row)].into());
    }

    fn locate(&mut self, &Sample { member, kind }: &Sample) {
        let starts = &self.starts[..self.len()];
        self.spans.clear();
        self.spans.extend(starts.iter().map(|start| Span { from: start + member.start, to: start + member.end, kind }));
        for departure in &self.departures {
            let span = &mut self.spans[departure.line];
            // Branches here would be unpredictable.
            span.from = span.from.wrapping_add(departure.growth.wrapping_mul((departure.end < member.end).into()));
            span.to = span.to.wrapping_add(departure.growth.wrapping_mul((departure.end <= member.end).into()));
            span.kind = std::hint::select_unpredictable(departure.end == member.end, departure.kind, span.kind);
        }
    }

    /// Returns how many rows it could fill.
    #[inline(never)]
    fn fill<'a>(
        &self,
        text: &str,
        rows: impl Iterator<Item = &'a mut [Value]>,
        place: usize,
        is_ascii: &mut bool,
    ) -> usize {
        for (line, (&span, row)) in self.spans.iter().zip(rows).enumerate() {
            if span.read(text, &mut row[place], is_ascii).is_none() {
                return line;
            }
        }
        self.spans.len()
    }

    /// [`Series::fill`] for a column that keeps its spelling.
    fn fill_as_written<'a>(&self, text: &str, rows: impl Iterator<Item = &'a mut [Value]>, place: usize) -> usize {
        for (line, (span, row)) in self.spans.iter().zip(rows).enumerate() {
            match text.get(span.from..span.to).and_then(plain::as_written) {
                Some(value) => row[place] = value,
                None => return line,
            }
        }
        self.spans.len()
    }

    #[inline(never)]
    fn note_spellings<'a>(
        &self,
        text: &str,
        (rows, place): (impl Iterator<Item = &'a [Value]>, usize),
        first_line: u64,
        spellings: &mut Spellings,
    ) {
        for (line, (span, row)) in self.spans[..self.len()].iter().zip(rows).enumerate() {
            if !matches!(row[place], Value::Text(_)) {
                spellings.origin = Origin::Line(first_line + line as u64);
                spellings.note(place, plain::unquoted(&text[span.from..span.to]), &row[place]);
            }
        }
    }
}

impl Span {
    /// Takes a slot that holds null.
    #[inline(always)]
    fn read(self, text: &str, slot: &mut Value, is_ascii: &mut bool) -> Option<()> {
        match self.kind {
            Kind::Ascii => fill_from_text(text.get(self.from + 1..self.to - 1)?, slot),
            Kind::Number => simple::number(text, self.from, self.to, slot)?,
            Kind::String => {
                let inside = text.get(self.from + 1..self.to - 1)?;
                *is_ascii &= inside.is_ascii();
                fill_from_text(inside, slot);
            }
            Kind::Other => {
                *is_ascii = false;
                *slot = parse(text.get(self.from..self.to)?)?;
            }
        }
        Some(())
    }
}

#[inline(never)]
fn parse(written: &str) -> Option<Value> {
    let mut json = plain::parser(written);
    let peek = json.peek().ok()?;
    plain::value(written, &mut json, peek).ok()
}
