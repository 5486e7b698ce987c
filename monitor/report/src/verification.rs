//! The result of `verify`, as text and as JSON Lines.

use std::io::{self, Write};
use std::sync::Arc;

use hypermon_output::grid::Tone;
use hypermon_output::text::Style;
use hypermon_output::words::counted;
use hypermon_specs::logic::ModelFormula;
use hypermon_specs::printable;
use hypermon_strategy::{Evidence, GaveUp, Mistake, Model, StateSet};
use serde::Serialize;

/// What is known of one formula on one model. A limit can be reached before either has been read.
pub struct Verification {
    pub formula: Option<ModelFormula>,
    pub model: Option<Arc<Model>>,
    pub decision: Result<Decision, GaveUp>,
}

pub struct Decision {
    /// For the initial state.
    pub evidence: Evidence,
    /// The reasons to doubt the verdict.
    pub concerns: Vec<Mistake>,
    /// What the verdict takes for granted.
    pub remark: Option<String>,
    /// If they were asked for.
    pub satisfying: Option<StateSet>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Entry<'a> {
    Evidence(&'a Evidence),
    Verdict {
        verdict: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        states: Option<usize>,
        #[serde(skip_serializing_if = "Option::is_none")]
        transitions: Option<usize>,
        #[serde(skip_serializing_if = "Option::is_none")]
        satisfying: Option<Vec<String>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        gave_up: Option<String>,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        caveats: &'a [String],
        concerns: &'a [Mistake],
    },
}

impl Verification {
    pub fn evidence(&self) -> Option<&Evidence> {
        self.decision.as_ref().ok().map(|decision| &decision.evidence)
    }

    pub fn concerns(&self) -> &[Mistake] {
        self.decision.as_ref().map_or(&[], |decision| &decision.concerns)
    }

    pub fn caveats(&self) -> &[String] {
        self.decision.as_ref().map_or(&[], |decision| decision.remark.as_slice())
    }

    fn verdict(&self) -> (Tone, &'static str) {
        match self.evidence().map(|evidence| evidence.holds) {
            Some(true) => (Tone::Good, "true"),
            Some(false) => (Tone::Bad, "false"),
            None => (Tone::Notable, "unknown"),
        }
    }

    fn satisfying(&self) -> Option<(&Model, &StateSet)> {
        self.model.as_deref().zip(self.decision.as_ref().ok()?.satisfying.as_ref())
    }

    pub fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        let verdict = Entry::Verdict {
            verdict: self.verdict().1,
            states: self.model.as_deref().map(Model::state_count),
            transitions: self.model.as_deref().map(Model::edge_count),
            satisfying: self
                .satisfying()
                .map(|(model, states)| states.iter().map(|state| model.state_name(state)).collect()),
            gave_up: self.decision.as_ref().err().map(GaveUp::to_string),
            caveats: self.caveats(),
            concerns: self.concerns(),
        };
        for entry in self.evidence().map(Entry::Evidence).into_iter().chain([verdict]) {
            hypermon_output::json::write_line(out, &entry)?;
        }
        Ok(())
    }

    pub fn write_text(&self, out: &mut impl Write, full: bool, style: Style) -> io::Result<()> {
        match self.evidence() {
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
        let (tone, verdict) = match self.verdict() {
            (Tone::Good, _) if !self.concerns().is_empty() => (Tone::Notable, "true, but in doubt"),
            plain => plain,
        };
        write!(out, "{}", tone.paint(verdict, style.colour))?;
        if let Some(formula) = &self.formula {
            write!(out, ": {}", Tone::Strong.paint(&formula.text(), style.colour))?;
        }
        if let Some(model) = &self.model {
            let (states, transitions) = (model.state_count() as u64, model.edge_count() as u64);
            write!(out, " ({}, {})", counted(states, "state"), counted(transitions, "transition"))?;
        }
        writeln!(out)
    }
}
