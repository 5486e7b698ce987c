//! Protobuf's mapping to JSON, in which a field that is left out, null or at its default means the same.

use serde_json::Value as Json;

/// A key may be in snake case too.
pub(super) fn get<'a>(object: &'a Json, key: &str) -> &'a Json {
    let in_snake_case = || {
        let spells_key =
            |other: &str| other.bytes().filter(|&byte| byte != b'_').eq(key.bytes().map(|byte| byte | 0x20));
        let mut members = object.as_object()?.iter();
        members.find(|(other, _)| other.len() > key.len() && spells_key(other)).map(|(_, value)| value)
    };
    object.get(key).or_else(in_snake_case).unwrap_or(&Json::Null)
}

pub(super) fn list<'a>(object: &'a Json, key: &str) -> &'a [Json] {
    get(object, key).as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text<'a>(object: &'a Json, key: &str) -> Option<&'a str> {
    get(object, key).as_str().filter(|text| !text.is_empty())
}

/// A number may be in quotes.
fn double(value: &Json) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

/// An integer may also have an exponent.
pub(super) fn integer(value: &Json) -> Option<i64> {
    let whole = || double(value).filter(|double| double.fract() == 0.0 && double.abs() < i64::MAX as f64);
    value.as_i64().or_else(|| value.as_str()?.parse().ok()).or_else(|| Some(whole()? as i64))
}

pub(super) fn pairs(entries: &[Json]) -> impl Iterator<Item = (&str, &Json)> {
    entries.iter().map(|entry| (entry["key"].as_str().unwrap_or_default(), &entry["value"]))
}

/// `{"stringValue": "a"}` as `"a"`, and so on through lists and maps.
pub(super) fn unwrapped(value: &Json) -> Json {
    let Some(members) = value.as_object() else { return value.clone() };
    for (kind, inner) in members.iter().filter(|(_, inner)| !inner.is_null()) {
        return match kind.as_str() {
            "stringValue" | "string_value" | "boolValue" | "bool_value" => inner.clone(),
            "intValue" | "int_value" => integer(inner).map_or_else(|| inner.clone(), Json::from),
            // NaN and the infinities become null, as in any JSON.
            "doubleValue" | "double_value" => double(inner).map_or_else(|| inner.clone(), Json::from),
            "bytesValue" | "bytes_value" => inner.as_str().map_or_else(|| inner.clone(), standard_base64),
            "arrayValue" | "array_value" => list(inner, "values").iter().map(unwrapped).collect(),
            "kvlistValue" | "kvlist_value" => {
                pairs(list(inner, "values")).map(|(key, value)| (key, unwrapped(value))).collect()
            }
            _ => continue,
        };
    }
    Json::Null
}

/// Bytes may come in the alphabet for URLs, and without padding.
fn standard_base64(text: &str) -> Json {
    let padding = "=".repeat(text.len().next_multiple_of(4) - text.len());
    (text.replace('-', "+").replace('_', "/") + &padding).into()
}
