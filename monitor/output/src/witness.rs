//! A finding's traces, side by side.

use std::collections::BTreeSet;
use std::io;

use hypermon_outcome::{Finding, WitnessStep, WitnessTrace};

use super::grid::{Cell, Grid, Tone, cut};
use super::style::Style;
use super::words;

/// Past this many fields, those that are equal at a step are only counted.
const MOST_FIELDS: usize = 12;
/// The narrowest that a trace's column gets before traces move to a table of their own.
const NARROWEST: usize = 24;
const LONGEST_NAME: usize = 28;
/// The longest path that is shown whole at each event.
const LONGEST_PATH: usize = 20;

pub(super) fn write(out: &mut impl io::Write, finding: &Finding, style: Style) -> io::Result<()> {
    let folder = shared_folder(finding);
    let whole = Table { finding, traces: &finding.witness, folder, numbered: !words::is_single_step(finding) };
    match Some(whole.by_step()).filter(|grid| whole.numbered && grid.width() <= style.width) {
        Some(grid) => grid.write(out, style.colour)?,
        None => {
            let names = finding.fields.iter().map(|field| field.len().min(LONGEST_NAME)).max().unwrap_or(0);
            let room = style.width.saturating_sub(names + "  > step    <- differs".len());
            for (index, traces) in finding.witness.chunks((room / NARROWEST).max(1)).enumerate() {
                if index > 0 {
                    writeln!(out)?;
                }
                let width = (room / traces.len()).max(NARROWEST) - 2;
                Table { traces, ..whole }.by_field(width).write(out, style.colour)?;
            }
        }
    }
    if !folder.is_empty() {
        writeln!(out, "  {}", Tone::Faint.paint(&format!("in {folder}"), style.colour))?;
    }
    Ok(())
}

/// The fields of `show`, at each trace's deciding step.
pub(super) fn write_shown(out: &mut impl io::Write, finding: &Finding, style: Style) -> io::Result<()> {
    for trace in &finding.witness {
        let shown = trace.deciding_step().into_iter().flat_map(|step| &step.shown);
        let spell = |(name, value): (&std::sync::Arc<str>, _)| {
            format!("{name} = {}", cut(&words::field_value(name, value), style.width, 0))
        };
        let parts: Vec<String> = shown.map(spell).collect();
        if !parts.is_empty() {
            writeln!(
                out,
                "  {}",
                Tone::Plain.paint(&format!("{}: {}", trace.variable, parts.join(", ")), style.colour)
            )?;
        }
    }
    Ok(())
}

/// The folder that holds all the finding's files, if their paths are too long to repeat.
fn shared_folder(finding: &Finding) -> &str {
    let files = || finding.witness.iter().flat_map(|trace| &trace.steps).filter_map(|step| step.file.as_deref());
    let Some(long) = files().find(|file| file.len() > LONGEST_PATH) else { return "" };
    let mut folders = long.rmatch_indices(['/', '\\']).map(|(at, _)| &long[..=at]);
    folders.find(|folder| files().all(|file| file.starts_with(folder))).unwrap_or_default()
}

#[derive(Clone, Copy)]
struct Table<'a> {
    finding: &'a Finding,
    traces: &'a [WitnessTrace],
    folder: &'a str,
    /// Whether steps are worth numbering.
    numbered: bool,
}

/// One step of the table.
struct Row {
    step: u64,
    /// The steps left out just before it.
    elided: u64,
    deciding: bool,
    /// The fields to point out.
    differing: Vec<usize>,
}

