//! What shaping keeps for a property, as `explain` and witnesses show it.

use crate::{Expr, Line, Property, Scope, SlotId, Summary};

impl Scope {
    /// The summaries that bear on a property, through what it reads or through the events that it gets to see.
    pub fn summaries_behind(&self, property: &Property) -> Vec<(SlotId, &Summary)> {
        let sources = self.sources_of(property.slots().into_iter().chain(self.shaping_slots()));
        let mut summaries = Vec::new();
        for line in &self.lines {
            if let Line::Summarise(slot, summary) = line
                && sources.contains(slot)
            {
                summaries.push((*slot, summary));
            }
        }
        summaries
    }

    /// In words, the tables and summaries that shaping keeps for a property.
    pub fn describe_lines_behind(&self, property: &Property) -> Vec<String> {
        let name = |&slot: &SlotId| self.slots[slot].name.clone();
        let mut lines = Vec::new();
        for line in &self.lines {
            if let Line::Join(join) = line {
                lines.push(format!("for each record, {} = {}", join.heading, join.key.spell(&name)));
            }
        }
        for (slot, summary) in self.summaries_behind(property) {
            lines.push(match summary.is_keyed() {
                true => format!("for each key, keep {}; in a cluster, one worker does", name(&slot)),
                false => format!("for each trace, keep {}", name(&slot)),
            });
        }
        lines
    }

    /// What a witness shows of the aggregates behind a property: their values, whose names give the window, and their keys.
    pub fn aggregates_to_show(&self, property: &Property) -> Vec<SlotId> {
        let mut slots = Vec::new();
        for (slot, summary) in self.summaries_behind(property) {
            let Summary::Aggregate(aggregate) = summary else { continue };
            slots.push(slot);
            for part in aggregate.key_parts() {
                if let Expr::Leaf(key) = part {
                    slots.push(*key);
                }
            }
        }
        slots
    }
}
