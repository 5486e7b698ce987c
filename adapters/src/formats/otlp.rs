//! OpenTelemetry's JSON encoding: one record per span or log record.

use hypermon_specs::{TIME, Value};
use serde_json::Value as Json;

use super::json::value_of;
use crate::names::Fields;
use crate::records::Records;

const SPAN_KINDS: [&str; 6] = ["unspecified", "internal", "server", "client", "producer", "consumer"];
const STATUS_CODES: [&str; 3] = ["unset", "ok", "error"];

pub(crate) fn decode_text(text: &str, line: u64, records: &mut Records) {
    match serde_json::from_str(text) {
        Ok(export) => decode(&export, line, records),
        Err(error) => {
            // The message ends with a place within the record, and not within the file.
            let message = error.to_string();
            let cause = message.split(" at line ").next().unwrap_or_default();
            records.reject(line + (error.line() as u64).saturating_sub(1), format!("invalid JSON: {cause}"));
        }
    }
}

/// Takes an export request, or one of its resources, which is how a large document is cut up.
pub(crate) fn decode(export: &Json, line: u64, records: &mut Records) {
    let lists = ["resourceSpans", "resourceLogs", "batches"];
    let parts = ["resourceMetrics", "resource", "scopeSpans", "scopeLogs", "scopeMetrics"];
    let is_empty = export.as_object().is_some_and(serde_json::Map::is_empty);
    if !is_empty && lists.iter().chain(&parts).all(|key| get(export, key).is_null()) {
        return records.reject(line, "expected OTLP: an object with resourceSpans or resourceLogs");
    }
    for resource in lists.iter().flat_map(|key| list(export, key)).chain([export]) {
        for (scopes, items) in
            [("scopeSpans", "spans"), ("instrumentationLibrarySpans", "spans"), ("scopeLogs", "logRecords")]
        {
            for scope in list(resource, scopes) {
                for item in list(scope, items) {
                    if !item.is_object() {
                        records.reject(line, format!("an entry of {items} is not an object"));
                        continue;
                    }
                    let mut fields = records.fields();
                    if items == "spans" {
                        span(item, &mut fields)
                    } else {
                        log(item, &mut fields)
                    }
                    context(item, &scope["scope"], &resource["resource"], &mut fields);
                    records.accept(line, || item.to_string().into());
                }
            }
        }
    }
}

/// Protobuf's JSON mapping lets a key be in snake case too.
fn get<'a>(object: &'a Json, key: &str) -> &'a Json {
    let in_snake_case = || {
        let spells_key =
            |other: &str| other.bytes().filter(|&byte| byte != b'_').eq(key.bytes().map(|byte| byte | 0x20));
        object
            .as_object()?
            .iter()
            .find(|(other, _)| other.len() > key.len() && spells_key(other))
            .map(|(_, value)| value)
    };
    object.get(key).or_else(in_snake_case).unwrap_or(&Json::Null)
}

fn list<'a>(object: &'a Json, key: &str) -> &'a [Json] {
    get(object, key).as_array().map_or(&[], Vec::as_slice)
}

/// Zero stands for a time that is not set.
fn nanoseconds(item: &Json, key: &str) -> Option<i64> {
    match value_of(get(item, key)) {
        Value::Int(nanoseconds) if nanoseconds > 0 => Some(nanoseconds),
        _ => None,
    }
}

fn seconds(nanoseconds: Option<i64>) -> Value {
    nanoseconds.map(|count| (count / 1_000_000_000) as f64 + (count % 1_000_000_000) as f64 / 1e9).into()
}

fn id(item: &Json, key: &str) -> Value {
    get(item, key).as_str().filter(|id| !id.is_empty()).map(str::to_ascii_lowercase).as_deref().into()
}

fn enumerated(value: &Json, names: &[&str]) -> Value {
    match value_of(value) {
        Value::Null => names[0].into(),
        Value::Int(number) => names.get(number as usize).map_or(number.into(), |&name| name.into()),
        Value::Text(name) => Value::parse(&name.rsplit('_').next().unwrap_or(&name).to_ascii_lowercase()),
        other => other,
    }
}

fn span(item: &Json, fields: &mut Fields) {
    let (start, end) = (nanoseconds(item, "startTimeUnixNano"), nanoseconds(item, "endTimeUnixNano"));
    fields.text("signal", "span");
    fields.put("name", || value_of(&item["name"]));
    fields.put("kind", || enumerated(&item["kind"], &SPAN_KINDS));
    fields.put("parent_span_id", || id(item, "parentSpanId"));
    fields.put("time", || seconds(start));
    fields.put(TIME, || seconds(start));
    fields.put("duration", || seconds(end.zip(start).map(|(end, start)| end - start)));
    fields.put("status.code", || enumerated(&item["status"]["code"], &STATUS_CODES));
    fields.put("status.message", || item["status"]["message"].as_str().filter(|text| !text.is_empty()).into());
}

fn log(item: &Json, fields: &mut Fields) {
    let time = nanoseconds(item, "timeUnixNano").or_else(|| nanoseconds(item, "observedTimeUnixNano"));
    fields.text("signal", "log");
    if let Some(name) = get(item, "eventName").as_str().filter(|name| !name.is_empty()) {
        fields.text("name", name);
    }
    fields.put("time", || seconds(time));
    fields.put(TIME, || seconds(time));
    fields.put("severity", || get(item, "severityText").as_str().filter(|text| !text.is_empty()).into());
    fields.put("severity_number", || value_of(get(item, "severityNumber")));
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
    fields.offer("scope.name", || value_of(&scope["name"]));
    fields.offer("scope.version", || value_of(&scope["version"]));
}

fn pairs(entries: &[Json]) -> impl Iterator<Item = (&str, &Json)> {
    entries.iter().filter_map(|entry| Some((entry["key"].as_str()?, &entry["value"])))
}

fn any_value(name: &str, value: &Json, fields: &mut Fields) {
    fields.offer(name, || value_of(&unwrapped(value)));
    if fields.names.wanted(name).children {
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

/// `{"stringValue": "a"}` as `"a"`, and so on through lists and maps.
fn unwrapped(value: &Json) -> Json {
    let Some((kind, inner)) = value.as_object().and_then(|object| object.iter().find(|(_, inner)| !inner.is_null()))
    else {
        return if value.is_object() { Json::Null } else { value.clone() };
    };
    match kind.as_str() {
        "arrayValue" | "array_value" => list(inner, "values").iter().map(unwrapped).collect(),
        "kvlistValue" | "kvlist_value" => {
            pairs(list(inner, "values")).map(|(key, value)| (key, unwrapped(value))).collect()
        }
        "intValue" | "int_value" => {
            inner.as_str().and_then(|digits| digits.parse::<i64>().ok()).map_or_else(|| inner.clone(), Json::from)
        }
        _ => inner.clone(),
    }
}
