//! The result of `verify`, as text and as JSON Lines.

use std::io::{self, Write};

use hypermon_output::grid::Tone;
use hypermon_output::text::Style;
use hypermon_output::words::counted;
use hypermon_specs::logic::ModelFormula;
use hypermon_specs::printable;
use hypermon_strategy::{Decision, Evidence, GaveUp, Mistake, Model, StateSet, Verdict};
use serde::Serialize;

/// What is known of the formulas that were asked of one model.
pub struct Verification {
    verdicts: Vec<Verdict>,
    shown: usize,
}

/// One of several formulas.
#[derive(Serialize)]
struct Listed {
    formula: String,
    verdict: &'static str,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Entry<'a> {
    Evidence(&'a Evidence),
    Verdict(&'a Summary<'a>),
}

#[derive(Serialize)]
struct Summary<'a> {
    verdict: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    states: Option<u128>,
    #[serde(skip_serializing_if = "Option::is_none")]
    transitions: Option<u128>,
    #[serde(skip_serializing_if = "Option::is_none")]
    engine: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    formulas: Vec<Listed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    satisfying: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gave_up: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    caveats: Vec<&'a String>,
    concerns: Vec<&'a Mistake>,
}

fn word(verdict: &Verdict) -> (Tone, &'static str) {
    match verdict.holds() {
        Some(true) => (Tone::Good, "true"),
        Some(false) => (Tone::Bad, "false"),
        None => (Tone::Notable, "unknown"),
    }
}

fn distinct<'a, T: PartialEq>(items: impl Iterator<Item = &'a T>) -> Vec<&'a T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}

/// A count that is too large to hold is left out.
fn exact(count: u128) -> Option<u128> {
    (count < u128::MAX).then_some(count)
}

fn amount(count: u128, noun: &str) -> String {
    match (u64::try_from(count), exact(count)) {
        (Ok(count), _) => counted(count, noun),
        (_, Some(count)) => format!("{:.2e} {noun}s", count as f64),
        (_, None) => format!("over 3e38 {noun}s"),
    }
}

impl Verification {
    /// `None` if nothing was asked.
    pub fn of(verdicts: Vec<Verdict>) -> Option<Self> {
        let badness =
            |&index: &usize| [Some(false), None, Some(true)].iter().position(|&holds| holds == verdicts[index].holds());
        let shown = (0..verdicts.len()).min_by_key(badness)?;
        Some(Self { verdicts, shown })
    }

    /// The verdict that stands for all: the first that is false, or else the first that is unknown, or else the first.
    pub fn shown(&self) -> &Verdict {
        &self.verdicts[self.shown]
    }

    fn decisions(&self) -> impl Iterator<Item = &Decision> {
        self.verdicts.iter().flat_map(|verdict| &verdict.decision)
    }

    pub fn concerns(&self) -> Vec<&Mistake> {
        distinct(self.decisions().flat_map(|decision| &decision.concerns))
    }

    pub fn caveats(&self) -> Vec<&String> {
        distinct(self.decisions().flat_map(|decision| &decision.remarks))
    }

    pub fn warnings(&self) -> Vec<&String> {
        distinct(self.verdicts.iter().flat_map(|verdict| &verdict.warnings))
    }

    fn satisfying(&self) -> Option<(&Model, &StateSet)> {
        self.shown().model.as_deref().zip(self.shown().decision.as_ref().ok()?.satisfying.as_ref())
    }

    /// Empty unless there are several formulas.
    fn listed(&self) -> Vec<Listed> {
        let text = |verdict: &Verdict| verdict.formula.as_ref().map(ModelFormula::text).unwrap_or_default();
        let several = self.verdicts.iter().filter(|_| self.verdicts.len() > 1);
        several.map(|verdict| Listed { formula: text(verdict), verdict: word(verdict).1 }).collect()
    }

    pub fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        let shown = self.shown();
        let summary = Summary {
            verdict: word(shown).1,
            states: shown.size.and_then(|size| exact(size.states)),
            transitions: shown.size.and_then(|size| exact(size.transitions)),
            engine: shown.is_symbolic.then_some("symbolic"),
            formulas: self.listed(),
            satisfying: self
                .satisfying()
                .map(|(model, states)| states.iter().map(|state| model.state_name(state)).collect()),
            gave_up: shown.decision.as_ref().err().map(GaveUp::to_string),
            caveats: self.caveats(),
            concerns: self.concerns(),
        };
        for entry in shown.evidence().map(Entry::Evidence).into_iter().chain([Entry::Verdict(&summary)]) {
            hypermon_output::json::write_line(out, &entry)?;
        }
        Ok(())
    }

    pub fn write_text(&self, out: &mut impl Write, full: bool, style: Style) -> io::Result<()> {
        let (shown, listed) = (self.shown(), self.listed());
        match shown.evidence() {
            Some(evidence) if full => writeln!(out, "{evidence:#}")?,
            Some(evidence) => writeln!(out, "{evidence}")?,
            None => {}
        }
        if let Some((model, states)) = self.satisfying() {
            writeln!(
                out,
                "The formula holds in {}{}",
                counted(states.len() as u64, "state"),
                if states.is_empty() { "." } else { ":" }
            )?;
            for state in states.iter() {
                writeln!(out, "  {}", printable(&model.describe(state)))?;
            }
            writeln!(out)?;
        }
        for caveat in self.caveats() {
            writeln!(out, "{}", Tone::Faint.paint(&format!("note: {caveat}"), style.colour))?;
        }
        for concern in self.concerns() {
            writeln!(out, "{}", Tone::Notable.paint(&format!("concern: {}", concern.message), style.colour))?;
        }
        for (Listed { formula, verdict }, number) in listed.iter().zip(1..) {
            writeln!(out, "formula {number} is {verdict}: {}", printable(formula))?;
        }
        let (tone, verdict) = match word(shown) {
            (Tone::Good, _) if !self.concerns().is_empty() => (Tone::Notable, "true, but in doubt"),
            plain => plain,
        };
        write!(out, "{}", tone.paint(verdict, style.colour))?;
        let subject = match (listed.len(), shown.holds()) {
            (0, _) => shown.formula.as_ref().map(ModelFormula::text),
            (count, Some(true)) => Some(format!("all {count} formulas")),
            (count, _) => Some(format!("formula {} of {count}", self.shown + 1)),
        };
        if let Some(subject) = subject {
            write!(out, ": {}", Tone::Strong.paint(&subject, style.colour))?;
        }
        if let Some(size) = shown.size {
            write!(out, " ({}, {})", amount(size.states, "state"), amount(size.transitions, "transition"))?;
        }
        writeln!(out)
    }
}
