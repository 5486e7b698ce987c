//! How far a property of traces was put to the test. The field names are the keys of the JSON output.

use serde::{Deserialize, Serialize};

use crate::words::{counted, number};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Coverage {
    /// Whether the property compares a trace with others.
    pub compares: bool,
    /// What a trace must meet, or have in a partner, to be tested. Without one, any will do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub premise: Option<String>,
    /// The traces that met it. They are not counted where that would take a comparison of all pairs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tested: Option<u64>,
    /// The conditions that read one event.
    pub conditions: Vec<ConditionCoverage>,
    /// The values that are compared.
    pub values: Vec<ValueCoverage>,
    /// If only first events are read: the later ones that have other values.
    pub unread_events: u64,
    /// In a property that asks for enough partners: the traces whose identifiers are all null.
    pub unidentified: u64,
    /// At the end of a replay: the traces that would violate it if deadlines passed in silence.
    pub overdue: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ConditionCoverage {
    pub condition: String,
    pub held: bool,
    pub failed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ValueCoverage {
    pub value: String,
    /// The fields that it is computed from. A field as it was read has none.
    pub computed_from: Vec<String>,
    /// Whether it was ever anything but null.
    pub filled: bool,
    /// For an identifier, the traces in which it is null.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub null_in: Option<u64>,
}

impl Coverage {
    /// Adds that of the same property on other traces.
    pub fn add(&mut self, other: &Self) {
        self.tested = self.tested.zip(other.tested).map(|(ours, theirs)| ours + theirs);
        self.unread_events += other.unread_events;
        self.unidentified += other.unidentified;
        self.overdue += other.overdue;
        for (ours, theirs) in self.conditions.iter_mut().zip(&other.conditions) {
            ours.held |= theirs.held;
            ours.failed |= theirs.failed;
        }
        for (ours, theirs) in self.values.iter_mut().zip(&other.values) {
            ours.filled |= theirs.filled;
            ours.null_in = ours.null_in.zip(theirs.null_in).map(|(ours, theirs)| ours + theirs);
        }
    }

    /// In one line, for a verdict on this many traces.
    pub fn sentence(&self, traces: u64) -> Option<String> {
        let parts: Vec<String> = self.tested_clause(traces).into_iter().chain(self.conditions_clause()).collect();
        (traces > 0 && !parts.is_empty()).then(|| parts.join("; "))
    }

    fn tested_clause(&self, traces: u64) -> Option<String> {
        let share = format!("{} of {}", number(self.tested?), counted(traces, "trace"));
        Some(match (&self.premise, self.compares) {
            (Some(premise), true) => format!("{share} had a partner {premise}"),
            (None, true) => format!("{share} had a partner"),
            (Some(premise), false) => format!("{share} met the premise {premise}"),
            (None, false) => format!("{share} tested"),
        })
    }

    fn conditions_clause(&self) -> Option<String> {
        let mut one_sided = self.conditions.iter().filter(|condition| condition.held != condition.failed);
        let first = one_sided.next()?;
        let clause = format!("`{}` {}", first.condition, first.outcome());
        Some(match one_sided.count() as u64 {
            0 => clause,
            more => format!("{clause}, and {} went one way only", counted(more, "more condition")),
        })
    }
}

impl ConditionCoverage {
    pub fn outcome(&self) -> &'static str {
        match (self.held, self.failed) {
            (true, true) => "held and failed",
            (true, false) => "always held",
            (false, true) => "never held",
            (false, false) => "was never read",
        }
    }
}
