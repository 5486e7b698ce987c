//! Opens a workbook, and gives its sheets as rows of text.

use std::io::Cursor;

use calamine::{Data, Range, Reader, SheetType, open_workbook_auto_from_rs};
use csv::StringRecord;
use hypermon_specs::DecimalMark;

use super::cell;
use crate::formats::csv::Row;

const NO_WORKBOOK: &str = "this is no workbook, or one that is damaged or has a password; unpack an archive first";

pub(super) struct Sheet {
    pub name: String,
    /// Those that are not blank.
    pub rows: Vec<Row>,
    /// The rows of the formulas that were saved without a result, as programs that only write files save them.
    pub uncalculated: Vec<u32>,
}

/// The sheets that hold anything, hidden ones too.
pub(super) fn load(bytes: &[u8], mark: DecimalMark) -> Result<Vec<Sheet>, String> {
    let mut workbook = open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(|_| NO_WORKBOOK)?;
    let mut sheets = Vec::new();
    for listed in workbook.sheets_metadata().to_vec() {
        if listed.typ != SheetType::WorkSheet {
            continue;
        }
        let name = listed.name;
        let unreadable = |error| format!("cannot read the sheet `{name}`: {error}");
        let cells = workbook.worksheet_range(&name).map_err(unreadable)?;
        // Formulas are read only for a warning, and the parser does not know every function of the older formats.
        let formulas = workbook.worksheet_formula(&name).unwrap_or_default();
        let rows = rows(&cells, mark);
        if !rows.is_empty() {
            sheets.push(Sheet { name, rows, uncalculated: uncalculated(&formulas, &cells) });
        }
    }
    Ok(sheets)
}

fn rows(cells: &Range<Data>, mark: DecimalMark) -> Vec<Row> {
    let (top, _) = cells.start().unwrap_or_default();
    let mut rows = Vec::new();
    for (index, row) in cells.rows().enumerate() {
        if row.iter().all(|cell| matches!(cell, Data::Empty)) {
            continue;
        }
        let texts: StringRecord = row.iter().map(|cell| cell::text(cell, mark)).collect();
        if texts.iter().any(|text| !text.trim().is_empty()) {
            rows.push(Row { cells: texts, last_line: top as usize + index + 1 });
        }
    }
    rows
}

fn uncalculated(formulas: &Range<String>, cells: &Range<Data>) -> Vec<u32> {
    let (top, left) = formulas.start().unwrap_or_default();
    let mut rows = Vec::new();
    for (row, column, _) in formulas.used_cells() {
        let (row, column) = (top + row as u32, left + column as u32);
        if matches!(cells.get_value((row, column)), None | Some(Data::Empty)) {
            rows.push(row + 1);
        }
    }
    rows
}
