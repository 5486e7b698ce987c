//! Decoding for input that is handed over, as a daemon receives it.

use std::mem;
use std::sync::Arc;
use std::time::SystemTime;

use encoding_rs::Encoding;
use hypermon_specs::{Batch, Format};

use crate::decoder::Decoder;
use crate::error::{only_whole, too_long};
use crate::formats::container::Joiner;
use crate::formats::{Context, csv, json, otlp, syslog};
use crate::records::Records;
use crate::window::count_line_ends;
use crate::{Error, MAX_RECORD_BYTES, Request, detect};

/// Decodes the lines of one source as they arrive. It keeps a CSV header and split container lines between calls.
///
/// For a body that is complete and may be in any format, use [`Source::from_bytes`](crate::Source::from_bytes).
pub struct LineDecoder {
    decoder: Decoder,
    format_is_settled: bool,
    /// `None` for UTF-8.
    encoding: Option<&'static Encoding>,
    joiner: Joiner,
    syslog: syslog::History,
    /// CSV that waits for its header or for a closing quote, and its first line.
    held: Vec<u8>,
    held_line: u64,
}

impl LineDecoder {
    /// Where the request names no format, the source's extension or its first lines decide.
    pub fn new(request: &Request, source: &str) -> Result<Self, Error> {
        let named = request.0.format.clone();
        if let Some(format) = named.clone().or_else(|| detect::by_extension(source)).filter(is_whole_file) {
            return Err(Error::unusable(source, only_whole(format.name())));
        }
        let encoding = request.0.encoding.filter(|&encoding| encoding != encoding_rs::UTF_8);
        if let Some(encoding) = encoding.filter(|encoding| !encoding.is_ascii_compatible()) {
            return Err(Error::unusable(source, only_whole(encoding.name())));
        }
        let context = Context::new(request, &source.into(), None);
        Ok(Self {
            format_is_settled: named.is_some(),
            decoder: Decoder { context, format: named.unwrap_or(Format::Jsonl), table: None },
            encoding,
            syslog: syslog::History::default(),
            joiner: Joiner::default(),
            held: Vec::new(),
            held_line: 1,
        })
    }

    /// Decodes whole lines, of which the first has this number. The last needs no line end.
    pub fn push(&mut self, lines: &[u8], first_line: u64) -> Batch {
        self.push_counted(lines, first_line, count_line_ends(lines))
    }

    /// [`LineDecoder::push`] for a caller that has counted the line ends.
    pub(crate) fn push_counted(&mut self, mut lines: &[u8], first_line: u64, line_ends: usize) -> Batch {
        if let Some(unmarked) = lines.strip_prefix("\u{feff}".as_bytes()) {
            lines = unmarked;
            self.encoding.take_if(|_| first_line == 1);
        }
        let transcoded = self.encoding.map(|encoding| encoding.decode_without_bom_handling(lines).0);
        let lines = transcoded.as_ref().map_or(lines, |text| text.as_bytes());
        if !self.format_is_settled && !lines.trim_ascii().is_empty() {
            self.decoder.format = detect::format(&self.decoder.context.name, &String::from_utf8_lossy(lines));
            self.format_is_settled = true;
        }
        let mut records = self.decoder.context.records();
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
                self.joiner.push(format, lines, first_line, &self.decoder.context, &mut records);
            }
            Format::Syslog => {
                self.syslog.decode(&self.decoder.context.text(lines, first_line), first_line, &mut records);
            }
            format if is_whole_file(format) => records.reject(first_line, only_whole(format.name())),
            _ => {
                records.reserve(line_ends + 1);
                self.decoder.lines(lines, first_line, &mut records);
            }
        }
        records.take()
    }

    /// Whether some pushed lines wait for later ones.
    pub fn is_waiting(&self) -> bool {
        self.joiner.is_waiting() || !self.held.is_empty()
    }

    /// For a file, of which another may be a copy.
    pub(crate) fn among_siblings(mut self) -> Self {
        self.decoder.context.has_siblings = true;
        self
    }

    /// Times without a year lie before the file's last change.
    pub(crate) fn set_modified(&mut self, modified: Option<SystemTime>) {
        self.decoder.context.modified = modified;
    }

    /// Gives up the first parts of container messages, for the file that follows a rotation.
    pub(crate) fn hand_on(&mut self) -> Option<Joiner> {
        self.has_split_message().then(|| self.joiner.hand_on())
    }

    pub(crate) fn has_split_message(&self) -> bool {
        self.joiner.is_waiting()
    }

    pub(crate) fn inherit(&mut self, joiner: Joiner) {
        self.joiner = joiner;
    }

    /// Gives what still waits, at the end of the source.
    pub fn finish(&mut self) -> Batch {
        let mut records = self.decoder.context.records();
        self.joiner.finish(&self.decoder.context, &mut records);
        self.syslog = syslog::History::default();
        self.rows(true, &mut records);
        records.take()
    }

    fn rows(&mut self, ended: bool, records: &mut Records) {
        if self.decoder.table.is_none() {
            match csv::Table::find(&String::from_utf8_lossy(&self.held), ended, &self.decoder.context) {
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
            self.decoder.lines(&whole, line, records);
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
    format.is_track_document() || format.is_binary_table() || matches!(format, Format::Blt | Format::Preflib)
}

/// Decodes one record that is already parsed, whatever format the request names.
pub fn decode_json(request: &Request, source: &Arc<str>, line: u64, record: &serde_json::Value) -> Batch {
    decode_json_lines(request, source, line, record.to_string().as_bytes())
}

/// Decodes JSON Lines in UTF-8, whatever format and encoding the request names.
pub fn decode_json_lines(request: &Request, source: &Arc<str>, first_line: u64, lines: &[u8]) -> Batch {
    let context = Context::new(request, source, None);
    let mut records = context.records();
    json::decode_lines(&context.text(lines, first_line), first_line, &mut records);
    records.take()
}

/// Decodes an OTLP export request in its JSON form: one record per span or log record, all on the given line.
pub fn decode_otlp(request: &Request, source: &Arc<str>, line: u64, export: &serde_json::Value) -> Batch {
    let mut records = Context::new(request, source, None).records();
    otlp::decode(export, line, &mut records);
    records.take()
}
