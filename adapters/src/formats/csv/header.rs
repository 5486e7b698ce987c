//! Finds the separator and the header row, and matches columns to the wanted fields.

use std::cmp::Reverse;
use std::sync::{Arc, Once};

use csv::StringRecord;
use hashbrown::{HashMap, HashSet};
use hypermon_specs::{DecimalMark, Value};

use super::cell::{self, Marks};
use super::summary::Summaries;
use super::{Column, Table, filled_width, for_each_row};
use crate::formats::Context;
use crate::window::count_line_ends;

/// The least likely first, since the last wins a tie.
const DELIMITERS: [u8; 4] = [b'|', b',', b';', b'\t'];
/// The header must be among this many rows.
const HEADER_ROWS: usize = 40;
/// This many rows show how numbers are written.
pub(crate) const SAMPLE_ROWS: usize = 2_000;

pub(crate) struct Row {
    pub cells: StringRecord,
    /// From 1.
    pub last_line: usize,
}

/// The marks between cells, and within numbers. Without a decimal mark, the cells decide.
#[derive(Clone, Copy)]
pub(crate) struct Separation {
    pub delimiter: u8,
    pub decimal: Option<DecimalMark>,
}

impl Row {
    fn filled(&self) -> usize {
        // The first column of a data frame often has no name.
        self.cells.iter().enumerate().filter(|(index, cell)| *index == 0 || !cell.trim().is_empty()).count()
    }

    fn has_data(&self) -> bool {
        self.cells
            .iter()
            .any(|cell| cell.trim().starts_with(|c: char| c.is_ascii_digit()) && !cell.contains(char::is_lowercase))
    }
}

fn rows(head: &str, delimiter: u8, limit: usize) -> Vec<Row> {
    let mut rows = Vec::new();
    for_each_row(head, delimiter, |cells, lines_before, written| {
        if filled_width(cells) > 0 {
            rows.push(Row { cells: cells.clone(), last_line: lines_before + count_line_ends(written.as_bytes()) + 1 });
        }
        rows.len() < limit
    });
    rows
}

/// How many of the first rows share the commonest width above one, that width, and how many rows there are.
fn regularity(head: &str, delimiter: u8) -> (usize, usize, usize) {
    let widths: Vec<usize> = rows(head, delimiter, HEADER_ROWS).iter().map(|row| row.cells.len()).collect();
    let sharing = |width: usize| widths.iter().filter(|&&other| other == width).count();
    let commonest = widths.iter().filter(|&&width| width > 1).map(|&width| (sharing(width), width)).max();
    let (count, width) = commonest.unwrap_or_default();
    (count, width, widths.len())
}

pub(crate) fn looks_like_table(head: &str) -> bool {
    DELIMITERS.into_iter().any(|delimiter| {
        let (count, _, all) = regularity(head, delimiter);
        count > 0 && count * 4 >= all * 3 && rows(head, delimiter, 1).iter().all(|first| !first.has_data())
    })
}

fn delimiter(head: &str, decimal: Option<DecimalMark>) -> u8 {
    if let Some([delimiter]) = head.lines().next().and_then(|line| line.strip_prefix("sep=")).map(str::as_bytes) {
        return *delimiter;
    }
    // Under a header of one column, the commas are those of numbers.
    let is_one_column =
        decimal == Some(DecimalMark::Comma) && regularity(head, b',').1 == 2 && !has_comma_in_header(head);
    let score = |&delimiter: &u8| {
        let rows = rows(head, delimiter, HEADER_ROWS);
        let split = rows.iter().filter(|row| row.cells.len() > 1).count();
        // A mark in a few cells of a single column is no separator.
        let is_plausible = split * 2 >= rows.len() || rows.first().is_some_and(|row| row.cells.len() > 1);
        let (count, width, _) = regularity(head, delimiter);
        match delimiter {
            b',' if is_one_column => (0, 0),
            _ if is_plausible && split > 0 => (split + count, width),
            _ => (0, usize::from(delimiter == b',')),
        }
    };
    DELIMITERS.into_iter().max_by_key(score).unwrap_or(b',')
}

fn has_comma_in_header(head: &str) -> bool {
    rows(head, b',', HEADER_ROWS).iter().any(|row| row.cells.len() > 1 && !row.has_data())
}

fn folded(name: &str) -> String {
    cell::tidy(name).to_lowercase()
}

/// The first row that names the most wanted fields or, if none names any, the first that is as full as the data.
fn header_row(rows: &[Row], wanted: &[String], may_wait: bool) -> Option<usize> {
    let rows = &rows[..rows.len().min(HEADER_ROWS)];
    let named = |row: &Row| {
        let cells: HashSet<String> = row.cells.iter().map(folded).collect();
        wanted.iter().filter(|name| cells.contains(*name)).count()
    };
    let fullest = rows.iter().map(Row::filled).max()?;
    let first_full = rows.iter().position(|row| row.filled() == fullest)?;
    let by_shape = match rows[..first_full].last() {
        Some(above) if rows[first_full].has_data() && !above.has_data() && above.filled() > 1 => first_full - 1,
        _ => first_full,
    };
    let best = (0..rows.len()).max_by_key(|&index| (named(&rows[index]), index == by_shape, Reverse(index)))?;
    match named(&rows[best]) {
        0 if may_wait && rows.len() < HEADER_ROWS && wanted.iter().any(|name| !name.starts_with('$')) => None,
        0 => Some(by_shape),
        _ => Some(best),
    }
}

