//! Problems that have been accepted, so that a build fails and a pager rings only for new ones.

mod file;

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};
use file::Entry;
use hypermon_outcome::{Finding, Kind, Problem, Status, Symptoms};
use hypermon_problems::{Causes, Ledger, id_of, summary};
use hypermon_specs::Spec;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::signature::Signatures;

/// Why new entries are accepted, and until when.
#[derive(Clone, Default)]
pub struct Terms {
    pub reason: Option<String>,
    pub expires: Option<Date>,
}

pub struct Baseline {
    causes: Causes,
    /// By the id of their problem.
    entries: HashMap<Arc<str>, Entry>,
    /// A file of version 1 lists findings by their exact values.
    old_entries: HashSet<String>,
    signatures: Signatures,
    /// The entries of either version that this run has met.
    met: HashSet<String>,
    /// While it is being written: the terms of the entries that it replaces, and those of new ones.
    earlier_terms: HashMap<Arc<str>, Terms>,
    new_terms: Terms,
    /// The properties whose findings cannot be accepted.
    refused: HashSet<Arc<str>>,
}

fn has_expired(expires: Option<Date>) -> bool {
    expires.is_some_and(|last_day| last_day < Timestamp::now().to_zoned(TimeZone::UTC).date())
}

impl Baseline {
    pub fn empty(spec: &Spec) -> Self {
        Self {
            causes: Causes::new(spec),
            entries: HashMap::new(),
            old_entries: HashSet::new(),
            signatures: Signatures::new(spec),
            met: HashSet::new(),
            earlier_terms: HashMap::new(),
            new_terms: Terms::default(),
            refused: HashSet::new(),
        }
    }

    /// An empty one, if writing it to `path` would destroy nothing but an older baseline.
    pub fn to_replace(path: &Path, spec: &Spec, new_terms: Terms) -> anyhow::Result<Self> {
        ensure!(!has_expired(new_terms.expires), "the day of --expires has passed");
        let mut baseline = Self { new_terms, ..Self::empty(spec) };
        if fs::metadata(path).is_ok_and(|file| file.len() > 0) {
            let earlier = file::read(path).context("refusing to overwrite a file that is not a baseline")?;
            for Entry { problem, reason, expires, .. } in earlier.entries {
                baseline.earlier_terms.insert(problem, Terms { reason, expires });
            }
        }
        Ok(baseline)
    }

    pub fn read(path: &Path, spec: &Spec) -> anyhow::Result<Self> {
        let contents = file::read(path)?;
        contents.entries.iter().for_each(warn_if_expired);
        let is_coarse =
            |scope: &hypermon_specs::Scope| !scope.report_by.is_empty() || scope.slots.iter().any(|slot| slot.redacted);
        if !contents.signatures.is_empty() && spec.scopes.iter().any(is_coarse) {
            tracing::warn!(
                "under `report by` or `redact`, a baseline of version 1 can accept a new leak for an old one; \
                 `--write-baseline` renews it"
            );
        }
        Ok(Self {
            entries: contents.entries.into_iter().map(|entry| (entry.problem.clone(), entry)).collect(),
            old_entries: contents.signatures,
            ..Self::empty(spec)
        })
    }

    pub fn read_or_empty(path: Option<&Path>, spec: &Spec) -> anyhow::Result<Self> {
        path.map_or_else(|| Ok(Self::empty(spec)), |path| Self::read(path, spec))
    }

    pub fn write(&self, path: &Path) -> anyhow::Result<()> {
        file::write(path, self.entries.values().collect())
    }

    pub fn causes(&self) -> &Causes {
        &self.causes
    }

