//! Counts what each field holds, and guesses which fields tell traces apart.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use hypermon_adapters::Survey;
use hypermon_specs::{FieldPath, Format, Rejected, TimeReader, Value};

/// Words in the names of trace keys, the most telling first.
const KEY_WORDS: [&str; 20] = [
    "session",
    "sid",
    "ballot",
    "trace",
    "correlation",
    "conversation",
    "connection",
    "conn",
    "case",
    "user",
    "account",
    "customer",
    "device",
    "vehicle",
    "client",
    "pid",
    "ip",
    "addr",
    "run",
    "id",
];
const KEYS_SHOWN: usize = 3;
const SAMPLES: usize = 5;

pub struct Profile {
    pub(super) source: Arc<str>,
    pub(super) format: Format,
    pub(super) nested: Vec<(FieldPath, Format)>,
    pub(super) records: usize,
    pub(super) complete: bool,
    pub(super) rejected: Vec<Rejected>,
    pub(super) fields: Vec<FieldProfile>,
    pub(super) times: Times,
}

pub(super) struct FieldProfile {
    pub name: String,
    /// The commonest first.
    pub kinds: Vec<Kind>,
    /// How many records have a value.
    pub filled: usize,
    pub distinct: usize,
    /// The commonest values.
    pub samples: Vec<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Boolean,
    Integer,
    Number,
    Time,
    Object,
    List,
    Pairs,
    Text,
}

#[derive(Default)]
pub(super) struct Times {
    pub range: Option<(f64, f64)>,
    pub missing: usize,
    /// How many records are older than one before them, and by how many seconds at most.
    pub late: usize,
    pub lateness: f64,
    /// The first record that parses but whose time does not.
    pub unreadable: Option<Rejected>,
}

impl Kind {
    fn of(value: &Value) -> Self {
        let text = match value {
            Value::Bool(_) => return Self::Boolean,
            Value::Float(_) => return Self::Number,
            Value::Text(text) => text,
            _ => return Self::Integer,
        };
        match text.as_bytes() {
            [b'{', b'"' | b' ', .., b'}'] => Self::Object,
            [b'[', .., b']'] if serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok() => Self::List,
            _ if text.len() < 64 && TimeReader::default().read_text(text).is_ok() => Self::Time,
            _ if text.split(' ').take(2).filter(|word| word.contains('=') && !word.contains([';', '?'])).count()
                == 2 =>
            {
                Self::Pairs
            }
            _ => Self::Text,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Boolean => "Boolean",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Time => "time",
            Self::Object => "JSON",
            Self::List => "list",
            Self::Pairs => "logfmt",
            Self::Text => "text",
        }
    }
}

/// The items with their counts, the commonest first, and in order of appearance among equals.
fn tally<T: Eq + std::hash::Hash>(items: impl Iterator<Item = (T, usize)>) -> Vec<(T, usize)> {
    let mut counts = HashMap::new();
    for (place, (item, count)) in items.enumerate() {
        counts.entry(item).or_insert((0, place)).0 += count;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, (count, place))| (Reverse(count), place));
    counts.into_iter().map(|(item, (count, _))| (item, count)).collect()
}

