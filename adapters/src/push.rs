//! Decoding for input that is handed over, as a daemon receives it.

use std::mem;
use std::sync::Arc;

use hypermon_specs::{Batch, Format, TimeReader};

use crate::decoder::Decoder;
use crate::error::too_long;
use crate::formats::container::Joiner;
use crate::formats::{csv, json, otlp};
use crate::records::Records;
use crate::window::count_line_ends;
use crate::{Error, MAX_RECORD_BYTES, Request, detect};

/// Decodes the lines of one source as they arrive. It keeps a CSV header and split container lines between calls.
///
/// For a body that is complete and may be in any format, use [`Source::from_bytes`](crate::Source::from_bytes).
pub struct LineDecoder {
    decoder: Decoder,
    format_is_settled: bool,
    joiner: Joiner,
    /// CSV that waits for its header or for a closing quote, and its first line.
    held: Vec<u8>,
    held_line: u64,
}

impl LineDecoder {
    /// Where the request names no format, the source's extension or its first lines decide.
    pub fn new(request: &Request, source: &str) -> Result<Self, Error> {
        let named = request.0.format.clone();
        if let Some(format) = named.clone().or_else(|| detect::by_extension(source)).filter(is_whole_file) {
            return Err(Error::unusable(source, not_in_lines(&format)));
        }
        Ok(Self {
            format_is_settled: named.is_some(),
            decoder: Decoder::new(request, &source.into(), named.unwrap_or(Format::Jsonl)),
            joiner: Joiner::default(),
            held: Vec::new(),
            held_line: 1,
        })
    }

    /// Decodes whole lines, of which the first has this number. The last needs no line end.
    pub fn push(&mut self, lines: &[u8], first_line: u64) -> Batch {
        let lines = lines.strip_prefix("\u{feff}".as_bytes()).unwrap_or(lines);
        if !self.format_is_settled && !lines.trim_ascii().is_empty() {
            self.decoder.format = detect::format(&self.decoder.name, &String::from_utf8_lossy(lines));
            self.format_is_settled = true;
        }
        let mut records = self.decoder.records();
        match &self.decoder.format {
            Format::Csv => {
                if self.held.is_empty() {
                    self.held_line = first_line;
                }
                self.held.extend_from_slice(lines);
                if self.held.last().is_some_and(|&last| last != b'\n') {
                    self.held.push(b'\n');
                }
                self.rows(false, &mut records);
            }
            format @ (Format::Docker | Format::Cri) => {
                self.joiner.push(format, &self.decoder.text(lines, first_line), first_line, &mut records);
            }
            format if is_whole_file(format) => records.reject(first_line, not_in_lines(format)),
            _ => self.decoder.lines(&self.decoder.text(lines, first_line), first_line, &mut records),
        }
        records.take()
    }

    /// Whether some pushed lines wait for later ones.
    pub fn is_waiting(&self) -> bool {
        self.joiner.is_waiting() || !self.held.is_empty()
    }

    /// Gives what still waits, at the end of the source.
    pub fn finish(&mut self) -> Batch {
        let mut records = self.decoder.records();
        self.joiner.finish(&mut records);
        self.rows(true, &mut records);
        records.take()
    }

    fn rows(&mut self, ended: bool, records: &mut Records) {
        if self.decoder.table.is_none() {
            match csv::Table::find(&String::from_utf8_lossy(&self.held), ended, &self.decoder) {
                Ok(Some(table)) => {
                    self.release(table.body_start(&self.held));
                    self.decoder.table = Some(table);
                }
                Ok(None) if ended => self.held.clear(),
                Ok(None) => {}
                Err(reason) => {
                    records.reject(self.held_line, reason);
                    self.held.clear();
                }
            }
        }
        while let Some(table) = &self.decoder.table {
            let gives_up = ended || self.held.len() > MAX_RECORD_BYTES;
            let rows = csv::whole_rows(&self.held, table.delimiter, gives_up);
            let (length, line) = (rows.unwrap_or_else(|fault| fault.row_start), self.held_line);
            let whole = self.release(length);
            self.decoder.lines(&self.decoder.text(&whole, line), line, records);
            if rows.is_ok() {
                break;
            }
            // A daemon cannot stop at a stray quote, so it loses that line and goes on with the next.
            records.reject(self.held_line, if gives_up && !ended { too_long() } else { csv::UNCLOSED.into() });
            self.release(memchr::memchr(b'\n', &self.held).map_or(self.held.len(), |at| at + 1));
        }
    }

    fn release(&mut self, length: usize) -> Vec<u8> {
        let rest = self.held.split_off(length);
        self.held_line += count_line_ends(&self.held) as u64;
        mem::replace(&mut self.held, rest)
    }
}

fn is_whole_file(format: &Format) -> bool {
    matches!(format, Format::Gpx | Format::Blt | Format::Preflib)
}

fn not_in_lines(format: &Format) -> String {
    format!("{} can be read only as a whole file; use `hypermon check`", format.name())
}

/// Decodes one record that is already parsed, whatever format the request names.
pub fn decode_json(request: &Request, source: &Arc<str>, line: u64, record: &serde_json::Value) -> Batch {
    let mut records = Records::new(request, source, TimeReader::default());
    json::decode_lines(&record.to_string(), line, &mut records);
    records.take()
}

/// Decodes an OTLP export request in its JSON form: one record per span or log record, all on the given line.
pub fn decode_otlp(request: &Request, source: &Arc<str>, line: u64, export: &serde_json::Value) -> Batch {
    let mut records = Records::new(request, source, TimeReader::default());
    otlp::decode(export, line, &mut records);
    records.take()
}
