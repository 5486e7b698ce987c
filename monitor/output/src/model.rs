//! Findings and verdicts on models, in words.

use std::io;

use hypermon_outcome::words::{self, counted};
use hypermon_outcome::{Exposed, Finding, Grade, ModelState, ModelVerdict, ModelWitness, Origin, Verdict};

use super::grid::{Cell, Grid, Tone};
use super::style::Style;

/// The steps of a strategy that are cited besides those of its run.
const MOST_OTHER_STEPS: usize = 8;
/// The exposed traces that a line of text names.
const MOST_EXPOSED: usize = 100;

pub(super) fn state(ModelState { name, values }: &ModelState) -> String {
    let values: Vec<_> =
        values.iter().map(|(name, value)| format!("{name}={}", words::field_value(name, value))).collect();
    if values.is_empty() { format!("state {name}") } else { format!("state {name} ({})", values.join(", ")) }
}

pub(super) fn headline(finding: &Finding, model: &ModelWitness) -> String {
    let Some(state) = model.state.as_ref().map(state) else {
        return match finding.cleared {
            true => format!("cleared: the new `{}` can make the trace of finding {}", model.name, finding.id),
            false => format!("`{}` cannot make step {} of this trace", model.name, finding.step),
        };
    };
    match model.origin {
        _ if finding.cleared && model.explanation.is_empty() => {
            format!("cleared: no longer violated in {state}, as of snapshot {}", model.snapshot)
        }
        Origin::Tracked if finding.cleared => format!("cleared since, but a trace may have passed through {state}"),
        Origin::Tracked if !finding.witness.is_empty() => format!("violated from here on: a trace may be in {state}"),
        Origin::Learned => format!("violated in {state}"),
        _ => format!("violated in the initial {state}"),
    }
}

pub(super) fn write(out: &mut impl io::Write, model: &ModelWitness, style: Style) -> io::Result<()> {
    for line in model.explanation.lines() {
        writeln!(out, "  {}", Tone::Plain.paint(line, style.colour))?;
    }
    other_steps(out, model, style)?;
    let dead_ends = model.evidence.as_ref().map_or(0, |evidence| evidence.dead_ends.len()) as u64;
    let mut notes = Vec::new();
    match model.expected.as_deref() {
        Some([]) => notes.push("the model has no step from there".to_owned()),
        Some(events) => notes.push(format!("the model expects one of {}", events.join(", "))),
        None => {}
    }
    if let Some(first) = model.cited.first() {
        let (name, file, line) = (&model.name, &first.file, first.line);
        notes.push(format!(
            "rests on observed behaviour: snapshot {} of `{name}`; the state is first seen at {file}:{line}",
            model.snapshot
        ));
        notes.extend(
            (dead_ends > 0).then(|| format!("rests on {} with no observed successor", counted(dead_ends, "state"))),
        );
    }
    notes.iter().try_for_each(|note| writeln!(out, "  {}", Tone::Faint.paint(note, style.colour)))
}

/// The steps that the strategy allows and that the explanation does not cite.
fn other_steps(out: &mut impl io::Write, model: &ModelWitness, style: Style) -> io::Result<()> {
    let rows = model.cited.iter().filter_map(|cited| {
        let ((source, event), place) = (cited.from.as_ref()?, format!("{}:{}", cited.file, cited.line));
        let row =
            ["  ", event, &format!("{source} -> {}", cited.state), &place].map(|text| Cell::new(text, Tone::Plain));
        (!model.explanation.lines().any(|line| line.ends_with(&place))).then(|| row.to_vec())
    });
    let mut grid = Grid { rows: rows.collect() };
    if grid.rows.is_empty() {
        return Ok(());
    }
    let which = if grid.rows.len() > MOST_OTHER_STEPS { "the first other steps" } else { "other steps" };
    grid.rows.truncate(MOST_OTHER_STEPS);
    writeln!(out, "    {which} under the strategy:")?;
    grid.write(out, style.colour)
}

pub(super) fn summary(verdict: &Verdict, model: &ModelVerdict) -> String {
    let (states, involved) = (counted(model.states, "state"), counted(verdict.involved, "state"));
    let outcome = match (verdict.grade(), model.origin) {
        (Grade::Violated, Origin::Learned) => {
            format!("violated in {} of {states} observed", words::number(verdict.involved))
        }
        (Grade::Violated, Origin::Tracked) if verdict.traces > 0 => {
            format!("violated in {involved} that a trace may be in")
        }
        (Grade::Violated, _) => "violated in the initial state".to_owned(),
        (Grade::Passed | Grade::Doubtful, Origin::Learned) => format!("holds in every one of {states} observed"),
        (Grade::Passed | Grade::Doubtful, Origin::Tracked) if verdict.traces > 0 => {
            "holds wherever a trace may be".to_owned()
        }
        (Grade::Passed | Grade::Doubtful, _) => "holds in the initial state".to_owned(),
        (Grade::GaveUp, _) => "undecided".to_owned(),
        _ => "not judged yet".to_owned(),
    };
    match model.origin {
        Origin::Given => format!("{outcome} ({states}, {})", counted(model.transitions, "transition")),
        _ => format!("{outcome} ({}, {})", counted(verdict.traces, "trace"), counted(verdict.events, "event")),
    }
}

pub(super) fn caveats(verdict: &Verdict, model: &ModelVerdict) -> impl Iterator<Item = String> {
    let count = |count: u64, noun: &str, rest: &str| (count > 0).then(|| format!("{} {rest}", counted(count, noun)));
    let counts = [
        count(verdict.evicted, "trace", "evicted, and no longer part of the model"),
        count(verdict.involved.saturating_sub(verdict.findings), "more violating state", "without a finding"),
        count(model.cleared, "earlier finding", "cleared"),
        model.pending.then(|| "the model has changed since, and is yet to be checked again".to_owned()),
    ];
    model.exposed.iter().map(exposed).chain(model.caveats.iter().cloned()).chain(counts.into_iter().flatten())
}

fn exposed(exposed: &Exposed) -> String {
    let named: Vec<String> = exposed.traces.iter().take(MOST_EXPOSED).map(|trace| words::key(trace)).collect();
    let rest = match exposed.count - named.len() as u64 {
        0 => String::new(),
        rest => format!("; and {} more, which `--output json` lists", words::number(rest)),
    };
    format!("{} exposed: {}{rest}", counted(exposed.count, "trace"), named.join("; "))
}
