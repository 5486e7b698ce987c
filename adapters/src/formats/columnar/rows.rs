//! Turns some rows of a record batch into records.

use std::sync::Arc;

use arrow_array::RecordBatch;
use hypermon_specs::{Batch, Value};

use super::arrays::{Cells, cells};
use super::cell::{Cell, OutOfRange};
use crate::formats::Context;
use crate::formats::slots::fill_from_text;
use crate::names::{Fields, Spelling, Wanted};
use crate::request::Plan;
use crate::spellings::Spellings;

pub(crate) struct Rows {
    pub(super) context: Arc<Context>,
    pub(super) batch: RecordBatch,
    /// From 1.
    pub(super) first_row: u64,
    pub(super) digest: u64,
}

struct Column<'a> {
    name: &'a str,
    wanted: Wanted,
    cells: Cells<'a>,
}

/// Whether the column at the top of the schema with this name gives any field.
pub(super) fn is_needed(name: &str, plan: &Plan) -> bool {
    let wanted = plan.names.wanted(name);
    wanted.column.is_some() || wanted.children || plan.text.is_some()
}

/// Refuses a batch whose needed columns cannot be read.
pub(super) fn validate(batch: &RecordBatch, plan: &Plan) -> Result<(), String> {
    columns(batch, plan).map(drop)
}

fn columns<'a>(batch: &'a RecordBatch, plan: &Plan) -> Result<Vec<Column<'a>>, String> {
    let mut columns: Vec<Column> = Vec::new();
    for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        let (name, wanted) = (field.name(), plan.names.wanted(field.name()));
        if !is_needed(name, plan) {
            continue;
        }
        if wanted.column.is_some() && columns.iter().any(|other| other.name == name) {
            return Err(format!("several columns are named `{name}`; rename all but one"));
        }
        let unreadable =
            |kind| format!("`{name}` has the type {kind}, which is not read; cast it to a number or to text");
        columns.push(Column { name, wanted, cells: cells(array).map_err(unreadable)? });
    }
    // A column that is itself named `a.b` outranks `b` within `a`.
    columns.sort_by_key(|column| column.wanted.children && !plan.names.is_survey());
    Ok(columns)
}

impl Rows {
    pub fn decode(self) -> Batch {
        let mut records = self.context.records();
        let columns = match columns(&self.batch, &self.context.request.0) {
            Ok(columns) => columns,
            Err(reason) => {
                records.reject(self.first_row, reason);
                return records.take();
            }
        };
        records.reserve(self.batch.num_rows());
        let mut path = String::new();
        let is_flat = columns.iter().all(|column| !column.wanted.children && column.wanted.spelling != Spelling::Kept);
        let has = |place| columns.iter().any(|column| column.wanted.column == Some(place));
        let mut has_seen_fields = false;
        for row in 0..self.batch.num_rows() {
            let line = self.first_row + row as u64;
            if is_flat && has_seen_fields {
                let is_ascii = read_flat(&columns, row, records.blank_rows(1));
                let text = |_| as_json(&columns, row).into();
                records.accept_rows(line, is_ascii.is_some().into(), is_ascii == Some(true), has, text);
                if is_ascii.is_some() {
                    continue;
                }
            }
            let mut fields = records.fields();
            match columns.iter().find(|column| column.read(row, &mut path, &mut fields).is_err()) {
                Some(Column { name, .. }) => records.reject(line, format!("`{name}` is a date or time out of range")),
                None => records.accept(line, || as_json(&columns, row).into()),
            }
            has_seen_fields = records.has_any();
        }
        Batch { digest: self.digest, ..records.take() }
    }
}

impl Column<'_> {
    #[inline]
    fn read(&self, row: usize, path: &mut String, fields: &mut Fields) -> Result<(), OutOfRange> {
        if self.wanted.children {
            self.name.clone_into(path);
            return (self.cells)(row).offer(path, fields);
        }
        if let Some(column) = self.wanted.column {
            fields.row[column] = Some((self.cells)(row).value(self.wanted, fields)?);
        }
        Ok(())
    }
}

/// The quick way for a row of plain values and texts. Says whether they are ASCII; `None` leaves it to the slow way.
#[inline(always)]
fn read_flat(columns: &[Column], row: usize, (values, spellings): (&mut [Value], &mut Spellings)) -> Option<bool> {
    let mut is_ascii = true;
    for column in columns {
        let Some(place) = column.wanted.column else { continue };
        let slot = &mut values[place];
        match (column.cells)(row) {
            Cell::Plain(value) => *slot = value,
            Cell::Text(text) => {
                fill_from_text(&text, slot);
                is_ascii &= text.is_ascii();
                if column.wanted.spelling == Spelling::Noted && !matches!(slot, Value::Text(_)) {
                    spellings.note(place, &text, slot);
                }
            }
            _ => return None,
        }
    }
    Some(is_ascii)
}

fn as_json(columns: &[Column], row: usize) -> String {
    Cell::Members(columns.iter().map(|column| (column.name.into(), (column.cells)(row))).collect()).to_json()
}
