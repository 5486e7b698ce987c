//! Findings and verdicts for a terminal.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use hypermon_outcome::{Finding, Grade, Kind, Verdict};

use super::grid::{Tone, cut};
pub use super::style::Style;
use super::{Printer, Run, Tally, model, privacy, problems, statistics, witness, words};

/// The `report by` groups listed under a verdict.
const MOST_GROUPS: usize = 10;
const MOST_MEETINGS: usize = 50;
/// For each property, the problems whose first finding is shown.
const MOST_PROBLEMS: u64 = 5;
const FEW_FINDINGS: u64 = 3;
/// Lines under a verdict start below the property's name.
const INDENT: &str = "      ";

/// Writes the finding and an empty line.
pub fn finding(out: &mut impl io::Write, finding: &Finding, style: Style) -> io::Result<()> {
    let tone = if finding.kind == Kind::Exists || finding.cleared { Tone::Notable } else { Tone::Bad };
    let time = finding.time.map(|seconds| format!(" ({})", words::time(seconds))).unwrap_or_default();
    let name = tone.paint(&finding.property, style.colour);
    writeln!(out, "{name}: {}{time}", Tone::Plain.paint(&words::headline(finding), style.colour))?;
    if !finding.witness.is_empty() {
        witness::write(out, finding, style)?;
    }
    witness::write_shown(out, finding, style)?;
    if let Some(identifiers) = privacy::identifiers(finding) {
        writeln!(out, "  identified by {}", Tone::Notable.paint(&identifiers, style.colour))?;
    }
    if finding.partners.is_some_and(|partners| partners.found > finding.witness.len() as u64) {
        writeln!(out, "  {}", Tone::Faint.paint("not all of its partners are shown", style.colour))?;
    }
    finding.leak.iter().try_for_each(|leak| statistics::write_leak(out, leak, style))?;
    finding.model.iter().try_for_each(|shown| model::write(out, shown, style))?;
    writeln!(out)
}

pub fn verdict(out: &mut impl io::Write, verdict: &Verdict, hidden_findings: u64, style: Style) -> io::Result<()> {
    graded(out, verdict.grade(), verdict, hidden_findings, style)
}

fn graded(
    out: &mut impl io::Write,
    grade: Grade,
    verdict: &Verdict,
    hidden_findings: u64,
    style: Style,
) -> io::Result<()> {
    let paint = |tone: Tone, text: &str| tone.paint(text, style.colour);
    let label = match grade {
        Grade::Violated => paint(Tone::Bad, "FAIL "),
        Grade::Accepted => paint(Tone::Notable, "known"),
        Grade::GaveUp => paint(Tone::Notable, "STUCK"),
        Grade::Found => paint(Tone::Notable, "FOUND"),
        Grade::NoExample | Grade::NotJudged => paint(Tone::Strong, "none "),
        Grade::Doubtful => paint(Tone::Notable, "DOUBT"),
        Grade::Passed => paint(Tone::Good, "ok   "),
    };
    writeln!(out, "{label} {}: {}", paint(Tone::Strong, &verdict.property), words::summary(verdict))?;
    if let Some(coverage) = words::coverage(verdict) {
        writeln!(out, "{INDENT}{}", paint(Tone::Faint, &coverage))?;
    }
    let concerns = if matches!(grade, Grade::Violated | Grade::Found) { Vec::new() } else { words::concerns(verdict) };
    for remark in concerns.into_iter().chain(words::caveats(verdict)) {
        writeln!(out, "{INDENT}{}", paint(Tone::Notable, &remark))?;
    }
    verdict.statistics.iter().try_for_each(|shown| statistics::write_pass(out, shown, INDENT, style))?;
    let digits = verdict.groups.first().map_or(0, |group| words::number(group.involved).len());
    for group in verdict.groups.iter().take(MOST_GROUPS) {
        let key = cut(&words::key(&group.key), style.width.saturating_sub(INDENT.len() + digits + 2).max(20), 0);
        writeln!(out, "{INDENT}{:>digits$}  {key}", words::number(group.involved))?;
    }
    if let rest @ 1.. = verdict.groups.len().saturating_sub(MOST_GROUPS) {
        writeln!(out, "{INDENT}{}", paint(Tone::Faint, &format!("… {}", words::counted(rest as u64, "more group"))))?;
    }
    if let Some(sizes) = partner_counts(&verdict.partner_counts) {
        writeln!(out, "{INDENT}{sizes}")?;
    }
    for line in verdict.meetings.iter().flat_map(|meetings| privacy::meetings(meetings, MOST_MEETINGS)) {
        writeln!(out, "{INDENT}{}", paint(Tone::Plain, &line))?;
    }
    for line in privacy::remedies(&verdict.remedies) {
        writeln!(out, "{INDENT}{}", paint(Tone::Plain, &line))?;
    }
    if hidden_findings > 0 {
        let more = words::counted(hidden_findings, "more finding");
        writeln!(out, "{INDENT}{}", paint(Tone::Faint, &format!("{more} not shown")))?;
    }
    Ok(())
}