impl Table {
    /// Looks for the header in the first whole lines of a source. `None` asks for more of them.
    pub fn find(head: &str, ended: bool, context: &Context) -> Result<Option<Self>, String> {
        let plan = &context.request.0;
        let delimiter = delimiter(head, plan.decimal);
        let mut rows = rows(head, delimiter, SAMPLE_ROWS);
        rows.retain(|row| row.last_line > 1 || !head.starts_with("sep="));
        Self::from_rows(&rows, Separation { delimiter, decimal: plan.decimal }, ended, context)
    }

    /// Looks for the header among the first rows that are not blank.
    pub fn from_rows(
        rows: &[Row],
        separation: Separation,
        ended: bool,
        context: &Context,
    ) -> Result<Option<Self>, String> {
        let (plan, Separation { delimiter, decimal }) = (&context.request.0, separation);
        let wanted: Vec<String> = plan.columns.iter().map(|name| folded(name)).collect();
        let Some(index) = header_row(rows, &wanted, !ended) else { return Ok(None) };
        let (Row { cells, last_line }, body) = (&rows[index], &rows[index + 1..]);
        if index > 0 {
            tracing::info!("{}: line {last_line} is the header; the lines above it are not read", context.name);
        }
        let width =
            body.iter().take(HEADER_ROWS).map(|row| filled_width(&row.cells)).fold(filled_width(cells), usize::max);
        let header: Vec<String> = cells.iter().take(width).map(|name| cell::tidy(name).into_owned()).collect();
        let names = unique_names(&header);
        names.iter().for_each(|name| plan.names.note(name));

        let mut cells_by_name: HashMap<String, Vec<usize>> = HashMap::new();
        for (cell, name) in names.iter().enumerate() {
            cells_by_name.entry(folded(name)).or_default().push(cell);
        }
        let mut uses: HashMap<String, usize> = HashMap::new();
        header.iter().for_each(|name| *uses.entry_ref(name.as_str()).or_default() += 1);
        let data: Vec<&StringRecord> = body.iter().map(|row| &row.cells).filter(|row| *row != cells).collect();
        let mut columns = Vec::new();
        for (target, name) in plan.columns.iter().enumerate() {
            if plan.names.wanted(name).column != Some(target) {
                continue;
            }
            let alike = cells_by_name.get(&wanted[target]).map_or(&[][..], Vec::as_slice);
            let cell = match (alike.iter().copied().find(|&cell| names[cell] == *name), alike) {
                (Some(cell), _) | (None, &[cell]) => cell,
                (None, [_, _, ..]) if target < plan.requested => {
                    return Err(format!(
                        "several columns differ from `{name}` in case alone; spell it as the header does"
                    ));
                }
                _ => continue,
            };
            if uses.get(names[cell].as_str()).is_some_and(|&count| count > 1) {
                tracing::warn!(
                    "{}: several columns are named `{name}`; this is the first, and `{name}_2` the next",
                    context.name
                );
            }
            let sample: Vec<&str> = data.iter().filter_map(|row| row.get(cell)).collect();
            let all = body.iter().flat_map(|row| &row.cells);
            let marks = match decimal {
                Some(DecimalMark::Point) => Marks::Point,
                Some(DecimalMark::Comma) => Marks::DeclaredComma,
                None => Marks::infer(&sample, all, delimiter),
            };
            let values = sample.iter().map(|cell| cell::read(cell, marks)).filter(|value| !value.is_null());
            let (numbers, others): (Vec<Value>, Vec<Value>) = values.partition(|value| value.as_f64().is_some());
            let is_numeric = numbers.len() > others.len();
            columns.push(Column {
                cell,
                target,
                wanted: plan.names.wanted(name),
                marks,
                is_numeric,
                warned: [const { Once::new() }; 4],
            });
        }
        let summaries = Summaries::learn(&data, header.len());
        let source = Arc::clone(&context.name);
        Ok(Some(Self { delimiter, source, header, header_lines: *last_line, columns, summaries }))
    }
}

/// A column without a name is `column3`, and the second `vote` is `vote_2`.
fn unique_names(header: &[String]) -> Vec<String> {
    let mut uses = HashMap::<&str, usize>::new();
    let name = |(index, name)| {
        let name: &String = name;
        match (name.as_str(), *uses.entry(name.as_str()).and_modify(|count| *count += 1).or_insert(1)) {
            ("", _) => format!("column{}", index + 1),
            (name, 1) => name.into(),
            (name, count) => format!("{name}_{count}"),
        }
    };
    (0_usize..).zip(header).map(name).collect()
}
