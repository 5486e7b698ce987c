//! Problems for a terminal.

use std::io::{self, Write};

use hypermon_outcome::{Problem, Status};

use super::grid::{Cell, Grid, Tone};
use super::style::Style;
use super::words;

/// Those listed at the end of a run.
const MOST_LISTED: usize = 20;

/// Every problem, with its status.
pub fn table(out: &mut impl Write, problems: &[Problem], style: Style) -> io::Result<()> {
    if problems.is_empty() {
        return writeln!(out, "no problems");
    }
    let heads = ["id", "status", "severity", "findings", "last seen", "problem"];
    let mut grid = Grid { rows: vec![heads.map(|head| Cell::new(head, Tone::Faint)).into()] };
    for problem in problems {
        let (status, tone) = match problem.status {
            Status::Acknowledged if problem.accepted => ("accepted", Tone::Notable),
            Status::Acknowledged => (problem.status.name(), Tone::Notable),
            Status::Resolved => (problem.status.name(), Tone::Good),
            Status::Open | Status::Regressed => (problem.status.name(), Tone::Bad),
        };
        grid.rows.push(vec![
            Cell::new(&problem.id, Tone::Plain),
            Cell::new(status, tone),
            Cell::new(problem.severity.name(), Tone::Plain),
            Cell::new(&words::number(problem.findings), Tone::Plain),
            Cell::new(&problem.last_seen.map(|seen| words::time(seen.floor())).unwrap_or_default(), Tone::Plain),
            Cell::new(&sentence(problem), Tone::Plain),
        ]);
    }
    grid.write(out, style.colour)
}

/// Those that are neither resolved nor accepted, and an empty line. Without any, it writes nothing.
pub(super) fn unsolved(out: &mut impl Write, problems: &[Problem], style: Style) -> io::Result<()> {
    let unsolved: Vec<_> = problems.iter().filter(|one| !one.accepted && one.status != Status::Resolved).collect();
    if unsolved.is_empty() {
        return Ok(());
    }
    writeln!(out, "{}", Tone::Strong.paint(&words::counted(unsolved.len() as u64, "problem"), style.colour))?;
    let mut grid = Grid::default();
    for problem in unsolved.iter().take(MOST_LISTED) {
        grid.rows.push(vec![
            Cell::new(&problem.id, Tone::Faint),
            Cell::new(problem.severity.name(), Tone::Bad),
            Cell::new(&words::counted(problem.findings, "finding"), Tone::Plain),
            Cell::new(&sentence(problem), Tone::Plain),
        ]);
    }
    grid.write(out, style.colour)?;
    if let rest @ 1.. = unsolved.len().saturating_sub(MOST_LISTED) {
        writeln!(out, "  … {}", words::counted(rest as u64, "more problem"))?;
    }
    writeln!(out)
}

fn sentence(problem: &Problem) -> String {
    format!("{}: {}", problem.property, problem.summary)
}