/// The verdict, after `shown` of the findings that the baseline does not have.
pub fn tally(out: &mut impl io::Write, tally: &Tally, shown: u64, style: Style) -> io::Result<()> {
    let hidden = tally.verdict.findings.saturating_sub(tally.accepted + shown);
    graded(out, tally.grade(), &tally.verdict, hidden, style)?;
    if tally.accepted > 0 {
        let new = words::number(tally.verdict.findings.saturating_sub(tally.accepted));
        writeln!(out, "{INDENT}{} in the baseline, {new} new", words::counted(tally.accepted, "finding"))?;
    }
    Ok(())
}

/// Which findings a terminal shows, of those that no baseline accepts.
#[derive(Clone, Copy)]
pub enum Showing {
    /// So many of each property.
    First(u64),
    /// One for each problem, for a property's first few.
    Problems,
    /// All, but once a problem has had a few, each takes one line.
    Live,
}

/// Shows findings as they come, and at the end the problems and the verdicts.
pub struct Terminal<W> {
    out: W,
    style: Style,
    showing: Showing,
    /// How many findings it has shown of each property, and of each problem.
    shown: HashMap<Arc<str>, u64>,
    shown_of_problems: HashMap<Arc<str>, u64>,
}

impl<W: io::Write> Terminal<W> {
    pub fn new(out: W, style: Style, showing: Showing) -> Self {
        Self { out, style, showing, shown: HashMap::new(), shown_of_problems: HashMap::new() }
    }
}

impl<W: io::Write> Printer for Terminal<W> {
    fn finding(&mut self, found: &Finding, accepted: bool) -> io::Result<()> {
        let shown = self.shown.entry(found.property.clone()).or_default();
        let most = match self.showing {
            Showing::First(most) => most,
            Showing::Problems if found.kind == Kind::Forall => MOST_PROBLEMS,
            Showing::Problems => FEW_FINDINGS,
            Showing::Live => u64::MAX,
        };
        if accepted || *shown == most {
            return Ok(());
        }
        let alike = self.shown_of_problems.entry(found.problem.clone().unwrap_or_default()).or_default();
        match (self.showing, &found.problem) {
            (Showing::Problems, Some(_)) if found.kind == Kind::Forall && *alike > 0 => return Ok(()),
            (Showing::Live, Some(problem)) if found.kind == Kind::Forall && *alike >= FEW_FINDINGS => {
                let line = format!("{}: problem {problem} again, as {}", found.property, found.id);
                writeln!(self.out, "{}", Tone::Faint.paint(&line, self.style.colour))?;
            }
            _ => finding(&mut self.out, found, self.style)?,
        }
        *shown += 1;
        *alike += 1;
        self.out.flush()
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    fn finish(&mut self, run: &Run) -> io::Result<()> {
        problems::unsolved(&mut self.out, &run.problems, self.style)?;
        for each in &run.tallies {
            tally(&mut self.out, each, self.shown.get(&each.verdict.property).copied().unwrap_or(0), self.style)?;
        }
        self.out.flush()
    }
}

/// How many traces have each of the smallest numbers of partners.
fn partner_counts(counts: &[u64]) -> Option<String> {
    const MOST_SIZES: usize = 6;
    let sizes: Vec<_> = counts.iter().copied().enumerate().filter(|(_, traces)| *traces > 0).collect();
    let (&(last, _), own) = sizes[..sizes.len().min(MOST_SIZES)].split_last()?;
    let open_ended = sizes.len() > MOST_SIZES || last + 1 == counts.len();
    let rest = (format!("{last}{}", if open_ended { " or more" } else { "" }), counts[last..].iter().sum());
    let parts = own.iter().map(|(partners, traces)| (partners.to_string(), *traces)).chain([rest]);
    let parts: Vec<_> = parts.map(|(partners, traces)| format!("{} with {partners}", words::number(traces))).collect();
    Some(format!("traces by number of partners: {}", parts.join(", ")))
}

#[cfg(test)]
#[path = "text_tests.rs"]
mod tests;
