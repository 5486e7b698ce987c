//! A discovery for a terminal.

use std::io::{self, Write};

use hypermon_output::grid::{Cell, Grid, Tone, cut};
use hypermon_output::text::Style;
use hypermon_output::words::{self, counted, number};

use super::{conclusion, extent};
use crate::candidate::{Candidate, Discovery, Record, Standing};

const EXCEPTIONS_SHOWN: usize = 3;
const SPEC_LINES_SHOWN: usize = 14;
/// Of the weak candidates, and of those that hold.
const BRIEFLY_SHOWN: usize = 3;
const NARROWEST_VALUE: usize = 16;

/// Shows the first `in_full` candidates with their exceptions and specs, or without that number the first few leads.
pub fn write_text(discovery: &Discovery, in_full: Option<usize>, style: Style, out: &mut impl Write) -> io::Result<()> {
    const LEADS_IN_FULL: usize = 5;
    let paint = |tone: Tone, text: &str| tone.paint(text, style.colour);
    let input = match &discovery.inputs[..] {
        [only] => only.to_string(),
        several => counted(several.len() as u64, "file"),
    };
    writeln!(out, "{}\n", paint(Tone::Faint, &format!("{input}: {}", extent(discovery))))?;
    let in_full = in_full.unwrap_or(discovery.standing(Standing::Lead).count().min(LEADS_IN_FULL));
    for candidate in discovery.candidates.iter().take(in_full) {
        in_detail(candidate, style, out)?;
    }
    let headings = [
        (Standing::Lead, "Also worth a look:", usize::MAX),
        (Standing::Weak, "Probably harmless:", BRIEFLY_SHOWN),
        (Standing::Holds, "Rules that hold:", BRIEFLY_SHOWN),
    ];
    for (standing, heading, most) in headings {
        let rest: Vec<&Candidate> = discovery.standing(standing).filter(|candidate| candidate.rank > in_full).collect();
        if rest.is_empty() {
            continue;
        }
        writeln!(out, "{}", paint(Tone::Strong, heading))?;
        for candidate in rest.iter().take(most) {
            writeln!(out, "  {}. {}", candidate.rank, paint(Tone::Plain, &candidate.sentence))?;
        }
        if rest.len() > most {
            writeln!(out, "  and {} more", rest.len() - most)?;
        }
        writeln!(out)?;
    }
    for note in &discovery.notes {
        writeln!(out, "{} {}", paint(Tone::Notable, "note:"), paint(Tone::Plain, note))?;
    }
    writeln!(out, "{}", paint(if discovery.has_leads() { Tone::Bad } else { Tone::Good }, &conclusion(discovery)))?;
    if !discovery.candidates.is_empty() {
        let advice = "`--show N` gives the first N in full, and `--spec N` prints one's spec for `hypermon check`.";
        writeln!(out, "{}", paint(Tone::Faint, advice))?;
    }
    Ok(())
}

fn in_detail(candidate: &Candidate, style: Style, out: &mut impl Write) -> io::Result<()> {
    let paint = |tone: Tone, text: &str| tone.paint(text, style.colour);
    let tone = match candidate.standing {
        Standing::Lead => Tone::Bad,
        Standing::Weak => Tone::Notable,
        Standing::Holds => Tone::Good,
    };
    let title = format!("{}. {}:", candidate.rank, candidate.kind);
    writeln!(out, "{} {}", paint(tone, &title), paint(Tone::Strong, &candidate.sentence))?;
    for remark in &candidate.remarks {
        writeln!(out, "  {}", paint(Tone::Plain, remark))?;
    }
    if !candidate.exceptions.is_empty() {
        exceptions(candidate, style).write(out, style.colour)?;
    }
    if candidate.exception_count > EXCEPTIONS_SHOWN {
        writeln!(out, "  and {} more", number((candidate.exception_count - EXCEPTIONS_SHOWN) as u64))?;
    }
    for line in candidate.spec.lines().take(SPEC_LINES_SHOWN) {
        writeln!(out, "  {}", paint(Tone::Faint, &format!("| {}", cut(line, 2 * style.width, 0))))?;
    }
    if candidate.spec.lines().count() > SPEC_LINES_SHOWN {
        writeln!(out, "  {}", paint(Tone::Faint, &format!("| … `--spec {}` prints it whole", candidate.rank)))?;
    }
    writeln!(out)
}

/// Each exception above the record that it is at odds with.
fn exceptions(candidate: &Candidate, style: Style) -> Grid {
    let room = (style.width.saturating_sub(40) / candidate.fields.len().max(1)).max(NARROWEST_VALUE);
    let row = |mark: &str, record: &Record, other: Option<&Record>, tone: Tone| {
        let mut cells = vec![Cell::new(mark, tone)];
        for (place, value) in record.values.iter().enumerate() {
            let text = words::value(value);
            let other = other.map(|other| words::value(&other.values[place])).filter(|other| *other != text);
            let parting =
                other.as_ref().map(|other| text.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count());
            let tone = if other.is_some() && tone == Tone::Plain { Tone::Bad } else { tone };
            cells.push(Cell::new(&cut(&text, room, parting.unwrap_or(0)), tone));
        }
        cells.push(Cell::new(&format!("{}:{}", record.file, record.line), Tone::Faint));
        cells
    };
    let titles = [""].into_iter().chain(candidate.fields.iter().map(String::as_str)).chain(["source"]);
    let mut rows = vec![titles.map(|title| Cell::new(&cut(title, room, 0), Tone::Faint)).collect()];
    for exception in candidate.exceptions.iter().take(EXCEPTIONS_SHOWN) {
        rows.push(row(">", &exception.record, exception.usual.as_ref(), Tone::Plain));
        rows.extend(exception.usual.iter().map(|usual| row("", usual, Some(&exception.record), Tone::Faint)));
    }
    Grid { rows }
}
