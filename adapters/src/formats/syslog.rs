//! Syslog as RFC 3164 and RFC 5424 define it, and as rsyslog and journalctl write it to files.

use hypermon_specs::{TIME, Value};

use super::{quoted, word};
use crate::names::Fields;

const EXPECTED: &str = "expected a syslog line: time host program[pid]: message";
const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

pub(super) fn parse(line: &str, fields: &mut Fields) -> Result<(), String> {
    let (priority, rest) = split_priority(line);
    if let Some(priority) = priority {
        fields.put("facility", || (priority / 8).into());
        fields.put("severity", || (priority % 8).into());
    }
    if let Some(rest) = rest.strip_prefix("1 ") {
        return parse_5424(rest, fields).ok_or_else(|| "expected the header and structured data of RFC 5424".into());
    }
    let rest = match split_time(rest) {
        Some((time, rest)) => {
            fields.text("time", time);
            fields.text(TIME, time);
            let (host, after) = word(rest);
            if host.ends_with(':') {
                rest
            } else {
                fields.text("host", host);
                after
            }
        }
        None if priority.is_some() => rest,
        None => return Err(EXPECTED.into()),
    };
    let (program, pid, message) = split_tag(rest).map_or((None, None, rest), |(tag, pid, rest)| (Some(tag), pid, rest));
    fields.put("program", || program.into());
    fields.put("pid", || pid.into());
    fields.text("message", message);
    Ok(())
}

/// The time of an RFC 3164 line, as it is written.
pub(crate) fn time_of(line: &str) -> Option<&str> {
    split_time(split_priority(line).1).map(|(time, _)| time)
}

fn split_priority(line: &str) -> (Option<i64>, &str) {
    let split = || {
        let (number, rest) = line.strip_prefix('<')?.split_once('>')?;
        Some((Some(number.parse::<u8>().ok().filter(|&priority| priority < 192)?.into()), rest.trim_ascii_start()))
    };
    split().unwrap_or((None, line))
}

fn is_rfc_3339(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, b'T', _, _, b':', ..])
}

fn split_time(text: &str) -> Option<(&str, &str)> {
    let (first, rest) = word(text);
    if is_rfc_3339(first) {
        return Some((first, rest));
    }
    let (day, rest) = word(rest);
    let (mut clock, mut rest) = word(rest);
    if clock.len() == 4 {
        (clock, rest) = word(rest);
    }
    let is_time = MONTHS.iter().any(|month| month.eq_ignore_ascii_case(first))
        && day.parse::<u8>().is_ok()
        && matches!(clock.as_bytes(), [_, _, b':', _, _, b':', _, _, ..]);
    is_time.then(|| (text[..text.len() - rest.len()].trim_end_matches([' ', '\t', ':']), rest))
}

fn split_tag(text: &str) -> Option<(&str, Option<&str>, &str)> {
    let end = text.bytes().position(|byte| b":[ ".contains(&byte))?;
    let (program, rest) = text.split_at(end);
    let (pid, rest) = match rest.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((pid, rest)) => (Some(pid), rest.strip_prefix(':').unwrap_or(rest)),
        None => (None, rest.strip_prefix(':')?),
    };
    (!program.is_empty()).then_some((program, pid, rest.trim_ascii_start()))
}

fn parse_5424(text: &str, fields: &mut Fields) -> Option<()> {
    let (time, mut rest) = Some(word(text)).filter(|(time, _)| *time == "-" || is_rfc_3339(time))?;
    fields.text_or_dash("time", time);
    fields.text_or_dash(TIME, time);
    for name in ["host", "program", "pid", "msgid"] {
        let value;
        (value, rest) = word(rest);
        fields.text_or_dash(name, value);
    }
    let message = match rest.strip_prefix('-') {
        Some(message) => message,
        None => parse_structured_data(rest, fields)?,
    };
    fields.text("message", message.trim_ascii_start().trim_start_matches('\u{feff}'));
    Some(())
}

/// `[origin@123 ip="a"]` becomes the field `origin.ip`.
fn parse_structured_data<'a>(text: &'a str, fields: &mut Fields) -> Option<&'a str> {
    let mut rest = text.strip_prefix('[')?;
    loop {
        let (id, parameters) = rest.split_at(rest.find([' ', ']'])?);
        let id = id.split('@').next()?;
        rest = parameters.trim_ascii_start();
        while !rest.starts_with(']') {
            let (name, value) = rest.split_once('=')?;
            let inside;
            (inside, rest) = quoted(value)?;
            fields.put(&format!("{id}.{name}"), || unescape(inside));
        }
        match rest[1..].strip_prefix('[') {
            Some(next) => rest = next,
            None => return Some(&rest[1..]),
        }
    }
}

fn unescape(text: &str) -> Value {
    let parts: Vec<String> = text.split(r"\\").map(|part| part.replace("\\\"", "\"").replace(r"\]", "]")).collect();
    Value::parse(&parts.join("\\"))
}
