//! Container logs as Docker's json-file driver and the Kubernetes CRI write them.
//!
//! Both split a long message over several lines, and the two streams may interleave.

use hypermon_specs::{Format, TIME};
use serde::Deserialize;

use super::{json, word};
use crate::MAX_RECORD_BYTES;
use crate::decoder::numbered;
use crate::error::too_long;
use crate::records::Records;

#[derive(Deserialize)]
struct Part {
    #[serde(rename = "log")]
    text: String,
    #[serde(default)]
    stream: String,
    time: Option<String>,
    #[serde(default)]
    attrs: serde_json::Map<String, serde_json::Value>,
    #[serde(skip)]
    line: u64,
    #[serde(skip)]
    overflowed: bool,
}

#[derive(Default)]
pub(crate) struct Joiner {
    /// The unfinished messages of standard output and of standard error.
    waiting: [Option<Part>; 2],
}

impl Joiner {
    pub fn push(&mut self, format: &Format, text: &str, first_line: u64, records: &mut Records) {
        for (line, text) in numbered(text, first_line) {
            match if *format == Format::Docker { docker(text) } else { cri(text) } {
                Ok((part, is_last)) => self.add(Part { line, ..part }, is_last, records),
                Err(reason) => records.reject(line, reason),
            }
        }
    }

    pub fn is_waiting(&self) -> bool {
        self.waiting.iter().any(Option::is_some)
    }

    /// A program's last message may lack its line end.
    pub fn finish(&mut self, records: &mut Records) {
        self.waiting.sort_by_key(|part| part.as_ref().map(|part| part.line));
        self.waiting.iter_mut().filter_map(Option::take).for_each(|message| emit(&message, records));
    }

    fn add(&mut self, part: Part, is_last: bool, records: &mut Records) {
        let waiting = &mut self.waiting[usize::from(part.stream == "stderr")];
        match waiting {
            Some(message) if message.text.len() + part.text.len() > MAX_RECORD_BYTES => message.overflowed = true,
            Some(message) => message.text.push_str(&part.text),
            None => *waiting = Some(part),
        }
        if let Some(message) = waiting.take_if(|_| is_last) {
            emit(&message, records);
        }
    }
}

fn emit(message: &Part, records: &mut Records) {
    if message.overflowed {
        return records.reject(message.line, too_long());
    }
    let text = message.text.trim_ascii_end();
    let mut fields = records.fields();
    if let Some(time) = &message.time {
        fields.text("time", time);
        fields.text(TIME, time);
    }
    fields.text("stream", &message.stream);
    fields.text("message", text);
    fields.text("log", text);
    for (key, value) in &message.attrs {
        fields.put(&format!("attrs.{key}"), || json::value_of(value));
    }
    records.accept(message.line, || text.into());
}

fn docker(line: &str) -> Result<(Part, bool), &'static str> {
    let part: Part = serde_json::from_str(line).map_err(|_| "expected a JSON object with log, stream and time")?;
    let is_last = part.text.ends_with('\n');
    Ok((part, is_last))
}

fn cri(line: &str) -> Result<(Part, bool), &'static str> {
    let (time, rest) = word(line);
    let (stream, rest) = word(rest);
    // Exactly one space follows the tags; any more belong to the message.
    let (tags, text) = rest.split_once(' ').unwrap_or((rest, ""));
    let tag = tags.split(':').next();
    if !matches!((stream, tag), ("stdout" | "stderr", Some("F" | "P"))) {
        return Err("expected a CRI line: time stream F|P message");
    }
    let (text, stream, time) = (text.into(), stream.into(), Some(time.into()));
    Ok((Part { text, stream, time, attrs: serde_json::Map::new(), line: 0, overflowed: false }, tag == Some("F")))
}

/// A line with other keys too, as log shippers add them, is better read as plain JSON.
pub(crate) fn is_docker(line: &str) -> bool {
    serde_json::from_str::<serde_json::Map<_, _>>(line).is_ok_and(|object| {
        let is_known = |key: &String| ["log", "stream", "time", "attrs"].contains(&key.as_str());
        object.contains_key("log") && object.contains_key("stream") && object.keys().all(is_known)
    })
}

pub(crate) fn is_cri(line: &str) -> bool {
    cri(line).is_ok()
}
