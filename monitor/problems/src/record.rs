//! What the findings of one problem add up to.

use std::collections::BTreeMap;
use std::sync::Arc;

use hypermon_outcome::{Cause, Finding, Symptoms};
use serde::{Deserialize, Serialize};

const WITNESSES: usize = 3;
const MOST_SYMPTOMS: usize = 1_000;
const HOUR: i64 = 3_600;
const TREND_HOURS: i64 = 24;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    pub property: Arc<str>,
    pub cause: Cause,
    /// Not counting those that were cleared.
    pub findings: u64,
    pub first_seen: Option<f64>,
    pub last_seen: Option<f64>,
    pub trend: BTreeMap<i64, u64>,
    pub witnesses: Vec<Finding>,
    pub symptoms: Symptoms,
    /// How often the problem had been resolved when its newest traces began.
    pub outlived: u32,
    /// How often a model has cleared the last of its findings.
    pub lapses: u32,
}

impl Record {
    pub fn count(&mut self, finding: &Finding, seen: Option<f64>, outlived: u32) {
        self.findings += 1;
        if outlived > self.outlived {
            self.outlived = outlived;
            self.witnesses.clear();
        }
        if self.witnesses.len() < WITNESSES && (outlived == self.outlived || self.witnesses.is_empty()) {
            self.witnesses.push(finding.clone());
        }
        if let Some(seen) = seen {
            self.see(seen);
            self.count_in_hour((seen as i64).div_euclid(HOUR).saturating_mul(HOUR), 1);
        }
    }

    pub fn withdraw(&mut self, finding: &Finding) {
        self.witnesses.retain(|witness| witness.id != finding.id);
        if self.findings == 1 {
            self.lapses += 1;
            self.symptoms = Symptoms::default();
        }
        self.findings = self.findings.saturating_sub(1);
    }

    pub fn add_symptoms(&mut self, symptoms: Symptoms) {
        self.symptoms.is_partial |= symptoms.is_partial;
        for symptom in symptoms.listed {
            if self.symptoms.listed.len() < MOST_SYMPTOMS {
                self.symptoms.listed.insert(symptom);
            } else if !self.symptoms.listed.contains(&symptom) {
                self.symptoms.is_partial = true;
            }
        }
    }

    /// Adds what another shard has counted.
    pub fn add(&mut self, other: Self) {
        self.findings += other.findings;
        self.lapses += other.lapses;
        other.first_seen.into_iter().chain(other.last_seen).for_each(|seen| self.see(seen));
        other.trend.into_iter().for_each(|(hour, count)| self.count_in_hour(hour, count));
        self.add_symptoms(other.symptoms);
        if other.outlived > self.outlived {
            self.outlived = other.outlived;
            self.witnesses.clear();
        }
        if other.outlived == self.outlived {
            self.witnesses.extend(other.witnesses);
        }
        // Shards answer in any order.
        self.witnesses
            .sort_by(|a, b| a.seen().unwrap_or(0.0).total_cmp(&b.seen().unwrap_or(0.0)).then(a.id.cmp(&b.id)));
        self.witnesses.truncate(WITNESSES);
    }

    fn see(&mut self, seen: f64) {
        self.first_seen = Some(self.first_seen.map_or(seen, |first| first.min(seen)));
        self.last_seen = Some(self.last_seen.map_or(seen, |last| last.max(seen)));
    }

    fn count_in_hour(&mut self, hour: i64, count: u64) {
        *self.trend.entry(hour).or_default() += count;
        let too_old =
            self.trend.last_key_value().map_or(hour, |(&newest, _)| newest).saturating_sub(TREND_HOURS * HOUR);
        while let Some(oldest) = self.trend.first_entry().filter(|oldest| *oldest.key() <= too_old) {
            oldest.remove();
        }
    }
}
