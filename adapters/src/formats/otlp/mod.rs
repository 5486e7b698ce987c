//! OpenTelemetry's JSON encoding: one record per span or log record.

mod attached;
mod json;
mod schema;

use hypermon_specs::{TIME, Value};
use serde_json::Value as Json;

use self::json::{get, integer, list, pairs, text, unwrapped};
use self::schema::Message;
use super::json::{EXPECTED_OTLP, is_otlp_list, value_of};
use crate::names::Fields;
use crate::records::Records;

const SPAN_KINDS: [&str; 6] = ["unspecified", "internal", "server", "client", "producer", "consumer"];
const STATUS_CODES: [&str; 3] = ["unset", "ok", "error"];
/// Each has four numbers, from 1.
const SEVERITIES: [&str; 6] = ["TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"];

/// Takes an export request on a line.
pub(crate) fn decode_line(text: &str, line: u64, records: &mut Records) {
    if let Some(export) = parse(text, line, records) {
        decode(&export, line, records);
    }
}

/// Takes one of an export's resources, which is how a large document is cut up.
pub(crate) fn decode_element(text: &str, line: u64, records: &mut Records) {
    if let Some(element) = parse(text, line, records) {
        decode_checked(&element, line, records);
    }
}

fn parse(text: &str, line: u64, records: &mut Records) -> Option<Json> {
    let reject = |error: &serde_json::Error| {
        // The message ends with a place within the record, and not within the file.
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        records.reject(line + (error.line() as u64).saturating_sub(1), format!("invalid JSON: {cause}"));
    };
    serde_json::from_str(text).inspect_err(reject).ok()
}

pub(crate) fn decode(export: &Json, line: u64, records: &mut Records) {
    let is_resource = || ["resource", "scopeSpans", "scopeLogs"].iter().any(|key| !get(export, key).is_null());
    let is_export =
        |members: &serde_json::Map<_, _>| members.is_empty() || members.keys().any(|key: &String| is_otlp_list(key));
    if export.as_object().is_some_and(is_export) || is_resource() {
        decode_checked(export, line, records);
    } else {
        records.reject(line, EXPECTED_OTLP);
    }
}

/// Reads all of an export or a resource, or none of it.
fn decode_checked(export: &Json, line: u64, records: &mut Records) {
    let has_lists = export.as_object().is_some_and(|members| members.keys().any(|key| is_otlp_list(key)));
    let message = if has_lists { Message::Export } else { Message::Resource };
    if let Err(reason) = message.check(export, "the export") {
        return records.reject(line, reason);
    }
    if !has_lists {
        return decode_resource(export, line, records);
    }
    for resource in ["resourceSpans", "resourceLogs", "batches"].iter().flat_map(|key| list(export, key)) {
        decode_resource(resource, line, records);
    }
}

fn decode_resource(resource: &Json, line: u64, records: &mut Records) {
    for (scopes, items) in [
        ("scopeSpans", "spans"),
        ("instrumentationLibrarySpans", "spans"),
        ("scopeLogs", "logRecords"),
        ("instrumentationLibraryLogs", "logRecords"),
    ] {
        let own_fields = if items == "spans" { span } else { log };
        for scope in list(resource, scopes) {
            for item in list(scope, items) {
                let mut fields = records.fields();
                own_fields(item, &mut fields);
                context(item, &scope["scope"], &resource["resource"], &mut fields);
                attached::offer_lists(item, &mut fields);
                records.accept(line, || item.to_string().into());
            }
        }
    }
}

/// Zero stands for a time that is not set.
fn nanoseconds(item: &Json, key: &str) -> Option<i64> {
    integer(get(item, key)).filter(|&count| count > 0)
}

fn seconds(nanoseconds: Option<i64>) -> Value {
    nanoseconds.map(|count| (count / 1_000_000_000) as f64 + (count % 1_000_000_000) as f64 / 1e9).into()
}

/// An id of all zeros is none. Some tools write ids in base64, where case matters.
fn id(item: &Json, key: &str) -> Value {
    match text(item, key) {
        None => Value::Null,
        Some(id) if id.bytes().all(|byte| byte == b'0') => Value::Null,
        Some(id) if id.bytes().all(|byte| byte.is_ascii_hexdigit()) => Value::parse(&id.to_ascii_lowercase()),
        Some(id) if id.bytes().all(|byte| byte == b'A' || byte == b'=') => Value::Null,
        Some(id) => Value::parse(id),
    }
}

