//! JSON Lines and JSON documents.

mod document;
mod members;
mod plain;
mod shape;
mod simple;

use fearless_simd::{Level, Simd, dispatch};
use hypermon_specs::Value;

pub(crate) use document::{EXPECTED_OTLP, Element, Splitter, Wrapping, is_document, is_otlp_list, opens_array};
pub(crate) use plain::{find_in_members, parse, parser};
use shape::Shape;

use crate::records::Records;

/// How many kinds of line are remembered.
const MAX_SHAPES: usize = 8;
/// Learning a shape costs about as much as it saves on this many lines.
const LINES_TO_REPAY_LEARNING: usize = 16;

pub(crate) fn decode_lines(text: &str, first_line: u64, records: &mut Records) {
    dispatch!(Level::new(), simd => decode_with(simd, text, first_line, records));
}

#[inline(always)]
fn decode_with(simd: impl Simd, text: &str, first_line: u64, records: &mut Records) {
    let mut shapes: Vec<Shape> = Vec::new();
    let mut credit = MAX_SHAPES * LINES_TO_REPAY_LEARNING;
    let (mut start, mut line) = (0, first_line);
    while start < text.len() {
        let fitting = read(simd, &mut shapes, text, start, line, records);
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
                if parsed.is_ok() && end < text.len() && credit >= LINES_TO_REPAY_LEARNING {
                    credit -= LINES_TO_REPAY_LEARNING;
                    shapes.truncate(MAX_SHAPES - 1);
                    shapes.extend(Shape::learn(whole, fields.names, fields.row.len()));
                }
                records.conclude(line, whole.trim_ascii(), parsed);
            }
            start = end;
        }
        line += 1;
    }
}

/// The first shape that the line at `start` has, and the line's end.
#[inline(always)]
fn read(
    simd: impl Simd,
    shapes: &mut [Shape],
    text: &str,
    start: usize,
    line: u64,
    records: &mut Records,
) -> Option<(usize, usize)> {
    for (index, shape) in shapes.iter_mut().enumerate() {
        if let Some((end, is_ascii)) = shape.read(simd, text, start, records.values()) {
            records.accept_values(line, is_ascii, |column| shape.has_column(column), || text[start..end].into());
            return Some((index, end));
        }
        records.discard_values();
    }
    None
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
