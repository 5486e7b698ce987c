//! JSON Lines, as `docs/output.schema.json` describes them.

use std::borrow::Cow;
use std::io::{self, Write};

use hypermon_outcome::Finding;
use hypermon_specs::steers;
use serde::Serialize;

use super::{Printer, Run, Tally, is_default};

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Entry<'a> {
    Finding {
        #[serde(flatten)]
        finding: &'a Finding,
        #[serde(skip_serializing_if = "is_default")]
        accepted: bool,
    },
    Verdict(&'a Tally),
}

pub fn write_line(out: &mut impl Write, entry: &impl Serialize) -> io::Result<()> {
    out.write_all(to_string(entry).as_bytes())?;
    out.write_all(b"\n")
}

pub fn to_string(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).expect("all that is written has only text keys");
    match escape(&json) {
        Cow::Borrowed(_) => json,
        Cow::Owned(escaped) => escaped,
    }
}

/// Escapes what JSON lets stand in a string, though it could steer a terminal or reorder a line. The value stays the same.
pub fn escape(json: &str) -> Cow<'_, str> {
    const DELETE: u8 = 0x7f;
    if json.bytes().fold(0, u8::max) < DELETE {
        return Cow::Borrowed(json);
    }
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        // Below the blank there is only the layout between values.
        if c > ' ' && steers(c) {
            escaped.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            escaped.push(c);
        }
    }
    Cow::Owned(escaped)
}

pub struct JsonLines<W>(pub W);

impl<W: Write> Printer for JsonLines<W> {
    fn finding(&mut self, finding: &Finding, accepted: bool) -> io::Result<()> {
        write_line(&mut self.0, &Entry::Finding { finding, accepted })
    }

    fn keeps_history(&self) -> bool {
        true
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }

    fn finish(&mut self, run: &Run) -> io::Result<()> {
        run.tallies.iter().try_for_each(|tally| write_line(&mut self.0, &Entry::Verdict(tally)))?;
        self.0.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_character_comes_back_and_none_that_steers_is_written() {
        let all: String = ('\0'..='\u{3000}').chain(['\u{1f600}']).collect();
        let mut line = Vec::new();
        write_line(&mut line, &all).unwrap();
        let text = to_string(&all);
        assert_eq!(line, format!("{text}\n").as_bytes());
        assert!(!text.contains(steers) && text.contains('é'));
        assert_eq!(serde_json::from_str::<String>(&text).unwrap(), all);
    }
}
