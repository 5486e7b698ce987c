//! Statistical properties in words, with their classes side by side.

use std::io;

use hypermon_outcome::Verdict;
use hypermon_outcome::statistics::{Distribution, LeakWitness, Limit, RuledOut, SampleVerdict, figure, points};
use hypermon_outcome::words::{counted, number};

use super::grid::{Cell, Grid, Tone, cut};
use super::style::Style;

const LONGEST_NAME: usize = 28;
const MOST_VALUES: usize = 6;
/// The indent that a grid has of its own.
const GRID_INDENT: &str = "  ";

pub(super) fn summary(shown: &SampleVerdict) -> String {
    let samples = counted(shown.samples, "sample");
    match (shown.decided_at, shown.ruled_out) {
        (Some(at), _) => {
            format!("`{}` depends on `{}`, decided after {} of {samples}", shown.observed, shown.secret, number(at))
        }
        (None, Some(_)) => format!("no leak found in {samples}"),
        (None, None) => format!("no leak found in {samples}, and none ruled out"),
    }
}

/// What a pass has ruled out, and what narrows it.
pub(super) fn caveats(verdict: &Verdict, shown: &SampleVerdict) -> Vec<String> {
    let mut caveats = Vec::new();
    if let Some(bound) = shown.ruled_out {
        let scope = if shown.stratum_count > 1 { "over all strata together, " } else { "" };
        caveats.push(format!("{scope}this rules out {}", bound_in_words(bound, &shown.observed)));
    }
    if let Some((stratum, bound)) = shown.weakest_stratum.as_ref().and_then(|one| Some((&one.name, one.ruled_out?))) {
        caveats.push(format!("where {stratum}, it rules out only {}", bound_in_words(bound, &shown.observed)));
    }
    if shown.running > 0 {
        caveats.push(format!("{} still under way, and not sampled", counted(shown.running, "trace")));
    }
    if verdict.evicted > 0 {
        caveats.push(format!(
            "{} evicted or begun under another spec, and not sampled",
            counted(verdict.evicted, "trace")
        ));
    }
    for &limit in &shown.limits {
        let what = match limit {
            Limit::Strata => "strata, the later ones pool their evidence",
            Limit::Groups => "combinations of stratum and class, the later ones are counted together",
            Limit::Comparisons => "comparisons within strata, the later ones pool their evidence",
            Limit::PairedClasses => "classes, the later ones are compared only with all the others together",
            // These are concerns.
            Limit::Classes | Limit::Texts => continue,
        };
        caveats.push(format!("past {} {what}", number(limit.most() as u64)));
    }
    caveats
}

fn bound_in_words(RuledOut { shift, share }: RuledOut, observed: &str) -> String {
    // Where most numbers are equal, a shift shows only in the rates.
    match shift.filter(|&shift| shift > 0.0) {
        Some(shift) => {
            format!(
                "a shift in {observed} of more than {}, and rates that differ by more than {}",
                figure(shift),
                points(share)
            )
        }
        None => format!("values of {observed} whose rates differ by more than {}", points(share)),
    }
}

pub(super) fn write_leak(out: &mut impl io::Write, shown: &LeakWitness, style: Style) -> io::Result<()> {
    for sentence in &shown.sentences {
        writeln!(out, "{GRID_INDENT}{}", Tone::Plain.paint(sentence, style.colour))?;
    }
    write_classes(out, &shown.secret, &shown.leak.classes, GRID_INDENT, style)
}

/// The classes of a leak stand with its finding.
pub(super) fn write_pass(
    out: &mut impl io::Write,
    shown: &SampleVerdict,
    indent: &str,
    style: Style,
) -> io::Result<()> {
    if shown.decided_at.is_some() || shown.classes.is_empty() {
        return Ok(());
    }
    write_classes(out, &shown.secret, &shown.classes, indent, style)?;
    match shown.class_count - shown.classes.len() as u64 {
        0 => Ok(()),
        rest => writeln!(out, "{indent}{}", Tone::Faint.paint(&format!("… and {} more", number(rest)), style.colour)),
    }
}

/// A row for each class: its quantiles, and the rates of the most frequent values.
fn write_classes(
    out: &mut impl io::Write,
    secret: &str,
    classes: &[Distribution],
    indent: &str,
    style: Style,
) -> io::Result<()> {
    let values = frequent_values(classes);
    let has_quantiles = classes.iter().any(|class| class.quantiles.is_some() && !class.histogram.is_empty());
    let mut head = vec![secret, "samples"];
    if has_quantiles {
        head.extend(["min", "5%", "25%", "median", "75%", "95%", "99%", "max"]);
    }
    head.extend(&values);
    let mut grid = Grid::default();
    grid.rows.push(head.iter().map(|name| Cell::new(&cut(name, LONGEST_NAME, 0), Tone::Faint)).collect());
    for class in classes {
        let mut row = vec![cut(&class.class, LONGEST_NAME, 0), number(class.samples)];
        if has_quantiles {
            let quantiles =
                class.quantiles.map(|q| [q.min, q.p5, q.p25, q.p50, q.p75, q.p95, q.p99, q.max].map(figure));
            row.extend(quantiles.unwrap_or_default());
        }
        row.extend(values.iter().map(|value| format!("{}%", figure(100.0 * rate(class, value)))));
        grid.rows.push(row.iter().map(|text| Cell::new(text, Tone::Plain)).collect());
    }
    let mut lines = Vec::new();
    grid.write(&mut lines, style.colour)?;
    for line in String::from_utf8_lossy(&lines).lines() {
        writeln!(out, "{}{line}", &indent[GRID_INDENT.len()..])?;
    }
    Ok(())
}

fn rate(class: &Distribution, value: &str) -> f64 {
    class.values.iter().find(|own| own.value == value).map_or(0.0, |own| own.count as f64 / class.samples as f64)
}

/// By their highest rate in any class.
fn frequent_values(classes: &[Distribution]) -> Vec<&str> {
    let highest = |value: &str| classes.iter().map(|class| rate(class, value)).fold(0.0, f64::max);
    let mut values: Vec<&str> = classes.iter().flat_map(|class| &class.values).map(|own| own.value.as_str()).collect();
    values.sort_unstable();
    values.dedup();
    values.sort_by(|a, b| highest(b).total_cmp(&highest(a)));
    values.truncate(MOST_VALUES);
    values
}
