//! The parts of one syslog line.

use hypermon_specs::TIME;

use super::structured::{self, Parameter};
use crate::formats::word;
use crate::names::Fields;

const EXPECTED: &str = "expected a syslog line: time host program[pid]: message";
const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

#[derive(Default)]
pub(super) struct Entry<'a> {
    pub priority: Option<i64>,
    pub time: Option<&'a str>,
    pub host: Option<&'a str>,
    pub program: Option<&'a str>,
    pub pid: Option<&'a str>,
    pub msgid: Option<&'a str>,
    /// The number that a Cisco device gives each message.
    pub sequence: Option<&'a str>,
    pub parameters: Vec<Parameter<'a>>,
    pub message: &'a str,
}

impl<'a> Entry<'a> {
    pub fn parse(line: &'a str) -> Result<Self, String> {
        let (priority, message) = split_priority(line);
        let mut entry = Self { priority, message, ..Self::default() };
        if let Some((time, rest)) = message.strip_prefix("1 ").map(word)
            && (time == "-" || is_rfc_3339(time))
        {
            entry.time = Some(time);
            entry.take_rfc_5424(rest).ok_or("expected the header and structured data of RFC 5424")?;
            return Ok(entry);
        }
        match split_time(message) {
            Some((time, rest)) => {
                entry.time = Some(time);
                entry.message = rest;
                entry.take_host();
            }
            None if priority.is_some() => {}
            None => return Err(EXPECTED.into()),
        }
        entry.take_cisco_header();
        entry.take_tag();
        Ok(entry)
    }

    pub fn put(&self, fields: &mut Fields) {
        if let Some(priority) = self.priority {
            fields.put("facility", || (priority / 8).into());
            fields.put("severity", || (priority % 8).into());
        }
        for (name, text) in [("time", self.time), (TIME, self.time), ("host", self.host)] {
            if let Some(text) = text {
                fields.text_or_dash(name, text);
            }
        }
        fields.text_or_dash("program", self.program.unwrap_or("-"));
        fields.text_or_dash("pid", self.pid.unwrap_or("-"));
        if let Some(msgid) = self.msgid {
            fields.text_or_dash("msgid", msgid);
        }
        if let Some(sequence) = self.sequence {
            fields.put("sequence", || sequence.parse::<u64>().ok().into());
        }
        if !self.parameters.is_empty() {
            structured::put(&self.parameters, fields);
        }
        fields.text("message", self.message);
    }

    fn take_rfc_5424(&mut self, mut rest: &'a str) -> Option<()> {
        for part in [&mut self.host, &mut self.program, &mut self.pid, &mut self.msgid] {
            let text;
            (text, rest) = word(rest);
            *part = Some(text);
        }
        match rest.strip_prefix('-') {
            Some(message) => rest = message,
            None => (self.parameters, rest) = structured::split(rest)?,
        }
        self.message = rest.trim_ascii_start().trim_start_matches('\u{feff}');
        Some(())
    }

    fn take_host(&mut self) {
        let (host, rest) = word(self.message);
        // BSD and macOS leave the host out of a notice of repeats.
        let is_notice = host == "---" || self.message.starts_with("last message repeated ");
        if is_host(host) && !is_notice {
            self.host = Some(host);
            self.message = rest;
        }
    }

    /// IOS writes `12: gate: *Mar  1 18:46:11 UTC: %SYS-5-CONFIG_I: text`, and may leave out any part before the `%`.
    fn take_cisco_header(&mut self) -> Option<()> {
        const MOST_PARTS: usize = 5;
        let (mut sequence, mut time, mut host) = (None, None, None);
        let mut rest = self.message;
        for _ in 0..=MOST_PARTS {
            if is_cisco_tag(rest) {
                self.sequence = sequence;
                self.time = self.time.or(time);
                self.host = self.host.or(host);
                self.message = rest;
                break;
            }
            let (part, after) = rest.split_at(rest.as_bytes().windows(2).take(64).position(|pair| pair == b": ")?);
            // These marks say that the clock is not in step.
            let unmarked = part.trim_start_matches(['*', '.']);
            if is_number(part) {
                sequence = Some(part);
            } else if split_time(unmarked).is_some() {
                time = Some(unmarked);
            } else if is_host(part) && (sequence.is_some() || self.time.is_none()) {
                host = Some(part);
            } else if !part.is_empty() {
                return None;
            }
            rest = after[1..].trim_ascii_start();
        }
        Some(())
    }

    /// Takes `program[pid]:`, and nothing that only looks a little like it, such as `{"url":` or `http://`.
    fn take_tag(&mut self) -> Option<()> {
        let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"-_./@()%+~#$".contains(&byte);
        let (program, rest) = self.message.split_at(self.message.bytes().position(|byte| !is_in_name(byte))?);
        let (pid, rest) = match rest.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            Some((pid, rest)) => (Some(pid), rest),
            None => (None, rest),
        };
        // A sender that writes no time may write no tag either, so there it takes the usual form to be one.
        let has_header = self.time.is_some();
        let message = match rest.strip_prefix(':') {
            Some(message) if pid.is_some() || message.is_empty() || message.starts_with(' ') => message,
            Some(message) if has_header && !message.starts_with("//") => message,
            None if has_header && pid.is_some_and(is_number) => rest,
            _ => return None,
        };
        if !program.is_empty() && !is_number(program) {
            self.program = Some(program);
            self.pid = pid;
            self.message = message.trim_ascii_start();
        }
        Some(())
    }
}

/// The time of an RFC 3164 line, as it is written.
pub(super) fn time_of(line: &str) -> Option<&str> {
    split_time(split_priority(line).1).map(|(time, _)| time)
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_host(text: &str) -> bool {
    let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"-_.:/@%()".contains(&byte);
    !text.is_empty() && !text.ends_with(':') && !text.contains("://") && text.bytes().all(is_in_name)
}

/// `%FACILITY-5-MNEMONIC:`
fn is_cisco_tag(text: &str) -> bool {
    text.strip_prefix('%')
        .and_then(|text| word(text).0.strip_suffix(':'))
        .is_some_and(|tag| tag.split('-').any(is_number))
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
        return Some((first.trim_end_matches(':'), rest));
    }
    let (day, rest) = word(rest);
    let (mut clock, mut rest) = word(rest);
    if clock.len() == 4 {
        (clock, rest) = word(rest);
    }
    if let ("UTC:" | "GMT:", after) = word(rest) {
        rest = after;
    }
    let is_time = MONTHS.iter().any(|month| month.eq_ignore_ascii_case(first))
        && day.parse::<u8>().is_ok()
        && matches!(clock.as_bytes(), [_, _, b':', _, _, b':', _, _, ..]);
    is_time.then(|| (text[..text.len() - rest.len()].trim_end_matches([' ', '\t', ':']), rest))
}
