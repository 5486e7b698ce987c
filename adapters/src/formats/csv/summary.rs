//! Tells the rows that are about the other rows: totals, and units under the header.

use csv::StringRecord;

use super::cell::{self, Marks};

const TOTALS: [&str; 16] = [
    "total",
    "totals",
    "subtotal",
    "subtotals",
    "sub-total",
    "sum",
    "summe",
    "gesamt",
    "gesamtsumme",
    "gesamtergebnis",
    "insgesamt",
    "totaal",
    "totale",
    "totalt",
    "totaux",
    "suma",
];
/// These are ordinary values too, so it takes more than the word to doubt a row.
const STATISTICS: [&str; 4] = ["average", "mean", "median", "overall"];
const NO_ANSWERS: [&str; 12] =
    ["na", "n/a", "#n/a", "nan", "null", "none", "nil", "missing", "unknown", "refused", "withheld", "redacted"];
const LONGEST_LABEL: usize = 32;

/// What a table's first rows show of its ordinary ones.
pub(super) struct Summaries {
    columns: Vec<Habit>,
    units: Option<StringRecord>,
}

#[derive(Clone, Copy, Default)]
struct Habit {
    is_numeric: bool,
    is_always_filled: bool,
    /// Whether a row with a label here holds the sum of others.
    labels_sums: bool,
    /// Whether a row with a label here is like any other, as when Total is a brand.
    has_ordinary_labels: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Label {
    /// `Total` or `Grand total`.
    Total,
    /// `Total votes` or `Average`, but also `Total Recall`.
    Perhaps,
}

impl Summaries {
    pub fn learn(rows: &[&StringRecord], width: usize) -> Self {
        let plain: Vec<&StringRecord> = rows.iter().copied().filter(|row| label_in(row).is_none()).collect();
        let mut summaries = Self { columns: (0..width).map(|column| Habit::of(&plain, column)).collect(), units: None };
        if let [first, rest @ ..] = rows
            && are_units(first, rest)
        {
            summaries.units = Some((*first).clone());
        }
        if plain.len() == rows.len() {
            return summaries;
        }
        let all = sums(&plain, width);
        let mut start = 0;
        for (place, row) in rows.iter().enumerate() {
            let Some((column, _)) = label_in(row).filter(|&(column, _)| column < width) else { continue };
            let section = &rows[start..place];
            let is_sum = (section.len() > 1 && holds_a_sum(row, &sums(section, width)))
                || (plain.len() > 1 && holds_a_sum(row, &all));
            let is_ordinary = !is_sum && place + 1 < rows.len() && !summaries.stands_out(row, column);
            summaries.columns[column].labels_sums |= is_sum;
            summaries.columns[column].has_ordinary_labels |= is_ordinary;
            start = place + 1;
        }
        summaries
    }

    /// Why this row is no record like the others.
    pub fn doubt(&self, row: &StringRecord) -> Option<&'static str> {
        if self.units.as_ref() == Some(row) {
            return Some("this row looks like the units or labels of the columns");
        }
        let (column, label) = label_in(row)?;
        let habit = self.columns.get(column)?;
        let leads = label == Label::Total && row.iter().take(column).all(is_blank);
        let is_total = self.stands_out(row, column) || (!habit.has_ordinary_labels && (leads || habit.labels_sums));
        is_total.then_some("this row looks like a total of other rows")
    }

    /// Whether the label stands among numbers, or the row lacks what every other has.
    fn stands_out(&self, row: &StringRecord, label: usize) -> bool {
        let lacks = |(column, habit): (usize, &Habit)| habit.is_always_filled && row.get(column).is_none_or(is_blank);
        self.columns[label].is_numeric || self.columns.iter().enumerate().any(lacks)
    }
}

impl Habit {
    fn of(rows: &[&StringRecord], column: usize) -> Self {
        let filled: Vec<&str> = rows.iter().filter_map(|row| row.get(column)).filter(|cell| !is_blank(cell)).collect();
        let numbers = filled.iter().filter(|cell| begins_as_number(cell)).count();
        Self {
            is_numeric: numbers > 0 && numbers * 10 >= filled.len() * 9,
            is_always_filled: !rows.is_empty() && filled.len() == rows.len(),
            ..Self::default()
        }
    }
}

fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

/// Dates and amounts of money count too.
fn begins_as_number(cell: &str) -> bool {
    let unsigned = cell.trim_start_matches([' ', '-', '−', '+', '.', '(', '<', '>', '$', '€', '£']);
    unsigned.starts_with(|c: char| c.is_ascii_digit())
}

fn label_in(row: &StringRecord) -> Option<(usize, Label)> {
    row.iter().enumerate().find_map(|(column, cell)| Some((column, label(cell)?)))
}

#[inline]
fn label(cell: &str) -> Option<Label> {
    if !(3..=LONGEST_LABEL).contains(&cell.len()) || cell.as_bytes()[0].is_ascii_digit() {
        return None;
    }
    let text = cell.trim_matches([' ', ':', '*', '\u{a0}']);
    let is_among = |words: &[&str], word: &str| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    let Some((first, rest)) = text.split_once(' ') else {
        let perhaps = || is_among(&STATISTICS, text).then_some(Label::Perhaps);
        return is_among(&TOTALS, text).then_some(Label::Total).or_else(perhaps);
    };
    if is_among(&["grand", "sub"], first) && is_among(&TOTALS, rest) {
        return Some(Label::Total);
    }
    (is_among(&TOTALS, first) || is_among(&TOTALS, rest.rsplit(' ').next()?)).then_some(Label::Perhaps)
}

fn number(row: &StringRecord, column: usize) -> Option<f64> {
    cell::read(row.get(column)?, Marks::Unknown).as_f64()
}

fn sums(rows: &[&StringRecord], width: usize) -> Vec<f64> {
    (0..width).map(|column| rows.iter().filter_map(|row| number(row, column)).sum()).collect()
}

fn holds_a_sum(row: &StringRecord, sums: &[f64]) -> bool {
    let holds = |column, sum: f64| number(row, column).is_some_and(|number| (number - sum).abs() < sum.abs() * 1e-9);
    sums.iter().enumerate().any(|(column, &sum)| holds(column, sum))
}

/// Whether the first row has words of its own over the columns of numbers, and no number, or is all in brackets.
fn are_units(first: &StringRecord, rest: &[&StringRecord]) -> bool {
    let filled = || first.iter().map(str::trim).enumerate().filter(|(_, cell)| !cell.is_empty());
    let is_bracketed = |cell: &str| matches!(cell.as_bytes(), [b'[', .., b']'] | [b'(', .., b')']);
    let recurs = |column: usize, cell: &str| rest.iter().any(|row| row.get(column).map(str::trim) == Some(cell));
    let is_unit = |(column, cell): (usize, &str)| {
        let is_word = cell.contains(|c: char| c.is_alphabetic() || "%°$€£".contains(c))
            && !NO_ANSWERS.iter().any(|known| known.eq_ignore_ascii_case(cell));
        is_word && !recurs(column, cell) && Habit::of(rest, column).is_numeric
    };
    if filled().any(|(_, cell)| begins_as_number(cell)) || label_in(first).is_some() {
        return false;
    }
    let others_are_bracketed = rest.iter().any(|row| row.iter().any(is_bracketed));
    filled().any(is_unit)
        || (filled().count() > 1 && filled().all(|(_, cell)| is_bracketed(cell)) && !others_are_bracketed)
}
