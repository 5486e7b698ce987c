//! Tables with a header row, as programs and spreadsheets save them.

mod cell;
mod header;
mod summary;

use std::borrow::Cow;
use std::sync::{Arc, Once};

use csv::{ReaderBuilder, StringRecord};
use hypermon_specs::{ConcernKind, Value};

use cell::Marks;
pub(crate) use header::looks_like_table;
#[cfg(feature = "spreadsheets")]
pub(crate) use header::{Row, SAMPLE_ROWS, Separation};
use summary::Summaries;

use crate::names::{Spelling, Wanted};
use crate::records::Records;
use crate::window::count_line_ends;

pub(crate) const UNCLOSED: &str = "a quote opens a cell here and is not closed; within a cell, write a quote as \"\"";

pub(crate) struct Table {
    pub delimiter: u8,
    source: Arc<str>,
    header: Vec<String>,
    /// How many lines the header and what stands above it take.
    header_lines: usize,
    columns: Vec<Column>,
    summaries: Summaries,
}

struct Column {
    cell: usize,
    /// The place in the record.
    target: usize,
    wanted: Wanted,
    marks: Marks,
    /// Whether the first rows have mostly numbers here.
    is_numeric: bool,
    warned: [Once; 4],
}

/// Why a cell may not mean what it is read as. Each column warns of each once.
#[derive(Clone, Copy)]
enum Oddity {
    Absent,
    Guessed,
    DecimalPoint,
    NoNumber,
}

impl Oddity {
    fn advice(self) -> &'static str {
        match self {
            Self::Absent => "is null here and in any other row that ends before this column",
            Self::Guessed => {
                "may have a decimal comma or a decimal point; 1,234 is read as 1234 and 1.234 as a fraction. If that is \
                 wrong, add `decimal \",\"` to the spec; if it is right, add `decimal \".\"`"
            }
            Self::DecimalPoint => {
                "has a decimal point here, though the spec says `decimal \",\"`; 1.5 is read as a fraction, and 1.500 as 1500"
            }
            Self::NoNumber => "holds text here, not a plain number; ordering it against a number is false",
        }
    }
}

impl Column {
    fn oddity(&self, cell: Option<&str>, value: &Value) -> Option<Oddity> {
        match (cell, value) {
            (None, _) => Some(Oddity::Absent),
            _ if self.wanted.spelling == Spelling::Kept => None,
            (_, Value::Text(text)) => (self.is_numeric || cell::resembles_number(text)).then_some(Oddity::NoNumber),
            (Some(cell), _) if self.marks.is_contradicted_by(cell) => Some(Oddity::DecimalPoint),
            (Some(cell), _) => self.marks.is_guess(cell).then_some(Oddity::Guessed),
        }
    }
}

impl Table {
    /// Where the rows begin in the bytes in which the header was found.
    pub fn body_start(&self, head: &[u8]) -> usize {
        memchr::memchr_iter(b'\n', head).nth(self.header_lines - 1).map_or(head.len(), |at| at + 1)
    }

    pub fn decode(&self, text: &str, first_line: u64, records: &mut Records) {
        for_each_row(text, self.delimiter, |cells, lines_before, written| {
            self.decode_row(cells, first_line + lines_before as u64, || written.into(), records);
            true
        });
    }

    #[inline]
    pub fn decode_row<'a>(
        &self,
        cells: &StringRecord,
        line: u64,
        written: impl FnOnce() -> Cow<'a, str>,
        records: &mut Records,
    ) {
        let filled = filled_width(cells);
        // The header comes again where files were joined.
        if filled == 0 || (filled > 1 && cells.iter().map(str::trim).take(filled).eq(&self.header)) {
            return;
        }
        let width = self.header.len();
        if filled > width || (cells.len() == 1 && width > 1) {
            records.reject(line, format!("the header has {width} columns, but this row has {filled}"));
            return;
        }
        if let Some(reason) = self.summaries.doubt(cells) {
            records.doubt(ConcernKind::SummaryRow, line, reason);
        }
        let mut fields = records.fields();
        for column in &self.columns {
            let cell = cells.get(column.cell);
            let mut value = cell::read(cell.unwrap_or_default(), column.marks);
            if let Some(oddity) = column.oddity(cell, &value) {
                let name = &self.header[column.cell];
                column.warned[oddity as usize]
                    .call_once(|| tracing::warn!("{}:{line}: `{name}` {}", self.source, oddity.advice()));
            }
            if column.wanted.spelling != Spelling::Ignored {
                value = fields.spelled(column.wanted, &cell::tidy(cell.unwrap_or_default()), value);
            }
            fields.row[column.target] = Some(value);
        }
        records.accept(line, written);
    }

    #[cfg(feature = "spreadsheets")]
    pub fn header_line(&self) -> usize {
        self.header_lines
    }

    /// How many of the wanted fields it has.
    #[cfg(feature = "spreadsheets")]
    pub fn wanted_columns(&self) -> usize {
        self.columns.len()
    }
}

/// The number of cells up to the last that is not blank.
fn filled_width(cells: &StringRecord) -> usize {
    cells.len() - cells.iter().rev().take_while(|cell| cell.trim().is_empty()).count()
}

/// Visits each row with the number of lines before it and its text, for as long as `visit` says.
fn for_each_row(text: &str, delimiter: u8, mut visit: impl FnMut(&StringRecord, usize, &str) -> bool) {
    let mut reader =
        ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let (mut cells, mut lines_before, mut counted, mut end) = (StringRecord::new(), 0, 0, 0);
    // Valid text in memory, with rows of any width, cannot fail.
    while let Ok(true) = reader.read_record(&mut cells) {
        let row = &text[end..reader.position().byte() as usize];
        end += row.len();
        let written = row.trim_start_matches(['\r', '\n']);
        let start = end - written.len();
        lines_before += count_line_ends(&text.as_bytes()[counted..start]);
        counted = start;
        if !visit(&cells, lines_before, written.trim_end_matches(['\r', '\n'])) {
            break;
        }
    }
}

/// A quote that would swallow the rows after it.
#[derive(Clone, Copy)]
pub(crate) struct StrayQuote {
    pub at: usize,
    pub row_start: usize,
}

/// How much of some whole lines is whole rows: a quoted cell may go on in lines that are still to come.
pub(crate) fn whole_rows(lines: &[u8], delimiter: u8, ended: bool) -> Result<usize, StrayQuote> {
    let is_edge = |byte: u8| byte == delimiter || byte == b'\n' || byte == b'\r';
    let mut quotes = memchr::memchr_iter(b'"', lines);
    let (mut row_start, mut unquoted_from) = (0, 0);
    while let Some(open) = quotes.next() {
        if open > 0 && !is_edge(lines[open - 1]) {
            continue;
        }
        row_start = memchr::memrchr(b'\n', &lines[unquoted_from..open]).map_or(row_start, |at| unquoted_from + at + 1);
        let stray = StrayQuote { at: open, row_start };
        let close = loop {
            match quotes.next() {
                Some(at) if lines.get(at + 1) == Some(&b'"') => quotes.next(),
                Some(at) => break at,
                None if ended => return Err(stray),
                None => return Ok(row_start),
            };
        };
        let ends_cell = lines[close + 1..].iter().find(|&&byte| byte != b' ').is_none_or(|&byte| is_edge(byte));
        if !ends_cell && lines[open..close].contains(&b'\n') {
            return Err(stray);
        }
        unquoted_from = close;
    }
    Ok(lines.len())
}
