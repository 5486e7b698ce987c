//! A property's verdict and counts, which outlive every rebuild of its engine.

use std::sync::Arc;

use hashbrown::HashMap;
use hypermon_outcome::{Finding, Group, Kind, Truth, Verdict};
use hypermon_specs::Value;
use hypermon_stored as stored;

#[derive(Clone, Debug, Default)]
pub(crate) struct Score {
    pub traces: u64,
    pub events: u64,
    pub involved: u64,
    pub findings: u64,
    pub evicted: u64,
    /// Whether two traces have met the premise.
    pub comparable: bool,
    pub gave_up: Option<String>,
    pub groups: HashMap<Vec<Value>, u64>,
    pub partner_counts: Vec<u64>,
    /// The first window that has not been judged.
    pub open_window: Option<i64>,
}

impl Score {
    pub fn save(&self, identity: &str) -> stored::Property {
        stored::Property {
            identity: identity.into(),
            traces: self.traces,
            events: self.events,
            involved: self.involved,
            findings: self.findings,
            evicted: self.evicted,
            comparable: self.comparable,
            gave_up: self.gave_up.clone(),
            groups: self.groups.iter().map(|(key, &involved)| (key.clone(), involved)).collect(),
            partner_counts: self.partner_counts.clone(),
            open_window: self.open_window,
            ..stored::Property::default()
        }
    }

    pub fn restore(saved: &stored::Property) -> Self {
        Self {
            traces: saved.traces,
            events: saved.events,
            involved: saved.involved,
            findings: saved.findings,
            evicted: saved.evicted,
            comparable: saved.comparable,
            gave_up: saved.gave_up.clone(),
            groups: saved.groups.iter().cloned().collect(),
            partner_counts: saved.partner_counts.clone(),
            open_window: saved.open_window,
        }
    }

    pub fn count(&mut self, finding: &Finding) {
        self.findings += 1;
        for trace in finding.witness.iter().filter(|trace| trace.new) {
            self.involved += 1;
            if !trace.group.is_empty() {
                *self.groups.entry_ref(&trace.group[..]).or_default() += 1;
            }
        }
    }

    pub fn verdict(&self, property: &Arc<str>, kind: Kind) -> Verdict {
        let verdict = match kind {
            Kind::Exists if self.involved > 0 => Truth::True,
            _ if self.involved > 0 => Truth::False,
            Kind::Counting if !self.partner_counts.is_empty() && self.gave_up.is_none() => Truth::True,
            _ => Truth::Unknown,
        };
        let mut groups: Vec<Group> =
            self.groups.iter().map(|(key, &involved)| Group { key: key.clone(), involved }).collect();
        let by_key =
            |a: &Group, b: &Group| a.key.iter().zip(&b.key).map(|(a, b)| a.total_order(b)).find(|order| order.is_ne());
        groups.sort_by(|a, b| {
            b.involved.cmp(&a.involved).then_with(|| by_key(a, b).unwrap_or(std::cmp::Ordering::Equal))
        });
        Verdict {
            property: property.clone(),
            verdict,
            traces: self.traces,
            events: self.events,
            involved: self.involved,
            kind,
            findings: self.findings,
            evicted: self.evicted,
            vacuous: !self.comparable && verdict == Truth::Unknown,
            gave_up: self.gave_up.clone(),
            groups,
            partner_counts: self.partner_counts.clone(),
            ..Verdict::default()
        }
    }
}
