//! Transitions one to a line, for models that are too large for a table or whose edges need more than a cell.

use hypermon_specs::Diagnostic;

use super::sections::Section;
use super::{Entry, Reader};
use crate::probability::{Mass, Probability};
use crate::{Edge, Error, StateId};

impl<'a> Reader<'a> {
    pub(super) fn listed_edges(&mut self, section: &'a Section<'a>) -> Result<(), Error> {
        let prices = self.prices()?;
        let mut lines = vec![Vec::new(); self.states.len()];
        for line in &section.lines {
            lines[self.state(line.split_whitespace().next().unwrap_or(line))? as usize].push(*line);
        }
        let has_chances = section.words().any(|word| word.starts_with("chance="));
        for (source, lines) in (0..).zip(lines) {
            let entries = lines.iter().map(|line| self.entry(line)).collect::<Result<Vec<_>, _>>()?;
            let first_edge = self.edges.len();
            self.edges_from(source, &entries, &prices)?;
            if has_chances {
                self.check_chances(source, &entries, first_edge)?;
            }
        }
        Ok(())
    }

    fn entry(&mut self, line: &'a str) -> Result<Entry<'a>, Diagnostic> {
        let [_, target, text, extras @ ..] = &line.split_whitespace().collect::<Vec<_>>()[..] else {
            return Err(self
                .source
                .error_at(line, "expected a source, a target and a joint action, as in `s0 s1 a|b`"));
        };
        let parts = if text.contains('|') { text.split('|').count() } else { text.chars().count() };
        let agents = self.draft.agents.len();
        if text.contains(['=', ',']) || parts > agents && (agents > 1 || text.contains('|')) {
            return Err(self
                .source
                .error_at(text, format!("expected one joint action of {agents} agents, as in `a|b`")));
        }
        let mut entry =
            Entry { text, pattern: self.joint_action(text)?, target: self.state(target)?, ..Entry::default() };
        for extra in extras {
            match extra.split_once('=') {
                Some(("cost", cost)) if entry.costs.is_none() => entry.costs = Some(self.cost(cost)?),
                Some(("clocks", cell)) if entry.passage.is_none() => entry.passage = Some(self.passage(cell)?),
                Some(("chance", chance)) if entry.chance.is_none() => {
                    entry.chance = Probability::parse(chance).filter(|&chance| chance > Probability::ZERO);
                    if entry.chance.is_none() {
                        return Err(self
                            .source
                            .error_at(extra, format!("{}, and an edge's is not 0", Probability::FORM)));
                    }
                }
                _ => {
                    return Err(self
                        .source
                        .error_at(extra, "expected `cost=`, `chance=` or `clocks=`, each at most once"));
                }
            }
        }
        Ok(entry)
    }

    /// Records what an entry says of one of its edges.
    pub(super) fn annotate(&mut self, edge: Edge, entry: &Entry<'_>, is_new: bool) -> Result<(), Diagnostic> {
        let has_passage = self.annotations.timing.as_ref().is_some_and(|timing| timing.passages.contains_key(&edge));
        if !is_new && (entry.chance.is_some() || entry.passage.is_some() || has_passage) {
            let error = self.source.error_at(entry.text, "this transition is listed twice");
            return Err(error.with_help("give the second another action"));
        }
        self.annotations.chances.extend(entry.chance.map(|chance| (edge, chance)));
        if let (Some(timing), Some(passage)) = (&mut self.annotations.timing, &entry.passage) {
            timing.passages.insert(edge, passage.clone());
        }
        Ok(())
    }

    fn check_chances(&self, source: StateId, entries: &[Entry<'_>], first_edge: usize) -> Result<(), Diagnostic> {
        if let Some(entry) = entries.iter().find(|entry| entry.chance.is_none()) {
            return Err(self.source.error_at(entry.text, "this transition needs a `chance=`, since others have one"));
        }
        let chances =
            self.edges[first_edge..].iter().map(|edge| self.annotations.chances[edge].times(Probability::ONE));
        let total = chances.fold(0, Mass::saturating_add);
        match entries.first() {
            Some(first) if total != Probability::ONE.times(Probability::ONE) => {
                let how = if total < Probability::ONE.times(Probability::ONE) { "less" } else { "more" };
                let message = format!("the chances out of `{}` sum to {how} than 1", self.states[source as usize]);
                Err(self.source.error_at(first.text, message))
            }
            _ => Ok(()),
        }
    }
}
