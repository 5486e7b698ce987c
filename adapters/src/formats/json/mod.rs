//! JSON Lines and JSON documents.

mod document;
mod plain;
mod shape;
mod simple;

use hypermon_specs::Value;

pub(crate) use document::{Element, Splitter, is_document, opens_array};
pub(super) use plain::parse;
use shape::Shape;

use crate::records::Records;

/// How many kinds of line are remembered.
const MAX_SHAPES: usize = 8;
/// Learning a shape costs about as much as it saves on this many lines.
const LINES_PER_LESSON: usize = 16;

pub(crate) fn decode_lines(text: &str, first_line: u64, records: &mut Records) {
    let mut shapes: Vec<Shape> = Vec::new();
    let mut credit = MAX_SHAPES * LINES_PER_LESSON;
    let (mut start, mut line) = (0, first_line);
    while start < text.len() {
        let fitting = shapes
            .iter()
            .enumerate()
            .find_map(|(index, shape)| Some((index, read(shape, text, start, line, records)?)));
        if let Some((index, end)) = fitting {
            if index > 0 {
                shapes.swap(index, index - 1);
            }
            credit += 1;
            start = end;
        } else {
            let end = memchr::memchr(b'\n', &text.as_bytes()[start..]).map_or(text.len(), |at| start + at + 1);
            let whole = &text[start..end];
            if !whole.trim_ascii().is_empty() {
                let mut fields = records.fields();
                let parsed = parse(whole.trim_ascii(), &mut fields);
                if parsed.is_ok() && end < text.len() && credit >= LINES_PER_LESSON {
                    credit -= LINES_PER_LESSON;
                    shapes.truncate(MAX_SHAPES - 1);
                    shapes.extend(Shape::learn(whole, fields.names));
                }
                records.conclude(line, whole.trim_ascii(), parsed);
            }
            start = end;
        }
        line += 1;
    }
}

#[inline(always)]
fn read(shape: &Shape, text: &str, start: usize, line: u64, records: &mut Records) -> Option<usize> {
    if records.is_direct() {
        return records.accept_in_place(line, |row| shape.read(text, start, row));
    }
    let end = shape.read(text, start, records.fields().row);
    match end {
        Some(end) => records.accept(line, || text[start..end].into()),
        None => records.discard(),
    }
    end
}

/// An array or an object is its JSON text.
pub(super) fn value_of(json: &serde_json::Value) -> Value {
    match json {
        serde_json::Value::Null => Value::Null,
        serde_json::Value::String(text) => Value::parse(text),
        serde_json::Value::Number(number) => plain::number(&number.to_string()),
        other => Value::parse(&other.to_string()),
    }
}