impl FieldProfile {
    fn new<'a>(name: &str, values: impl Iterator<Item = &'a Value>) -> Self {
        let values = tally(values.filter(|value| !value.is_null()).map(|value| (value, 1)));
        let has_fractions = values.iter().any(|(value, _)| matches!(value, Value::Float(_)));
        let kind = |value| Some(Kind::of(value)).filter(|&kind| !(has_fractions && kind == Kind::Integer));
        let kinds = tally(values.iter().map(|&(value, count)| (kind(value).unwrap_or(Kind::Number), count)));
        Self {
            name: name.into(),
            kinds: kinds.into_iter().map(|(kind, _)| kind).collect(),
            filled: values.iter().map(|(_, count)| count).sum(),
            distinct: values.len(),
            samples: values.iter().take(SAMPLES).map(|&(value, _)| value.clone()).collect(),
        }
    }

    /// Whether its values are labels that come again, and not measurements.
    pub fn is_category(&self) -> bool {
        matches!(self.kinds.first(), Some(Kind::Text | Kind::Integer | Kind::Boolean))
            && (2..self.filled).contains(&self.distinct)
    }

    pub fn is_named_as_key(&self) -> bool {
        self.named_like(&KEY_WORDS).is_some()
    }

    /// The place of the first of these words that is in the name: `user` is in `userId` and in `http.user`.
    pub fn named_like(&self, words: &[&str]) -> Option<usize> {
        let mut spaced = String::new();
        for (before, letter) in [' '].into_iter().chain(self.name.chars()).zip(self.name.chars()) {
            spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
            spaced.extend(letter.to_lowercase());
        }
        let parts: Vec<&str> = spaced.split(|c: char| !c.is_alphanumeric()).collect();
        let is_about_something_else =
            parts.iter().any(|part| ["agent", "port", "count", "size", "exists"].contains(part));
        words.iter().position(|word| parts.contains(word)).filter(|_| !is_about_something_else)
    }
}

impl Times {
    fn new(survey: &Survey) -> Self {
        let mut times = Self::default();
        for value in &survey.times.values {
            let Some(time) = value.as_f64() else {
                times.missing += 1;
                continue;
            };
            let (first, last) = times.range.unwrap_or((time, time));
            times.late += usize::from(time < last);
            times.lateness = times.lateness.max(last - time);
            times.range = Some((first.min(time), last.max(time)));
        }
        let parses = |rejected: &&Rejected| survey.records.lines.contains(&rejected.line);
        times.unreadable = survey.times.rejected.iter().find(parses).cloned();
        times
    }
}

impl Profile {
    pub fn new(survey: &Survey, nested: Vec<(FieldPath, Format)>) -> Self {
        let column = |index: usize| survey.records.values.iter().skip(index).step_by(survey.fields.len());
        Self {
            source: Arc::clone(&survey.records.source),
            format: survey.format.clone(),
            nested,
            records: survey.records.lines.len(),
            complete: survey.complete,
            rejected: survey.records.rejected.clone(),
            fields: survey
                .fields
                .iter()
                .enumerate()
                .map(|(index, name)| FieldProfile::new(name, column(index)))
                .collect(),
            times: Times::new(survey),
        }
    }

    /// The fields that carry a log's message, where most messages are records themselves.
    pub fn structured_fields(&self) -> Vec<(FieldPath, Format)> {
        let messages =
            self.fields.iter().filter(|field| ["message", "msg", "log", "body"].contains(&field.name.as_str()));
        let structured = messages.filter_map(|field| match field.kinds.first()? {
            Kind::Object => Some((field.name.clone(), Format::Jsonl)),
            Kind::Pairs => Some((field.name.clone(), Format::Logfmt)),
            _ => None,
        });
        structured.take(1).collect()
    }

    /// The fields that may be trace keys, the likeliest first.
    pub(super) fn keys(&self) -> Vec<&FieldProfile> {
        let is_plausible = |field: &&FieldProfile| match field.named_like(&KEY_WORDS) {
            Some(_) => field.filled * 5 >= self.records,
            None => field.filled == self.records && field.kinds == [Kind::Text] && field.distinct >= 10,
        };
        let mut keys: Vec<_> = self.fields.iter().filter(|field| field.is_category()).filter(is_plausible).collect();
        keys.sort_by_key(|field| (field.named_like(&KEY_WORDS).unwrap_or(usize::MAX), Reverse(field.distinct)));
        let named = keys.iter().filter(|field| field.is_named_as_key()).count();
        keys.truncate(if named > 0 { named.min(KEYS_SHOWN) } else { KEYS_SHOWN });
        keys
    }

    /// Whether each file is one recording.
    pub(super) fn is_track(&self) -> bool {
        self.format.is_track_document() || self.format == Format::Plt
    }
}
