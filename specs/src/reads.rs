//! Which of a record's fields a property depends on.

use std::collections::BTreeSet;

use crate::{Expr, Line, Property, Quantifier, Scope, SlotId, Spec};

impl Line {
    /// The slots that it sets. A line that sets none decides which events there are.
    pub fn targets(&self) -> Vec<SlotId> {
        match self {
            Self::Let(slot, _) | Self::Time { slot, .. } | Self::Remember(slot, ..) | Self::Summarise(slot, _) => {
                vec![*slot]
            }
            Self::Join(join) => join.columns.iter().map(|&(slot, _)| slot).chain([join.found]).collect(),
            _ => Vec::new(),
        }
    }

    /// The expressions that it reads.
    pub fn operands(&self) -> Vec<&Expr<SlotId>> {
        match self {
            Self::Let(_, expr) | Self::Remember(_, _, expr) => vec![expr],
            Self::Where(expr) | Self::Repeat(expr) | Self::StartWhen(expr) | Self::EndWhen(expr) => vec![expr],
            Self::Time { parts: exprs, .. } | Self::TraceBy(exprs) | Self::DropRepeats(exprs) => exprs.iter().collect(),
            Self::TraceByRow => Vec::new(),
            Self::Summarise(_, summary) => summary.operands(),
            Self::Join(join) => vec![&join.key],
        }
    }

    /// The slots that it reads.
    pub fn inputs(&self) -> impl Iterator<Item = SlotId> {
        self.operands().into_iter().flat_map(Expr::leaves).copied()
    }
}

/// `slots`, and all that `lines` compute them from.
pub(crate) fn sources_in<'a>(
    lines: impl DoubleEndedIterator<Item = &'a Line>,
    slots: impl IntoIterator<Item = SlotId>,
) -> BTreeSet<SlotId> {
    let mut sources: BTreeSet<SlotId> = slots.into_iter().collect();
    for line in lines.rev() {
        if line.targets().iter().any(|slot| sources.contains(slot)) {
            sources.extend(line.inputs());
        }
    }
    sources
}

impl Property {
    /// The slots that it reads, each once, in written order.
    pub fn slots(&self) -> Vec<SlotId> {
        let by = if let Quantifier::Counting { by, .. } = self.quantifier { by } else { None };
        let mut slots = Vec::new();
        for slot in self.body.terms().iter().filter_map(|term| term.slot()).chain(by) {
            if !slots.contains(&slot) {
                slots.push(slot);
            }
        }
        slots
    }
}

impl Scope {
    /// These slots, and all that they are computed from.
    pub fn sources_of(&self, slots: impl IntoIterator<Item = SlotId>) -> BTreeSet<SlotId> {
        sources_in(self.lines.iter(), slots)
    }

    /// The slots that decide which events there are, and in which trace and step.
    pub fn shaping_slots(&self) -> Vec<SlotId> {
        let mut slots = Vec::new();
        for line in self.lines.iter().filter(|line| line.targets().is_empty()) {
            slots.extend(line.inputs());
        }
        slots.extend(self.clock.time.filter(|_| self.clock.is_running()));
        slots
    }
}

impl Spec {
    /// The scope whose traces the property of this name reads, and the slots that it reads there.
    /// A property of a model that reads no traces has none.
    pub fn slots_read_by(&self, name: &str) -> Option<(usize, Vec<SlotId>)> {
        for (place, scope) in self.scopes.iter().enumerate() {
            if let Some(property) = scope.properties.iter().find(|property| property.name == name) {
                return Some((place, property.slots()));
            }
            if let Some(property) = scope.independences.iter().find(|property| property.name == name) {
                return Some((place, property.slots()));
            }
        }
        for model in &self.models {
            let is_conformance = model.tracking().is_some_and(|tracking| tracking.conformance == name);
            if is_conformance || model.properties.iter().any(|property| property.name == name) {
                return Some((model.scope?, model.slots()));
            }
        }
        None
    }
}
