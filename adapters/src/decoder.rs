//! The part of reading a source that keeps no state between records, and so runs on any thread.

use std::borrow::Cow;
use std::sync::{Arc, Once};
use std::time::SystemTime;

use hypermon_specs::{Format, TimeReader};

use crate::Request;
use crate::formats::{self, csv, json, otlp, plt, syslog};
use crate::records::Records;
use crate::window::count_line_ends;

pub(crate) struct Decoder {
    pub request: Request,
    pub name: Arc<str>,
    pub format: Format,
    /// Set for CSV, once the header is known.
    pub table: Option<csv::Table>,
    times: TimeReader,
    warned_of_encoding: Once,
}

impl Decoder {
    pub fn new(request: &Request, name: &Arc<str>, format: Format) -> Self {
        let (request, name) = (request.clone(), Arc::clone(name));
        Self { request, name, format, table: None, times: TimeReader::default(), warned_of_encoding: Once::new() }
    }

    /// Gives year-less times their year: the first lies before the file's last change, and the rest follow it.
    pub fn anchor_years(&mut self, head: &str, modified: Option<SystemTime>) {
        const DAY: f64 = 86_400.0;
        if let Some(age) = modified.and_then(|modified| modified.duration_since(SystemTime::UNIX_EPOCH).ok()) {
            self.times = TimeReader::default().with_horizon(age.as_secs_f64() + 2.0 * DAY);
        }
        if self.format == Format::Syslog
            && let Some(first) = head.lines().find_map(|line| self.times.read_text(syslog::time_of(line)?).ok())
        {
            self.times = TimeReader::default().with_horizon(first + 335.0 * DAY);
        }
    }

    pub fn records(&self) -> Records {
        Records::new(&self.request, &self.name, self.times.clone())
    }

    pub fn text<'a>(&self, bytes: &'a [u8], first_line: u64) -> Cow<'a, str> {
        simdutf8::compat::from_utf8(bytes).map(Cow::Borrowed).unwrap_or_else(|error| {
            self.warned_of_encoding.call_once(|| {
                let line = first_line + count_line_ends(&bytes[..error.valid_up_to()]) as u64;
                tracing::warn!(
                    "{}:{line}: bytes that are not UTF-8 are read as \u{fffd}, here and further on; save the file as UTF-8",
                    self.name
                );
            });
            String::from_utf8_lossy(bytes)
        })
    }

    /// Decodes whole lines, or whole rows of a table.
    pub fn lines(&self, text: &str, first_line: u64, records: &mut Records) {
        match &self.table {
            Some(table) => table.decode(text, first_line, records),
            None if self.format == Format::Jsonl => json::decode_lines(text, first_line, records),
            None => numbered(text, first_line).for_each(|(line, text)| self.record(text, line, records)),
        }
    }

    pub fn record(&self, text: &str, line: u64, records: &mut Records) {
        match &self.format {
            Format::Otlp => otlp::decode_text(text, line, records),
            Format::Plt if plt::is_preamble(text, line) => {}
            format => {
                let parsed = formats::parse_line(format, text, &mut records.fields());
                records.conclude(line, text, parsed);
            }
        }
    }
}

/// The lines that are not blank, with their numbers.
pub(crate) fn numbered(text: &str, first_line: u64) -> impl Iterator<Item = (u64, &str)> {
    (first_line..).zip(text.lines()).filter(|(_, line)| !line.trim_ascii_end().is_empty())
}
