//! Text, URLs, and lists. A list is its JSON text, as the inputs give it.

use jiter::{Jiter, Peek};
use percent_encoding::percent_decode_str;

use crate::Value;

/// `None` unless all of `text` is a JSON array.
fn items(text: &str) -> Option<Vec<Value>> {
    if !text.starts_with('[') {
        return None;
    }
    let mut json = Jiter::new(text.as_bytes());
    let mut items = Vec::new();
    let mut next = json.next_array().ok()?;
    while let Some(peek) = next {
        let start = json.current_index();
        if peek == Peek::String {
            items.push(Value::parse(json.known_str().ok()?));
        } else {
            json.known_skip(peek).ok()?;
            items.push(if peek == Peek::Null { Value::Null } else { Value::parse(&text[start..json.current_index()]) });
        }
        next = json.array_step().ok()?;
    }
    json.finish().ok()?;
    Some(items)
}

pub(super) fn length(text: &str) -> u64 {
    items(text).map_or_else(|| text.chars().count(), |items| items.len()) as u64
}

/// A list contains its items and no part of one, so `["superadmin"]` does not contain `admin`.
pub(super) fn contains(whole: &str, part: &str) -> bool {
    items(whole).map_or_else(|| whole.contains(part), |items| items.contains(&Value::parse(part)))
}

/// The list of all pieces, or the one at `place`. A negative place counts from the end.
pub(super) fn split(text: &str, separator: &str, place: Option<Value>) -> Option<Value> {
    if separator.is_empty() {
        return None;
    }
    let pieces: Vec<&str> = if text.is_empty() { Vec::new() } else { text.split(separator).collect() };
    let place = match place {
        None => return Some(Value::parse(&serde_json::to_string(&pieces).ok()?)),
        Some(Value::Int(place @ ..0)) => place + pieces.len() as i64,
        Some(Value::Int(place)) => place,
        Some(_) => return None,
    };
    pieces.get(usize::try_from(place).ok()?).map(|piece| Value::parse(piece))
}

/// What stands before the `?`, and the query after it.
fn halves(url: &str) -> (&str, &str) {
    let sent = url.split_once('#').map_or(url, |(sent, _fragment)| sent);
    sent.split_once('?').unwrap_or((sent, ""))
}

/// Logs hold whole URLs and bare paths, and the path is shown as it was asked for: `/a/../b` stays.
pub(super) fn url_path(url: &str) -> Value {
    let (place, _) = halves(url);
    let path = match place.split_once("://") {
        Some((scheme, rest)) if !scheme.contains('/') => rest.find('/').map_or("/", |start| &rest[start..]),
        _ => place,
    };
    Value::parse(&percent_decode_str(path).decode_utf8_lossy())
}

pub(super) fn url_parameter(url: &str, name: &str) -> Option<Value> {
    let (_, query) = halves(url);
    let (_, value) = form_urlencoded::parse(query.as_bytes()).find(|(known, _)| known == name)?;
    Some(Value::parse(&value))
}