    pub fn add(&mut self, finding: &Finding) {
        if let Some(field) = self.causes.blind_spot(finding) {
            if self.refused.insert(finding.property.clone()) {
                tracing::warn!(
                    "the redacted `{field}` may be all that tells the leaks of `{}` apart, so none is accepted; \
                     add `problem by` with a field that is not redacted",
                    finding.property
                );
            }
            return;
        }
        let cause = self.causes.of(finding);
        let entry = self.entries.entry(id_of(&finding.property, &cause)).or_insert_with_key(|problem| {
            let Terms { reason, expires } = match self.earlier_terms.remove(problem) {
                None => self.new_terms.clone(),
                // Only a new date renews an entry, so that rewriting the file does not.
                Some(Terms { reason, expires }) => Terms {
                    reason: reason.or(self.new_terms.reason.clone()),
                    expires: self.new_terms.expires.filter(|_| expires.is_none() || has_expired(expires)).or(expires),
                },
            };
            let (property, problem) = (finding.property.clone(), problem.clone());
            let entry = Entry { property, problem, summary: summary(&cause), symptoms: [].into(), reason, expires };
            warn_if_expired(&entry);
            entry
        });
        entry.symptoms.extend(self.causes.symptoms(finding).listed);
    }

    fn old_entry_for(&self, finding: &Finding) -> Option<&String> {
        if self.old_entries.is_empty() { None } else { self.old_entries.get(&self.signatures.of(finding).canonical()) }
    }

    /// The key of the entry that accepts the finding.
    fn entry_for(&self, finding: &Finding) -> Option<&str> {
        if self.entries.is_empty() {
            return self.old_entry_for(finding).map(String::as_str);
        }
        let entry = self.entries.get(&id_of(&finding.property, &self.causes.of(finding)))?;
        covers(entry, &self.causes.symptoms(finding)).then_some(&*entry.problem)
    }

    pub fn has(&self, finding: &Finding) -> bool {
        self.entry_for(finding).is_some()
    }

    pub fn accepts(&mut self, finding: &Finding) -> bool {
        self.entry_for(finding).map(String::from).map(|key| self.met.insert(key)).is_some()
    }

    /// The entries that no finding has matched.
    pub fn unused(&self) -> u64 {
        let live = self.entries.values().filter(|entry| !has_expired(entry.expires)).count();
        (live + self.old_entries.len()).saturating_sub(self.met.len()) as u64
    }

    /// Notes a live monitor's finding in its ledger, and tells whether it is accepted.
    pub fn enter(&self, ledger: &mut Ledger, finding: &mut Finding) -> bool {
        ledger.note(&self.causes, finding, Some(Timestamp::now().as_duration().as_secs_f64()));
        let symptoms = match self.old_entry_for(finding) {
            Some(entry) => Symptoms { listed: [entry.clone()].into(), is_partial: false },
            None => self.causes.symptoms(finding),
        };
        ledger.note_symptoms(finding, symptoms);
        finding.kind != Kind::Exists && !finding.cleared && self.has(finding)
    }

    /// A live monitor's problems as of today, the most urgent first.
    pub fn problems(&self, ledger: &Ledger, spec: &Spec) -> Vec<Problem> {
        let mut problems = ledger.problems(spec);
        for problem in &mut problems {
            let Symptoms { listed, is_partial } = &problem.symptoms;
            let is_old = !is_partial && !listed.is_empty() && listed.iter().all(|one| self.old_entries.contains(one));
            if is_old || self.entries.get(&problem.id).is_some_and(|entry| covers(entry, &problem.symptoms)) {
                self.mark_accepted(problem);
            }
        }
        problems.sort_by_key(|problem| problem.status);
        problems
    }

    pub fn mark_accepted(&self, problem: &mut Problem) {
        problem.accepted = true;
        problem.status = problem.status.max(Status::Acknowledged);
        problem.reason = self.entries.get(&problem.id).and_then(|entry| entry.reason.clone());
    }
}

fn covers(entry: &Entry, symptoms: &Symptoms) -> bool {
    !has_expired(entry.expires) && !symptoms.is_partial && symptoms.listed.is_subset(&entry.symptoms)
}

fn warn_if_expired(entry: &Entry) {
    if let Some(day) = entry.expires.filter(|_| has_expired(entry.expires)) {
        tracing::warn!("the baseline accepted the problem {} of `{}` only until {day}", entry.problem, entry.property);
    }
}
