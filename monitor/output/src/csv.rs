//! Tables that are safe to open in a spreadsheet, and the results of a run as one.

use std::io::{self, Write};

use csv::{QuoteStyle, Writer, WriterBuilder};
use hypermon_outcome::words::{key, time};
use hypermon_outcome::{Finding, WitnessStep, WitnessTrace};
use hypermon_specs::{Spec, Value, steers};

use super::{Printer, Run, Tally, privacy, words};

/// Writes rows in which no cell is a formula.
pub struct Sheet<W: Write>(Writer<W>);

impl<W: Write> Sheet<W> {
    pub fn new(out: W) -> Self {
        // With quotes, a `;` in a text does not begin a cell where that is the usual separator.
        Self(WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(out))
    }

    pub fn row<T: AsRef<str>>(&mut self, cells: impl IntoIterator<Item = T>) -> io::Result<()> {
        for cell in cells {
            self.0.write_field(as_text(cell.as_ref())).map_err(into_io)?;
        }
        self.0.write_record(None::<&[u8]>).map_err(into_io)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Keeps the kind of the error, by which a closed pipe is known.
fn into_io(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

/// A leading apostrophe makes a spreadsheet take a cell for text. What could steer a terminal is spelt out.
fn as_text(cell: &str) -> String {
    let is_number =
        |rest: &str| rest.chars().all(|c| c.is_ascii_digit() || ".,".contains(c)) || cell.parse::<f64>().is_ok();
    let start = cell.trim_start();
    let is_formula =
        start.starts_with(['=', '@']) || start.strip_prefix(['+', '-']).is_some_and(|rest| !is_number(rest));
    let mut text = String::from(if is_formula { "'" } else { "" });
    for c in cell.chars() {
        if steers(c) && !matches!(c, '\n' | '\t') { text.extend(c.escape_default()) } else { text.push(c) }
    }
    text
}

/// A value as a cell. Null is an empty one.
pub fn cell(value: &Value) -> String {
    value.as_text().unwrap_or_default().into_owned()
}

const HEADINGS: [&str; 12] = [
    "type", "property", "result", "summary", "finding", "problem", "variable", "trace", "step", "time", "file", "line",
];

/// A row for each trace of each finding, then for each meeting, and last for each verdict.
pub struct Csv<W: Write> {
    sheet: Sheet<W>,
    /// The fields that witnesses hold. Each has a column.
    fields: Vec<String>,
    has_headings: bool,
}

/// The cells under [`HEADINGS`], in their order.
#[derive(Clone, Default)]
struct Row {
    kind: &'static str,
    property: String,
    result: &'static str,
    summary: String,
    finding: String,
    problem: String,
    variable: String,
    trace: String,
    step: Option<u64>,
    time: Option<f64>,
    file: String,
    line: Option<u64>,
}

impl<W: Write> Csv<W> {
    pub fn new(out: W, spec: &Spec) -> Self {
        let mut fields = Vec::new();
        for scope in &spec.scopes {
            let read = scope.properties.iter().flat_map(|property| property.slots());
            for slot in read.chain(scope.triage.carried()) {
                if !fields.contains(&scope.slots[slot].name) {
                    fields.push(scope.slots[slot].name.clone());
                }
            }
        }
        Self { sheet: Sheet::new(out), fields, has_headings: false }
    }

    /// The headings wait for the first row, so that a run that fails leaves nothing that looks like a result.
    fn write(&mut self, row: Row, mut values: Vec<String>) -> io::Result<()> {
        if !std::mem::replace(&mut self.has_headings, true) {
            let of_fields = self.fields.iter().map(|field| format!("value of {field}"));
            self.sheet.row(HEADINGS.map(String::from).into_iter().chain(of_fields))?;
        }
        let count = |number: Option<u64>| number.map(|number| number.to_string()).unwrap_or_default();
        let cells = [
            row.kind.into(),
            row.property,
            row.result.into(),
            row.summary,
            row.finding,
            row.problem,
            row.variable,
            row.trace,
            count(row.step),
            row.time.map(time).unwrap_or_default(),
            row.file,
            count(row.line),
        ];
        values.resize(self.fields.len(), String::new());
        self.sheet.row(cells.into_iter().chain(values))
    }

    fn write_trace(&mut self, finding: &Finding, trace: &WitnessTrace, about: Row) -> io::Result<()> {
        let no_step = WitnessStep::default();
        let step = trace.deciding_step().unwrap_or(&no_step);
        let mut values = Vec::new();
        for field in &self.fields {
            let read = finding.fields.iter().position(|name| name == field).and_then(|place| step.values.get(place));
            values.push(read.or(step.shown.get(field.as_str())).map(cell).unwrap_or_default());
        }
        let row = Row {
            variable: trace.variable.to_string(),
            trace: key(&trace.key),
            step: Some(trace.step),
            time: step.time,
            file: step.file.as_deref().unwrap_or_default().into(),
            line: step.line,
            ..about
        };
        self.write(row, values)
    }

    fn write_meetings(&mut self, tally: &Tally) -> io::Result<()> {
        for meeting in tally.verdict.meetings.iter().flat_map(|meetings| &meetings.list) {
            let row = Row {
                kind: "meeting",
                property: tally.verdict.property.to_string(),
                summary: privacy::meeting(meeting),
                trace: format!("{} and {}", key(&meeting.who[0]), key(&meeting.who[1])),
                time: Some(meeting.start),
                file: meeting.file.to_string(),
                line: Some(meeting.line),
                ..Row::default()
            };
            self.write(row, Vec::new())?;
        }
        Ok(())
    }
}

impl<W: Write> Printer for Csv<W> {
    fn finding(&mut self, finding: &Finding, accepted: bool) -> io::Result<()> {
        let mut summary = vec![words::headline(finding)];
        summary.extend(finding.leak.iter().flat_map(|leak| leak.sentences.clone()));
        let about = Row {
            kind: "finding",
            property: finding.property.to_string(),
            result: if accepted { "accepted" } else { "new" },
            summary: summary.join("; "),
            finding: finding.id.clone(),
            problem: finding.problem.as_deref().unwrap_or_default().into(),
            ..Row::default()
        };
        if finding.witness.is_empty() {
            return self.write(about, Vec::new());
        }
        finding.witness.iter().try_for_each(|trace| self.write_trace(finding, trace, about.clone()))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sheet.flush()
    }

    fn finish(&mut self, run: &Run) -> io::Result<()> {
        run.tallies.iter().try_for_each(|tally| self.write_meetings(tally))?;
        for tally in &run.tallies {
            let verdict = &tally.verdict;
            let mut summary = vec![words::summary(verdict)];
            summary.extend(words::coverage(verdict));
            summary.extend(words::concerns(verdict));
            summary.extend(words::caveats(verdict));
            summary.extend(privacy::remedies(&verdict.remedies));
            let row = Row {
                kind: "verdict",
                property: verdict.property.to_string(),
                result: words::label(tally.grade(), verdict),
                summary: summary.join("; "),
                ..Row::default()
            };
            self.write(row, Vec::new())?;
        }
        self.sheet.flush()
    }
}
