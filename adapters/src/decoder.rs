//! The part of reading a source that keeps no state between records, and so runs on any thread.

use hypermon_specs::{Format, Value};

use crate::formats::{self, Context, csv, json, otlp, plt};
use crate::records::Records;
use crate::window::numbered;

pub(crate) struct Decoder {
    pub context: Context,
    pub format: Format,
    /// Set for CSV, once the header is known.
    pub table: Option<csv::Table>,
}

impl Decoder {
    /// Decodes whole lines, or whole rows of a table.
    pub fn lines(&self, bytes: &[u8], first_line: u64, records: &mut Records) {
        let text = self.context.text(bytes, first_line);
        match &self.table {
            Some(table) => table.decode(&text, first_line, records),
            None if self.format == Format::Jsonl => json::decode_lines(&text, first_line, records),
            None => numbered(&text, first_line).for_each(|(line, text)| self.record(text, line, records)),
        }
    }

    /// Decodes an object that was cut out of a JSON document.
    pub fn element(&self, bytes: &[u8], line: u64, records: &mut Records) {
        let text = self.context.text(bytes, line);
        match (&self.format, self.context.request.0.list_to_cut()) {
            (Format::Otlp, _) => otlp::decode_element(&text, line, records),
            (_, Some(list)) => {
                records.fields().row[list.column] = Some(Value::Text(format!("[{text}]").into()));
                records.accept(line, || text);
            }
            _ => self.record(&text, line, records),
        }
    }

    fn record(&self, text: &str, line: u64, records: &mut Records) {
        match &self.format {
            Format::Otlp => otlp::decode_line(text, line, records),
            Format::Plt if plt::is_preamble(text, line) => {}
            format => {
                let parsed = formats::parse_line(format, text, &mut records.fields());
                records.conclude(line, text, parsed);
            }
        }
    }
}