impl Table<'_> {
    fn rows(&self) -> Vec<Row> {
        let steps: BTreeSet<_> = self.traces.iter().flat_map(|trace| &trace.steps).map(|event| event.step).collect();
        let mut expected = 0;
        let row = |step: u64| {
            let deciding = self.traces.iter().any(|trace| trace.step == step);
            let differing = if deciding { words::differing(self.finding, step) } else { Vec::new() };
            Row { step, elided: step - std::mem::replace(&mut expected, step + 1), deciding, differing }
        };
        steps.into_iter().map(row).collect()
    }

    /// A line for each step, with each trace's fields across it.
    fn by_step(&self) -> Grid {
        let fields = &self.finding.fields;
        let across = fields.len() + 1;
        let titles = self.traces.iter().map(|trace| title(trace, usize::MAX).across(across));
        let names = fields.iter().map(String::as_str).chain(["source"]).map(|name| Cell::new(name, Tone::Faint));
        let names = std::iter::repeat_n(names, self.traces.len()).flatten();
        let mut grid = Grid::default();
        grid.rows.push(std::iter::once(Cell::default()).chain(titles).collect());
        grid.rows.push(std::iter::once(Cell::new("  step", Tone::Faint)).chain(names).collect());
        for row in self.rows() {
            grid.rows.extend(elision(&row, across * self.traces.len()));
            let mut cells = vec![step_cell(&row)];
            for trace in self.traces {
                cells.extend((0..fields.len()).map(|field| self.value(trace, &row, field, usize::MAX)));
                cells.push(self.source(trace, row.step));
            }
            if !row.differing.is_empty() {
                let names: Vec<_> = row.differing.iter().map(|&field| fields[field].as_str()).collect();
                let verb = if names.len() == 1 { "differs" } else { "differ" };
                cells.push(Cell::new(&format!("<- {} {verb}", names.join(", ")), Tone::Notable));
            }
            grid.rows.push(cells);
        }
        grid
    }

    /// A line for each field of each step, with one column of at most `width` for each trace.
    fn by_field(&self, width: usize) -> Grid {
        let fields = &self.finding.fields;
        let mut grid = Grid::default();
        let titles = self.traces.iter().map(|trace| title(trace, width));
        grid.rows.push([Cell::new("  step", Tone::Faint), Cell::default()].into_iter().chain(titles).collect());
        for row in self.rows() {
            grid.rows.extend(elision(&row, self.traces.len() + 1));
            let sources = self.traces.iter().map(|trace| self.source(trace, row.step));
            grid.rows.push([step_cell(&row), Cell::new("source", Tone::Faint)].into_iter().chain(sources).collect());
            let shown = |field: &usize| *field < MOST_FIELDS || row.differing.contains(field);
            for field in (0..fields.len()).filter(shown) {
                let mut cells = vec![Cell::default(), Cell::new(&cut(&fields[field], LONGEST_NAME, 0), Tone::Faint)];
                cells.extend(self.traces.iter().map(|trace| self.value(trace, &row, field, width)));
                cells.extend(row.differing.contains(&field).then(|| Cell::new("<- differs", Tone::Notable)));
                grid.rows.push(cells);
            }
            if let hidden @ 1.. = (0..fields.len()).filter(|field| !shown(field)).count() {
                let note = format!("… {}", words::counted(hidden as u64, "more field"));
                grid.rows.push(vec![Cell::default(), Cell::new(&note, Tone::Faint).across(self.traces.len() + 1)]);
            }
        }
        if !self.numbered {
            grid.rows.iter_mut().for_each(|row| drop(row.remove(0)));
        }
        grid
    }

    fn value(&self, trace: &WitnessTrace, row: &Row, field: usize, width: usize) -> Cell {
        let text_of = |trace: &WitnessTrace| {
            let held = event(trace, row.step).filter(|event| event.file.is_some())?.values.get(field)?;
            Some(words::field_value(&self.finding.fields[field], held))
        };
        let Some(text) = text_of(trace) else { return Cell::default() };
        // Long values often differ only near their ends, which is then the part to keep.
        let others = self.finding.witness.iter().filter_map(text_of).filter(|other| *other != text);
        let shared = others.map(|other| other.bytes().zip(text.bytes()).take_while(|(a, b)| a == b).count()).min();
        let tone = if row.differing.contains(&field) { Tone::Notable } else { Tone::Plain };
        Cell::new(&cut(&text, width, shared.unwrap_or(0)), tone)
    }

    fn source(&self, trace: &WitnessTrace, step: u64) -> Cell {
        let text = match event(trace, step) {
            Some(WitnessStep { file: Some(file), line, .. }) => {
                let file = &file[self.folder.len()..];
                line.map_or_else(|| file.to_owned(), |line| format!("{file}:{line}"))
            }
            Some(_) => "(no event)".into(),
            None if trace.ended && step >= trace.length => "(ended)".into(),
            None => String::new(),
        };
        Cell::new(&text, Tone::Faint)
    }
}

fn event(trace: &WitnessTrace, step: u64) -> Option<&WitnessStep> {
    trace.steps.iter().find(|event| event.step == step)
}

fn title(trace: &WitnessTrace, width: usize) -> Cell {
    let key = if trace.key.is_empty() { String::new() } else { format!(" = {}", words::key(&trace.key)) };
    let group = if trace.group.is_empty() || trace.group == trace.key {
        String::new()
    } else {
        format!(" ({})", words::key(&trace.group))
    };
    Cell::new(&cut(&format!("{}{key}{group}", trace.variable), width, 0), Tone::Strong)
}

fn step_cell(row: &Row) -> Cell {
    let (mark, tone) = if row.deciding { ('>', Tone::Notable) } else { (' ', Tone::Plain) };
    Cell::new(&format!("{mark} {:>4}", row.step), tone)
}

fn elision(row: &Row, columns: usize) -> Option<Vec<Cell>> {
    let note = || Cell::new(&format!("{} not shown", words::counted(row.elided, "step")), Tone::Faint);
    (row.elided > 0).then(|| vec![Cell::new("     …", Tone::Faint), note().across(columns)])
}
