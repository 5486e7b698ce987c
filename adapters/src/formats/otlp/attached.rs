//! A span's events and links. They are lists within its record, so that `each` can make records of them.

use serde_json::{Map, Value as Json};

use super::json::{list, pairs, text, unwrapped};
use super::{id, nanoseconds, seconds};
use crate::formats::json;
use crate::names::Fields;

/// A log record has both lists too, empty, so that `each` takes an export with both signals.
pub(super) fn offer_lists(record: &Json, fields: &mut Fields) {
    for (name, item) in [("events", event as fn(&Json) -> Json), ("links", link)] {
        let (items, wanted) = (list(record, name), fields.names.wanted(name));
        let is_wanted = match wanted.column {
            // An attribute of this name keeps it.
            Some(column) => fields.row[column].is_none(),
            None => wanted.children && !items.is_empty(),
        };
        if is_wanted {
            let object = serde_json::json!({name: items.iter().map(item).collect::<Json>()});
            // It was just written, and an export is nested deeper than what it holds.
            _ = json::parse(&object.to_string(), fields);
        }
    }
}

fn event(event: &Json) -> Json {
    let time = seconds(nanoseconds(event, "timeUnixNano")).as_f64();
    with_attributes(event, [("name", text(event, "name").into()), ("time", time.into())])
}

fn link(link: &Json) -> Json {
    let id = |key| id(link, key).as_text().into();
    with_attributes(link, [("trace_id", id("traceId")), ("span_id", id("spanId"))])
}

fn with_attributes(owner: &Json, own: [(&str, Json); 2]) -> Json {
    let mut members = Map::new();
    for (key, value) in pairs(list(owner, "attributes")) {
        members.entry(key).or_insert_with(|| unwrapped(value));
    }
    members.extend(own.map(|(key, value)| (key.to_owned(), value)));
    members.into()
}
