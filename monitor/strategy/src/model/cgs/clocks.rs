//! The sections that make a game structure a timed automaton.

use hashbrown::HashMap;
use hypermon_specs::{Comparison, Diagnostic};

use super::Reader;
use crate::model::annotations::{ClockTest, Passage, Timing};

/// The ways to write that there is no constraint.
const NONE: [&str; 3] = ["0", "-", "*"];
/// A sign comes before those that it starts with.
const COMPARISONS: [Comparison; 5] =
    [Comparison::LessOrEqual, Comparison::GreaterOrEqual, Comparison::Equal, Comparison::Less, Comparison::Greater];

impl Reader<'_> {
    pub(super) fn clocks(&mut self) -> Result<(), Diagnostic> {
        let Some(section) = self.sections.optional("Clocks") else {
            let stray = self.sections.optional("Invariants").or(self.sections.optional("Clock_constraints"));
            return stray.map_or(Ok(()), |stray| Err(stray.error("needs a `Clocks` section")));
        };
        let names = section.names()?;
        if let Some(clash) = self.sections.required("Atomic_propositions")?.words().find(|word| names.contains(word)) {
            return Err(self.source.error_at(clash, "this is the name of a clock too"));
        }
        let clocks = names.into_iter().map(str::to_owned).collect();
        self.annotations.timing = Some(Timing { clocks, invariants: Vec::new(), passages: HashMap::new() });
        let invariants = self.invariants()?;
        self.annotations.timing = self.annotations.timing.take().map(|timing| Timing { invariants, ..timing });
        Ok(())
    }

    fn invariants(&self) -> Result<Vec<Vec<ClockTest>>, Diagnostic> {
        let states = self.states.len();
        let Some(section) = self.sections.optional("Invariants") else { return Ok(vec![Vec::new(); states]) };
        if section.lines.len() != states {
            return Err(section.error(&format!("needs {states} rows, one per state, but has {}", section.lines.len())));
        }
        let is_upper = |test: &ClockTest| matches!(test.comparison, Comparison::Less | Comparison::LessOrEqual);
        let mut invariants = Vec::new();
        for line in &section.lines {
            let Passage { guard, resets } = self.passage(line)?;
            if !resets.is_empty() || !guard.iter().all(is_upper) {
                return Err(self.source.error_at(line, "an invariant has only upper bounds, as in `x<=5,y<3`"));
            }
            invariants.push(guard);
        }
        Ok(invariants)
    }

    /// Reads `x>=2,x=0`.
    pub(super) fn passage(&self, cell: &str) -> Result<Passage, Diagnostic> {
        let Some(Timing { clocks, .. }) = &self.annotations.timing else {
            return Err(self.source.error_at(cell, "this needs a `Clocks` section"));
        };
        let mut passage = Passage::default();
        for item in cell.split([',', ' ', '\t']).filter(|item| !item.is_empty() && !NONE.contains(item)) {
            let malformed = || self.source.error_at(item, "expected a test such as `x<=5`, or a reset such as `x=0`");
            let (name, rest) = item.split_at(item.find(['<', '>', '=']).ok_or_else(malformed)?);
            let clock = clocks.iter().position(|known| known == name).ok_or_else(|| {
                let error = self.source.error_at(item, format!("there is no clock `{name}`"));
                error.suggesting(name, clocks.iter().map(String::as_str))
            })?;
            if rest == "=0" {
                passage.resets.push(clock);
                continue;
            }
            let comparison =
                COMPARISONS.into_iter().find(|sign| rest.starts_with(sign.symbol())).ok_or_else(malformed)?;
            let constant =
                rest[comparison.symbol().len()..].parse().ok().filter(|&read| read <= ClockTest::MAX_CONSTANT);
            let constant = constant.ok_or_else(|| self.source.error_at(item, ClockTest::FORM))?;
            passage.guard.push(ClockTest { clock, comparison, constant });
        }
        Ok(passage)
    }

    /// Adds each cell's constraints to all the edges between its two states.
    pub(super) fn clock_constraints(&mut self) -> Result<(), Diagnostic> {
        let Some(section) = self.sections.optional("Clock_constraints") else { return Ok(()) };
        let mut cells = HashMap::new();
        for (source, row) in (0..).zip(section.table(self.states.len(), self.states.len(), "state")?) {
            for (target, cell) in (0..).zip(row?).filter(|(_, cell)| !NONE.contains(cell)) {
                cells.insert((source, target), (cell, self.passage(cell)?, false));
            }
        }
        let Some(timing) = &mut self.annotations.timing else { return Ok(()) };
        for &edge in &self.edges {
            if let Some((_, passage, is_used)) = cells.get_mut(&(edge.source, edge.target)) {
                let known = timing.passages.entry(edge).or_default();
                known.guard.extend(&passage.guard);
                known.resets.extend(&passage.resets);
                *is_used = true;
            }
        }
        match cells.iter().filter(|(_, (.., is_used))| !is_used).min_by_key(|(ends, _)| **ends) {
            Some((_, (cell, ..))) => Err(self.source.error_at(cell, "there is no transition for this constraint")),
            None => Ok(()),
        }
    }
}
