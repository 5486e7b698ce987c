//! One module per format.

mod access_log;
pub(crate) mod ballots;
#[cfg(feature = "parquet")]
pub(crate) mod columnar;
pub(crate) mod container;
pub(crate) mod csv;
pub(crate) mod json;
mod logfmt;
mod number;
pub(crate) mod otlp;
pub(crate) mod plt;
mod slots;
pub(crate) mod syslog;
pub(crate) mod tracks;
#[cfg(feature = "spreadsheets")]
pub(crate) mod workbook;

use std::borrow::Cow;
use std::sync::{Arc, Once};
use std::time::SystemTime;

use hypermon_specs::{Format, Pattern, TimeReader};

use crate::Request;
use crate::names::Fields;
use crate::records::Records;
use crate::window::count_line_ends;

/// How many records a format that decodes as it reads puts in one chunk.
const RECORDS_PER_CHUNK: usize = 2_048;

/// What a parser of any format needs to know of its source.
pub(crate) struct Context {
    pub request: Request,
    pub name: Arc<str>,
    /// When the source last changed, if it is a file.
    pub modified: Option<SystemTime>,
    /// Whether another source may be a copy of this one.
    pub has_siblings: bool,
    warned_of_encoding: Once,
}

impl Context {
    pub fn new(request: &Request, name: &Arc<str>, modified: Option<SystemTime>) -> Self {
        Self {
            request: request.clone(),
            name: Arc::clone(name),
            modified,
            has_siblings: false,
            warned_of_encoding: Once::new(),
        }
    }

    /// No time in the source lies after this. Two days allow for time zones, and for clocks that run ahead.
    pub fn latest_time(&self) -> f64 {
        let age = self.modified.unwrap_or_else(SystemTime::now).duration_since(SystemTime::UNIX_EPOCH);
        age.unwrap_or_default().as_secs_f64() + 2.0 * 86_400.0
    }

    pub fn records(&self) -> Records {
        let times = TimeReader::default().with_horizon(self.latest_time());
        let mut records = Records::new(&self.request, &self.name, times, parse_line);
        records.digests = self.has_siblings;
        records
    }

    pub fn text<'a>(&self, bytes: &'a [u8], first_line: u64) -> Cow<'a, str> {
        simdutf8::compat::from_utf8(bytes).map(Cow::Borrowed).unwrap_or_else(|error| {
            self.warned_of_encoding.call_once(|| {
                let line = first_line + count_line_ends(&bytes[..error.valid_up_to()]) as u64;
                tracing::warn!(
                    "{}:{line}: bytes that are not UTF-8 are read as \u{fffd}, here and further on; name the file's \
                     encoding in the spec, as in `encoding \"windows-1252\"`",
                    self.name
                );
            });
            String::from_utf8_lossy(bytes)
        })
    }
}

/// Parses a record of a format in which one line stands by itself.
pub(crate) fn parse_line(format: &Format, line: &str, fields: &mut Fields) -> Result<(), String> {
    let trimmed = line.trim_ascii();
    match format {
        Format::Jsonl => json::parse(trimmed, fields),
        Format::Logfmt => logfmt::parse(trimmed, fields),
        Format::AccessLog => access_log::parse(trimmed, fields),
        Format::Syslog => syslog::parse(trimmed, fields),
        Format::Plt => plt::parse(trimmed, fields),
        Format::Regex(pattern) => captures(pattern, line, fields),
        Format::Lines => {
            fields.text("line", line.trim_ascii_end());
            Ok(())
        }
        other => Err(format!("{} is not a format of single lines", other.name())),
    }
}

fn captures(Pattern(regex): &Pattern, line: &str, fields: &mut Fields) -> Result<(), String> {
    let found = regex.captures(line.trim_ascii_end()).or_else(|| regex.captures(line));
    let found = found.ok_or("the line does not match the pattern")?;
    for (name, group) in regex.capture_names().zip(found.iter()) {
        if let Some(name) = name {
            fields.text_or_null(name, group.map(|group| group.as_str()));
        }
    }
    Ok(())
}

/// Splits at the first space, and drops the spaces there.
fn word(text: &str) -> (&str, &str) {
    let end = text.bytes().position(|byte| byte == b' ' || byte == b'\t').unwrap_or(text.len());
    (&text[..end], text[end..].trim_ascii_start())
}

/// Splits `"inside" rest`, where a backslash protects the next byte. `None` unless both quotes are there.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix('"')?;
    let mut at = 0;
    loop {
        at += memchr::memchr2(b'"', b'\\', inside.as_bytes().get(at..)?)?;
        if inside.as_bytes()[at] == b'"' {
            return Some((&inside[..at], inside[at + 1..].trim_ascii_start()));
        }
        at += 2;
    }
}