fn enumerated(value: &Json, names: &[&str]) -> Value {
    match value_of(value) {
        Value::Null => names[0].into(),
        Value::Int(number) => names.get(number as usize).map_or(number.into(), |&name| name.into()),
        Value::Text(name) => Value::parse(&name.rsplit('_').next().unwrap_or(&name).to_ascii_lowercase()),
        other => other,
    }
}

/// From 10, or from its name `SEVERITY_NUMBER_INFO2`.
fn severity_number(value: &Json) -> Option<i64> {
    let named = || {
        let name = value.as_str()?.strip_prefix("SEVERITY_NUMBER_")?;
        let (level, step) =
            (0..).zip(SEVERITIES).find_map(|(level, start)| Some((level, name.strip_prefix(start)?)))?;
        Some(4 * level + step.parse::<u8>().map_or(1, i64::from))
    };
    integer(value).or_else(named).filter(|&number| number != 0)
}

fn span(item: &Json, fields: &mut Fields) {
    let (start, end) = (nanoseconds(item, "startTimeUnixNano"), nanoseconds(item, "endTimeUnixNano"));
    fields.text("signal", "span");
    fields.text_or_null("name", text(item, "name"));
    fields.put("kind", || enumerated(&item["kind"], &SPAN_KINDS));
    fields.put("parent_span_id", || id(item, "parentSpanId"));
    fields.put("time", || seconds(start));
    fields.put(TIME, || seconds(start));
    fields.put("duration", || seconds(end.zip(start).map(|(end, start)| end - start)));
    fields.put("status.code", || enumerated(&item["status"]["code"], &STATUS_CODES));
    fields.text_or_null("status.message", text(&item["status"], "message"));
}

fn log(item: &Json, fields: &mut Fields) {
    let time = nanoseconds(item, "timeUnixNano").or_else(|| nanoseconds(item, "observedTimeUnixNano"));
    fields.text("signal", "log");
    if let Some(name) = text(item, "eventName") {
        fields.text("name", name);
    }
    fields.put("time", || seconds(time));
    fields.put(TIME, || seconds(time));
    fields.text_or_null("severity", text(item, "severityText"));
    fields.put("severity_number", || severity_number(get(item, "severityNumber")).into());
    any_value("body", &item["body"], fields);
}

/// Where names clash, the record's own fields come first, then its attributes, the scope's and the resource's.
fn context(item: &Json, scope: &Json, resource: &Json, fields: &mut Fields) {
    fields.put("trace_id", || id(item, "traceId"));
    fields.put("span_id", || id(item, "spanId"));
    for (owner, prefix) in [(item, "attributes"), (scope, "scope"), (resource, "resource")] {
        let qualified = fields.names.wanted(prefix).children && !fields.names.is_survey();
        for (key, value) in pairs(list(owner, "attributes")) {
            any_value(key, value, fields);
            if qualified {
                any_value(&format!("{prefix}.{key}"), value, fields);
            }
        }
    }
    for (name, key) in [("scope.name", "name"), ("scope.version", "version")] {
        match text(scope, key) {
            Some(text) => fields.offer_text(name, text, Value::parse),
            None => fields.offer(name, || Value::Null),
        }
    }
}

fn any_value(name: &str, value: &Json, fields: &mut Fields) {
    fields.names.note(name);
    let wanted = fields.names.wanted(name);
    if wanted.column.is_some() {
        match unwrapped(value) {
            Json::String(text) => fields.offer_text(name, &text, Value::parse),
            other => fields.offer(name, || value_of(&other)),
        }
    }
    if wanted.children {
        for (key, value) in pairs(list(get(value, "kvlistValue"), "values")) {
            any_value(&format!("{name}.{key}"), value, fields);
        }
        for (index, value) in list(get(value, "arrayValue"), "values").iter().enumerate() {
            if !fields.names.is_survey() {
                any_value(&format!("{name}.{index}"), value, fields);
            }
        }
    }
}
