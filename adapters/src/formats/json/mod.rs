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
    let mut shapes = Shapes::default();
    let mut credit = MAX_SHAPES * LINES_TO_REPAY_LEARNING;
    let (mut start, mut line) = (0, first_line);
    while start < text.len() {
        if let Some(series) = shapes.read_series(text, start, line, records) {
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
                shapes.known.truncate(MAX_SHAPES - 1);
                shapes.known.extend(Shape::learn(whole, fields.names, fields.row.len()));
            }
            records.conclude(line, whole.trim_ascii(), parsed);
        }
        line += 1;
        start = end;
    }
}

#[derive(Default)]
struct Shapes {
    /// Those that fit often come first.
    known: Vec<Shape>,
    series: Series,
    /// The place of one that is known not to fit the next line, since its series ended there.
    misfit: Option<usize>,
}

impl Shapes {
    /// Makes records of some lines from `start` on, if a shape fits the first.
    fn read_series(&mut self, text: &str, start: usize, line: u64, records: &mut Records) -> Option<&Series> {
        let misfit = self.misfit.take();
        for place in (0..self.known.len()).filter(|&place| Some(place) != misfit) {
            let shape = &mut self.known[place];
            let has_met_misfit = shape.find_series(text, start, &mut self.series);
            if self.series.len() == 0 {
                continue;
            }
            self.series.read(text, &shape.columns, line, records);
            // A value in its first line may have needed the general parser.
            if self.series.len() == 0 {
                continue;
            }
            shape.note_read(&self.series, text);
            let sooner = place.saturating_sub(1);
            self.known.swap(place, sooner);
            self.misfit = has_met_misfit.then_some(sooner);
            return Some(&self.series);
        }
        None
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
