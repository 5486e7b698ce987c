//! JSON Lines and JSON documents.

mod document;
mod members;
mod plain;
mod series;
mod shape;
mod simple;

use hypermon_specs::Value;

pub(crate) use document::{EXPECTED_OTLP, Element, Splitter, Wrapping, is_document, is_otlp_list, opens_array};
pub(crate) use plain::{find_in_members, parse, parser};
use series::Series;
use shape::Shape;

use crate::records::Records;

/// How many kinds of line are remembered.
const MAX_SHAPES: usize = 8;
/// Learning a shape costs about as much as it saves on this many lines.
const LINES_TO_REPAY_LEARNING: usize = 16;

pub(crate) fn decode_lines(text: &str, first_line: u64, records: &mut Records) {
    let mut shapes: Vec<Shape> = Vec::new();
    let mut series = Series::default();
    let mut credit = MAX_SHAPES * LINES_TO_REPAY_LEARNING;
    let (mut start, mut line) = (0, first_line);
    // The shape whose series has ended at a line that it does not fit.
    let mut misfit = None;
    while start < text.len() {
        let mut fitting = None;
        for (index, shape) in shapes.iter_mut().enumerate().filter(|&(index, _)| Some(index) != misfit) {
            let has_met_misfit = shape.find_series(text, start, &mut series);
            if series.len() > 0 {
                series.read(text, &shape.columns, line, records);
            }
            if series.len() > 0 {
                shape.note_read(&series, text);
                fitting = Some((index, has_met_misfit));
                break;
            }
        }
        misfit = None;
        if let Some((index, has_met_misfit)) = fitting {
            let sooner = index.saturating_sub(1);
            shapes.swap(index, sooner);
            misfit = has_met_misfit.then_some(sooner);
            credit += series.len();
            line += series.len() as u64;
            start = series.end();
            continue;
        }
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
        line += 1;
        start = end;
    }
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
