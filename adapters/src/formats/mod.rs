//! One module per format.

mod access_log;
pub(crate) mod ballots;
pub(crate) mod container;
pub(crate) mod csv;
pub(crate) mod gpx;
pub(crate) mod json;
mod logfmt;
mod number;
pub(crate) mod otlp;
pub(crate) mod plt;
pub(crate) mod syslog;

use hypermon_specs::{Format, Pattern};

use crate::names::Fields;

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
            fields.put(name, || group.map(|group| group.as_str()).into());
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
