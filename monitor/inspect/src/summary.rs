//! A profile as text.

use std::io::{self, Write};

use hypermon_output::grid::{Cell, Grid, Tone, cut};
use hypermon_output::text::Style;
use hypermon_output::words::{self, counted, number};
use hypermon_specs::printable;

use super::profile::{FieldProfile, Times};
use super::{Profile, spelled};

const REJECTIONS_NAMED: usize = 3;
const NAME_WIDTH: usize = 48;
const NARROWEST_SAMPLES: usize = 30;

pub fn summary(profile: &Profile, style: Style, out: &mut impl Write) -> io::Result<()> {
    let extent = if profile.complete { "" } else { "the first " };
    let records = counted(profile.records as u64, "record");
    writeln!(out, "{}: {}, {extent}{records}", printable(&profile.source), profile.format.name())?;
    for (field, format) in &profile.nested {
        writeln!(out, "with the fields that `parse {field} as {}` adds", format.name().replace("jsonl", "json"))?;
    }
    writeln!(out)?;
    fields(profile, style).write(out, style.colour)?;
    writeln!(out)?;
    writeln!(out, "time: {}", printable(&time(&profile.times)))?;
    writeln!(out, "likely trace keys:")?;
    keys(profile).write(out, style.colour)?;
    if !profile.rejected.is_empty() {
        writeln!(out, "{} did not parse:", counted(profile.rejected.len() as u64, "line"))?;
    }
    for rejected in profile.rejected.iter().take(REJECTIONS_NAMED) {
        writeln!(out, "  line {}: {}", rejected.line, printable(&rejected.reason))?;
    }
    Ok(())
}

fn fields(profile: &Profile, style: Style) -> Grid {
    let row = |field: &FieldProfile| {
        let kinds: Vec<&str> = field.kinds.iter().map(|kind| kind.name()).collect();
        let kinds = if kinds.is_empty() { "null".into() } else { kinds.join(", ") };
        let texts = [
            cut(&spelled(&field.name), NAME_WIDTH, 0),
            kinds,
            number(field.filled as u64),
            number(field.distinct as u64),
        ];
        texts.map(|text| Cell::new(&text, Tone::Plain)).to_vec()
    };
    let mut grid = Grid {
        rows: vec![["field", "type", "records", "distinct"].map(|title| Cell::new(title, Tone::Faint)).to_vec()],
    };
    grid.rows.extend(profile.fields.iter().map(row));
    let room = style.width.saturating_sub(grid.width() + 2).max(NARROWEST_SAMPLES);
    grid.rows[0].push(Cell::new("commonest values", Tone::Faint));
    for (row, field) in grid.rows[1..].iter_mut().zip(&profile.fields) {
        let samples: Vec<String> = field.samples.iter().map(words::value).collect();
        row.push(Cell::new(&cut(&samples.join(" | "), room, 0), Tone::Plain));
    }
    grid
}

fn time(times: &Times) -> String {
    let mut parts = Vec::new();
    if let Some((first, last)) = times.range {
        parts.push(format!("from {} to {}", words::time(first), words::time(last)));
        parts.extend((times.missing > 0).then(|| format!("{} without one", counted(times.missing as u64, "record"))));
    }
    if times.late > 0 {
        let (late, lateness) = (counted(times.late as u64, "record"), number(times.lateness.ceil() as u64));
        parts.push(format!("{late} out of order, by up to {lateness} s"));
    }
    parts.extend(times.unreadable.iter().map(|first| format!("unreadable on line {}: {}", first.line, first.reason)));
    if parts.is_empty() { "none found; `time FIELD` in a spec names it".into() } else { parts.join("; ") }
}

fn keys(profile: &Profile) -> Grid {
    let mut rows = Vec::new();
    if profile.is_track() {
        rows.push(("$file".to_owned(), "each recording is a trace".to_owned()));
    }
    for key in profile.keys() {
        let length = key.filled as f64 / key.distinct as f64;
        rows.push((
            spelled(&key.name),
            format!("{}, of {length:.1} events on average", counted(key.distinct as u64, "trace")),
        ));
    }
    rows.push(("$row".into(), "each record is a trace, compared with every other".into()));
    Grid {
        rows: rows
            .iter()
            .map(|(key, meaning)| vec![Cell::new(key, Tone::Plain), Cell::new(meaning, Tone::Faint)])
            .collect(),
    }
}
