//! Syslog as RFC 3164 and RFC 5424 define it, and as rsyslog and journalctl write it to files.

mod calendar;
mod entry;
mod structured;

use calendar::Calendar;
use entry::Entry;
use hypermon_specs::{ConcernKind, TimeReader};

use crate::names::Fields;
use crate::records::Records;
use crate::window::numbered;

/// Repeats may fill a batch up to this many records, since whoever writes to a log chooses their number.
const MAX_REPEATED: usize = 1_000_000;
const NOTHING_TO_REPEAT: &str = "this repeats a message that is not the line before it, so the repeats are not read";

pub(super) fn parse(line: &str, fields: &mut Fields) -> Result<(), String> {
    Entry::parse(line).map(|entry| entry.put(fields))
}

/// What the lines so far mean for the next: the message that it may repeat, and the year.
#[derive(Clone, Default)]
pub(crate) struct History {
    previous: String,
    calendar: Option<Calendar>,
}

impl History {
    /// For a whole file that begins with `head`, and whose times lie before `latest`.
    pub fn at_start_of(head: &str, latest: f64) -> Self {
        Self { previous: String::new(), calendar: Calendar::fitting(head, latest) }
    }

    /// Takes note of lines that another thread decodes.
    pub fn pass_over(&mut self, lines: &[u8]) {
        if let Some(calendar) = &mut self.calendar {
            calendar.pass_over(lines);
        }
        let latest_first = lines.rsplit(|&byte| byte == b'\n').map(String::from_utf8_lossy);
        let mut messages = latest_first.filter(|line| {
            let line = line.trim_ascii();
            !line.is_empty() && Entry::parse(line).ok().is_none_or(|entry| repeats_of_previous(&entry).is_none())
        });
        if let Some(line) = messages.next() {
            self.previous = line.trim_ascii().into();
        }
    }

    pub fn decode(&mut self, text: &str, first_line: u64, records: &mut Records) {
        let before = std::mem::take(&mut self.previous);
        let mut previous = before.as_str();
        if let Some(calendar) = &self.calendar {
            records.times = calendar.times();
        }
        for (line, text) in numbered(text, first_line) {
            if let Some(times) = self.turn_calendar(text) {
                records.times = times;
            }
            let mut parsed = Entry::parse(text.trim_ascii());
            let mut count = 1;
            if let Some(repeats) = parsed.as_ref().ok().and_then(repeats_of_previous) {
                count = repeats;
                parsed = parsed.and_then(|notice| repeated(previous, &notice));
            } else {
                previous = text.trim_ascii();
                // It stays one record, since specs count it out with a `repeat` line.
                if parsed.as_ref().is_ok_and(|entry| stands_for_several(entry.message)) {
                    records.doubt(ConcernKind::FoldedRepeats, line, "it stands for several messages");
                }
            }
            match parsed {
                Ok(_) if count > 1 && count > MAX_REPEATED.saturating_sub(records.len()) => {
                    records.reject(line, format!("the repeats are more than the limit of {MAX_REPEATED} at once"));
                }
                Ok(entry) => accept(&entry, count, line, text, records),
                Err(reason) => records.conclude(line, text, Err(reason)),
            }
        }
        self.previous = previous.into();
    }

    fn turn_calendar(&mut self, line: &str) -> Option<TimeReader> {
        let calendar = self.calendar.as_mut()?;
        calendar.turn_to(line.as_bytes()).then(|| calendar.times())
    }
}

fn accept(entry: &Entry, count: usize, line: u64, text: &str, records: &mut Records) {
    for _ in 0..count {
        entry.put(&mut records.fields());
        records.accept(line, || text.into());
    }
}

/// rsyslog's `message repeated 5 times: [ text]`.
fn stands_for_several(message: &str) -> bool {
    let parts = message.strip_prefix("message repeated ").and_then(|rest| rest.split_once(" times: ["));
    parts.is_some_and(|(count, _)| count.parse().is_ok_and(|count: u64| count > 1))
}

/// The `last message repeated 5 times` of BSD and macOS.
fn repeats_of_previous(entry: &Entry) -> Option<usize> {
    let message = entry.message.strip_prefix("--- ").unwrap_or(entry.message);
    let (count, rest) = message.strip_prefix("last message repeated ")?.split_once(' ')?;
    let is_notice = entry.program.is_none() && matches!(rest.trim_end_matches(" ---"), "time" | "times");
    count.parse().ok().filter(|&count| is_notice && count > 0)
}

/// The previous line's entry, at the time of the notice.
fn repeated<'a>(previous: &'a str, notice: &Entry<'a>) -> Result<Entry<'a>, String> {
    let entry = Entry::parse(previous).ok().filter(|entry| notice.host.is_none() || entry.host == notice.host);
    entry.map(|entry| Entry { time: notice.time, ..entry }).ok_or_else(|| NOTHING_TO_REPEAT.into())
}
