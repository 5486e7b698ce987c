//! Excel and OpenDocument workbooks. Each sheet is a table, whose header and cells are read as those of a CSV file.

mod cell;
mod sheets;

use std::cmp::Reverse;
use std::collections::VecDeque;

use hypermon_specs::{Batch, ConcernKind, DecimalMark, Doubt};

use super::csv::{Row, SAMPLE_ROWS, Separation, Table};
use super::{Context, RECORDS_PER_CHUNK};
use crate::Error;
use crate::guard::guarded;
use crate::window::Window;
use sheets::Sheet;

/// A sheet whose header is known.
struct Headed {
    context: Context,
    table: Table,
    /// The rows below the header that are still to be read.
    body: VecDeque<Row>,
    uncalculated: Vec<u32>,
}

/// Reads the sheets that have most of the wanted fields.
pub(crate) fn read(window: Window, context: Context) -> Result<impl FnMut() -> Result<Option<Batch>, Error>, Error> {
    // The cells that are numbers have no mark of their own, so there is nothing to infer one from.
    let mark = context.request.0.decimal.unwrap_or(DecimalMark::Point);
    let bytes = window.into_bytes()?;
    let mut sheets = guarded(|| sheets::load(&bytes, mark)).map_err(|reason| Error::unusable(&context.name, reason))?;
    let has_several = sheets.len() > 1;
    if context.request.0.names.is_survey() {
        // No field is asked for yet. The titles and notes on other sheets must not pass for fields.
        sheets.sort_by_key(|sheet| Reverse(sheet.rows.iter().map(|row| row.cells.len()).sum::<usize>()));
        sheets.truncate(1);
    }
    let mut headed = Vec::new();
    for sheet in sheets {
        let name = if has_several { format!("{}#{}", context.name, sheet.name).into() } else { context.name.clone() };
        let mut own = Context::new(&context.request, &name, context.modified);
        own.has_siblings = context.has_siblings || has_several;
        headed.extend(Headed::find(sheet, own, mark)?);
    }
    let (mut chosen, mut doubts) = choose(headed);
    Ok(move || {
        let Some(sheet) = chosen.front_mut() else { return Ok(None) };
        let mut batch = sheet.next_batch();
        batch.doubts.append(&mut doubts);
        if sheet.body.is_empty() {
            chosen.pop_front();
        }
        Ok(Some(batch))
    })
}

/// A sheet with only some of the fields is as a rule a summary, whose rows would raise false alarms. But it may be
/// data under another header, so it is a reason to doubt a pass.
fn choose(sheets: Vec<Headed>) -> (VecDeque<Headed>, Vec<Doubt>) {
    let most = sheets.iter().map(|sheet| sheet.table.wanted_columns()).max().unwrap_or(0);
    let (mut chosen, mut doubts) = (VecDeque::new(), Vec::new());
    for sheet in sheets {
        let (name, count) = (&sheet.context.name, sheet.table.wanted_columns());
        if count < most {
            let reason = format!("{name} is left out, as it has {count} of the {most} fields that another sheet has");
            tracing::warn!("{reason}");
            if count > 0 {
                doubts.push(Doubt { kind: ConcernKind::UnreadSheet, field: None, line: 1, reason });
            }
            continue;
        }
        if let [first, ..] = sheet.uncalculated[..] {
            tracing::warn!(
                "{name}:{first}: a formula with no saved result is read as null, and the sheet has {} of them; open \
                 the workbook in a spreadsheet program, and save it",
                sheet.uncalculated.len()
            );
        }
        chosen.push_back(sheet);
    }
    (chosen, doubts)
}

impl Headed {
    fn find(sheet: Sheet, context: Context, mark: DecimalMark) -> Result<Option<Self>, Error> {
        let Sheet { mut rows, uncalculated, .. } = sheet;
        let sample = &rows[..rows.len().min(SAMPLE_ROWS)];
        let table = Table::from_rows(sample, Separation { delimiter: b'\t', decimal: Some(mark) }, true, &context);
        let Some(table) = table.map_err(|reason| Error::unusable(&context.name, reason))? else { return Ok(None) };
        rows.retain(|row| row.last_line > table.header_line());
        Ok(Some(Self { context, table, body: rows.into(), uncalculated }))
    }

    fn next_batch(&mut self) -> Batch {
        let mut records = self.context.records();
        for Row { cells, last_line } in self.body.drain(..self.body.len().min(RECORDS_PER_CHUNK)) {
            let written = || cells.iter().collect::<Vec<_>>().join("\t").into();
            self.table.decode_row(&cells, last_line as u64, written, &mut records);
        }
        records.take()
    }
}
