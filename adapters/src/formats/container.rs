//! Container logs as Docker's json-file driver and the Kubernetes CRI write them.
//!
//! Both split a long message over several lines, and the two streams may interleave. The CRI splits at any byte, so
//! parts are joined before they are read as text.

use hypermon_specs::{Format, TIME};
use memchr::memmem;
use serde::Deserialize;

use super::{Context, json};
use crate::MAX_RECORD_BYTES;
use crate::error::too_long;
use crate::records::Records;
use crate::window::count_line_ends;

#[derive(Deserialize)]
struct DockerLine {
    log: String,
    #[serde(default)]
    stream: String,
    time: Option<String>,
    #[serde(default)]
    attrs: serde_json::Map<String, serde_json::Value>,
}

#[derive(Default)]
struct Message {
    text: Vec<u8>,
    stream: String,
    time: Option<String>,
    attrs: serde_json::Map<String, serde_json::Value>,
    /// `None` if it began in the file before, and has not gone on in this one.
    line: Option<u64>,
    /// How much of the text is from the file before.
    inherited: usize,
    overflowed: bool,
}

#[derive(Default)]
pub(crate) struct Joiner {
    /// The unfinished messages of standard output and of standard error.
    waiting: [Option<Message>; 2],
}

impl Joiner {
    pub fn push(&mut self, format: &Format, lines: &[u8], first_line: u64, context: &Context, records: &mut Records) {
        for (line, bytes) in numbered(lines, first_line) {
            let parsed = if *format == Format::Docker { docker(&context.text(bytes, line)) } else { cri(bytes) };
            match parsed.map(|(part, is_last)| self.add(Message { line: Some(line), ..part }, is_last)) {
                Ok(Some(message)) => emit(&message, context, records),
                Ok(None) => {}
                Err(reason) => records.reject(line, reason),
            }
        }
    }

    /// Keeps of some lines only what they leave unfinished.
    pub fn pass_over(&mut self, format: &Format, lines: &[u8]) {
        let has_no_parts = match format {
            Format::Docker => memmem::find_iter(lines, br#"\n","stream":"#).count() == count_line_ends(lines),
            _ => memmem::find(lines, b"out P").or_else(|| memmem::find(lines, b"err P")).is_none(),
        };
        if has_no_parts && !self.is_waiting() && lines.ends_with(b"\n") {
            return;
        }
        for (_, bytes) in numbered(lines, 1) {
            let parsed = if *format == Format::Docker { docker(&String::from_utf8_lossy(bytes)) } else { cri(bytes) };
            if let Ok((part, is_last)) = parsed {
                self.add(part, is_last);
            }
        }
    }

    pub fn is_waiting(&self) -> bool {
        self.waiting.iter().any(Option::is_some)
    }

    /// Gives up the unfinished messages, for the file that follows a rotation.
    pub fn hand_on(&mut self) -> Self {
        for message in self.waiting.iter_mut().flatten() {
            message.line = None;
            message.inherited = message.text.len();
        }
        std::mem::take(self)
    }

    /// Drops the parts that the next file's reader finds for itself, which are those of this file.
    pub fn keep_only_inherited(&mut self) {
        for waiting in &mut self.waiting {
            waiting.take_if(|message| message.inherited == 0);
            waiting.iter_mut().for_each(|message| message.text.truncate(message.inherited));
        }
    }

    /// A program's last message may lack its line end.
    pub fn finish(&mut self, context: &Context, records: &mut Records) {
        self.waiting.sort_by_key(|message| message.as_ref().map(|message| message.line));
        self.waiting.iter_mut().filter_map(Option::take).for_each(|message| emit(&message, context, records));
    }

    /// Gives the message that this part ends.
    fn add(&mut self, part: Message, is_last: bool) -> Option<Message> {
        let waiting = &mut self.waiting[usize::from(part.stream == "stderr")];
        if let Some(message) = waiting {
            message.line = message.line.or(part.line);
            message.overflowed |= message.text.len() + part.text.len() > MAX_RECORD_BYTES;
            if !message.overflowed {
                message.text.extend(part.text);
            }
        } else {
            *waiting = Some(part);
        }
        waiting.take_if(|_| is_last)
    }
}

/// The lines that are not blank, with their numbers.
fn numbered(lines: &[u8], first_line: u64) -> impl Iterator<Item = (u64, &[u8])> {
    let mut start = 0;
    let split = memchr::memchr_iter(b'\n', lines).chain([lines.len()]).map(move |end| {
        let line = &lines[start..end];
        start = end + 1;
        line.strip_suffix(b"\r").unwrap_or(line)
    });
    (first_line..).zip(split).filter(|(_, line)| !line.trim_ascii_end().is_empty())
}

fn emit(message: &Message, context: &Context, records: &mut Records) {
    let line = message.line.unwrap_or(1);
    if message.overflowed {
        return records.reject(line, too_long());
    }
    let text = context.text(message.text.trim_ascii_end(), line);
    let mut fields = records.fields();
    if let Some(time) = &message.time {
        fields.text("time", time);
        fields.text(TIME, time);
    }
    fields.text("stream", &message.stream);
    fields.text("message", &text);
    fields.text("log", &text);
    for (key, value) in &message.attrs {
        let name = format!("attrs.{key}");
        match value.as_str() {
            Some(text) => fields.text(&name, text),
            None => fields.put(&name, || json::value_of(value)),
        }
    }
    records.accept(line, || text);
}

fn docker(line: &str) -> Result<(Message, bool), &'static str> {
    let DockerLine { log, stream, time, attrs } =
        serde_json::from_str(line).map_err(|_| "expected a JSON object with log, stream and time")?;
    let is_last = log.ends_with('\n');
    Ok((Message { text: log.into(), stream, time, attrs, ..Message::default() }, is_last))
}

fn cri(line: &[u8]) -> Result<(Message, bool), &'static str> {
    let mut rest = line;
    let [time, stream, tags] = [(); 3].map(|()| {
        let from_word = rest.trim_ascii_start();
        let end = from_word.iter().position(|&byte| byte == b' ' || byte == b'\t').unwrap_or(from_word.len());
        // Exactly one space follows the tags; any more belong to the message.
        rest = from_word.get(end + 1..).unwrap_or_default();
        String::from_utf8_lossy(&from_word[..end])
    });
    let tag = tags.split(':').next();
    if !matches!((&*stream, tag), ("stdout" | "stderr", Some("F" | "P"))) {
        return Err("expected a CRI line: time stream F|P message");
    }
    let part = Message { text: rest.into(), stream: stream.into(), time: Some(time.into()), ..Message::default() };
    Ok((part, tag == Some("F")))
}

/// A line with other keys too, as log shippers add them, is better read as plain JSON.
pub(crate) fn is_docker(line: &str) -> bool {
    serde_json::from_str::<serde_json::Map<_, _>>(line).is_ok_and(|object| {
        let is_known = |key: &String| ["log", "stream", "time", "attrs"].contains(&key.as_str());
        object.contains_key("log") && object.contains_key("stream") && object.keys().all(is_known)
    })
}

pub(crate) fn is_cri(line: &str) -> bool {
    cri(line.as_bytes()).is_ok()
}
