//! Findings and verdicts for a terminal.

use std::io;

use hypermon_traces::{Finding, Kind, Verdict};

use super::grid::{Tone, cut};
use super::witness;
use super::words::{self, Standing};

/// The `report by` groups listed under a verdict.
const MOST_GROUPS: usize = 10;
/// Lines under a verdict start below the property's name.
const INDENT: &str = "      ";

#[derive(Clone, Copy, Debug)]
pub(crate) struct Style {
    pub colour: bool,
    /// The columns to stay within.
    pub width: usize,
}

/// Writes the finding and an empty line.
pub(crate) fn finding(out: &mut impl io::Write, finding: &Finding, style: Style) -> io::Result<()> {
    let tone = if finding.kind == Kind::Exists { Tone::Notable } else { Tone::Bad };
    let time = finding.time.map(|seconds| format!(" ({})", words::time(seconds))).unwrap_or_default();
    let name = tone.paint(&finding.property, style.colour);
    writeln!(out, "{name}: {}{time}", Tone::Plain.paint(&words::headline(finding), style.colour))?;
    witness::write(out, finding, style)?;
    writeln!(out)
}

pub(crate) fn verdict(
    out: &mut impl io::Write,
    verdict: &Verdict,
    hidden_findings: u64,
    style: Style,
) -> io::Result<()> {
    let paint = |tone: Tone, text: &str| tone.paint(text, style.colour);
    let label = match Standing::of(verdict) {
        Standing::Violated => paint(Tone::Bad, "FAIL "),
        Standing::GaveUp => paint(Tone::Notable, "STUCK"),
        Standing::Found => paint(Tone::Notable, "FOUND"),
        Standing::Open => paint(Tone::Strong, "none "),
        Standing::Passed => paint(Tone::Good, "ok   "),
    };
    writeln!(out, "{label} {}: {}", paint(Tone::Strong, &verdict.property), words::summary(verdict))?;
    for caveat in words::caveats(verdict) {
        writeln!(out, "{INDENT}{}", paint(Tone::Notable, &caveat))?;
    }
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
    if hidden_findings > 0 {
        let more = words::counted(hidden_findings, "more finding");
        writeln!(out, "{INDENT}{}", paint(Tone::Faint, &format!("{more} not shown")))?;
    }
    Ok(())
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
