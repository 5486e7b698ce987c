//! The shape of an export, as far as it is read. What has another shape would vanish, so it is refused.

use serde_json::Value as Json;

use super::json::{get, integer};

#[derive(Clone, Copy)]
pub(super) enum Message {
    Export,
    /// A resource, with its scopes.
    Resource,
    /// A scope, with its records.
    Scope,
    /// A span, one of its events or links, or a log record.
    Record,
    /// What a resource or a scope says of itself.
    Description,
    Status,
    Pair,
    AnyValue,
    Array,
    Pairs,
}

enum Kind {
    One(Message),
    Many(Message),
    Text,
    Time,
}

impl Message {
    fn members(self) -> &'static [(&'static str, Kind)] {
        use Kind::{Many, One, Text, Time};
        use Message::*;
        match self {
            Export => {
                &[("resourceSpans", Many(Resource)), ("resourceLogs", Many(Resource)), ("batches", Many(Resource))]
            }
            Resource => &[
                ("resource", One(Description)),
                ("scopeSpans", Many(Scope)),
                ("scopeLogs", Many(Scope)),
                ("instrumentationLibrarySpans", Many(Scope)),
                ("instrumentationLibraryLogs", Many(Scope)),
            ],
            Scope => &[("scope", One(Description)), ("spans", Many(Record)), ("logRecords", Many(Record))],
            Record => &[
                ("attributes", Many(Pair)),
                ("events", Many(Record)),
                ("links", Many(Record)),
                ("body", One(AnyValue)),
                ("status", One(Status)),
                ("name", Text),
                ("eventName", Text),
                ("severityText", Text),
                ("traceId", Text),
                ("spanId", Text),
                ("parentSpanId", Text),
                ("timeUnixNano", Time),
                ("observedTimeUnixNano", Time),
                ("startTimeUnixNano", Time),
                ("endTimeUnixNano", Time),
            ],
            Description => &[("attributes", Many(Pair)), ("name", Text), ("version", Text)],
            Status => &[("message", Text)],
            Pair => &[("key", Text), ("value", One(AnyValue))],
            AnyValue => &[("arrayValue", One(Array)), ("kvlistValue", One(Pairs))],
            Array => &[("values", Many(AnyValue))],
            Pairs => &[("values", Many(Pair))],
        }
    }

    /// Members that it does not know are ignored, as OTLP requires.
    pub fn check(self, value: &Json, name: &str) -> Result<(), String> {
        if !value.is_object() {
            // A bare value is read as it is, so nothing of it is lost.
            return if matches!(self, Self::AnyValue) { Ok(()) } else { Err(wrong(name, "an object")) };
        }
        for (key, kind) in self.members() {
            match (kind, get(value, key)) {
                (_, Json::Null) | (Kind::Text, Json::String(_)) => {}
                (Kind::Text, _) => return Err(wrong(key, "a string")),
                (Kind::One(message), member) => message.check(member, key)?,
                (Kind::Many(message), Json::Array(items)) => {
                    items.iter().try_for_each(|item| message.check(item, key))?;
                }
                (Kind::Many(_), _) => return Err(wrong(key, "an array")),
                (Kind::Time, time) if integer(time).is_some_and(|count| count >= 0) => {}
                (Kind::Time, _) => return Err(wrong(key, "a whole number of nanoseconds")),
            }
        }
        Ok(())
    }
}

fn wrong(key: &str, expected: &str) -> String {
    format!("this is not OTLP: expected {expected} in `{key}`")
}
