//! The problems of one monitor. A status is never stored: it follows from counts that only grow, so a change may come
//! twice, and the ledgers of a cluster's shards add up in any order.

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::HashMap;
use hypermon_outcome::{Cause, Finding, Kind, Problem, Status, Symptoms};
use hypermon_specs::Spec;
use hypermon_stored::{Mark, ProblemChange, Reach};
use serde::{Deserialize, Serialize};

use crate::causes::{Causes, id_of, site_of, summary};
use crate::record::Record;

/// The unresolved problems of one property that are told apart. One more holds all the rest.
pub const MOST_PROBLEMS: usize = 100;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    records: BTreeMap<Arc<str>, Record>,
    /// They outlast the records, which are counted afresh when a property changes.
    marks: BTreeMap<Arc<str>, Marks>,
    /// Spares hashing each finding's cause.
    #[serde(skip)]
    ids: HashMap<(Arc<str>, Cause), Arc<str>>,
    /// The properties with no room for another problem, each with the one that holds the rest.
    #[serde(skip)]
    crowded: HashMap<Arc<str>, Arc<str>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Marks {
    property: Arc<str>,
    resolves: u32,
    /// The last episode in which each was done, or 0.
    acknowledged: u32,
    alerted: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Acknowledge,
    Resolve,
    /// Notes that the alert of this episode has gone out.
    Alerted(u32),
}

/// Why an action cannot be taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unfit {
    NoSuchProblem,
    AlreadyResolved,
}

impl std::fmt::Display for Unfit {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(match self {
            Self::NoSuchProblem => "there is no problem with this id",
            Self::AlreadyResolved => "the problem is resolved, so there is nothing to acknowledge",
        })
    }
}

impl std::error::Error for Unfit {}

impl Ledger {
    /// Counts a finding, and tells it its problem. `now` stands in if it has no time.
    pub fn note(&mut self, causes: &Causes, finding: &mut Finding, now: Option<f64>) {
        if finding.kind == Kind::Exists {
            return;
        }
        let id = self.open(&finding.property, causes.of(finding));
        finding.problem = Some(id.clone());
        let resolves = self.marks.get(&id).map_or(0, |marks| marks.resolves);
        let record = self.records.get_mut(&id).expect("it has just been opened");
        if finding.cleared {
            record.withdraw(finding);
        } else if !finding.model.as_ref().is_some_and(|model| model.renewed) {
            record.count(finding, finding.seen().or(now), resolves.saturating_sub(finding.before_fix.into()));
        }
    }

    /// For a monitor whose problems are held against a baseline. The finding must have been noted.
    pub fn note_symptoms(&mut self, finding: &Finding, symptoms: Symptoms) {
        if let Some(record) = finding.problem.as_ref().and_then(|id| self.records.get_mut(id))
            && !finding.cleared
        {
            record.add_symptoms(symptoms);
        }
    }

    /// The id of the problem that takes this cause.
    fn open(&mut self, property: &Arc<str>, cause: Cause) -> Arc<str> {
        let key = (property.clone(), cause);
        if let Some(id) = self.ids.get(&key) {
            return id.clone();
        }
        let id = id_of(property, &key.1);
        if !self.records.contains_key(&id) {
            if let Some(overflow) = self.overflow(property) {
                return overflow;
            }
            self.records
                .insert(id.clone(), Record { property: key.0.clone(), cause: key.1.clone(), ..Record::default() });
        }
        self.ids.insert(key, id.clone());
        id
    }

    /// The problem that holds the rest, if the property has no room for another.
    fn overflow(&mut self, property: &Arc<str>) -> Option<Arc<str>> {
        if let Some(id) = self.crowded.get(property) {
            return Some(id.clone());
        }
        let own = self.records.iter().filter(|(_, record)| record.property == *property && !record.cause.overflow);
        if own.filter(|(id, record)| self.status(id, record) != Status::Resolved).count() < MOST_PROBLEMS {
            return None;
        }
        let cause = Cause { overflow: true, ..Cause::default() };
        let id = id_of(property, &cause);
        self.records.entry(id.clone()).or_insert(Record { property: property.clone(), cause, ..Record::default() });
        self.crowded.insert(property.clone(), id.clone());
        Some(id)
    }

    fn marks_of(&self, id: &str) -> Marks {
        self.marks.get(id).cloned().unwrap_or_default()
    }

    fn episode(&self, id: &str, record: &Record) -> u32 {
        1 + self.marks_of(id).resolves + record.lapses
    }

    fn status(&self, id: &str, record: &Record) -> Status {
        let marks = self.marks_of(id);
        match self.episode(id, record) {
            _ if record.findings == 0 || record.outlived < marks.resolves => Status::Resolved,
            episode if marks.acknowledged >= episode => Status::Acknowledged,
            1 => Status::Open,
            _ => Status::Regressed,
        }
    }

    /// The most urgent first.
    pub fn problems(&self, spec: &Spec) -> Vec<Problem> {
        let mut problems = Vec::new();
        for (id, record) in &self.records {
            let episode = self.episode(id, record);
            problems.push(Problem {
                id: id.clone(),
                property: record.property.clone(),
                status: self.status(id, record),
                severity: spec.severities.get(&*record.property).copied().unwrap_or_default(),
                summary: summary(&record.cause),
                cause: record.cause.clone(),
                findings: record.findings,
                first_seen: record.first_seen,
                last_seen: record.last_seen,
                trend: record.trend.iter().map(|(&hour, &count)| (hour, count)).collect(),
                episode,
                alerted: self.marks_of(id).alerted >= episode,
                accepted: false,
                reason: None,
                witnesses: record.witnesses.clone(),
                symptoms: record.symptoms.clone(),
            });
        }
        spec.sort(&mut problems, |problem| &problem.property);
        problems.sort_by_key(|problem| (problem.status, std::cmp::Reverse((problem.severity, problem.findings))));
        problems
    }

    /// What an action comes to, or `None` if it has been taken already.
    pub fn plan(&self, id: &str, action: Action) -> Result<Option<ProblemChange>, Unfit> {
        let (id, record) = self.records.get_key_value(id).ok_or(Unfit::NoSuchProblem)?;
        let mark = match (action, self.status(id, record)) {
            (Action::Alerted(episode), _) => Mark::Alerted { episode },
            (Action::Acknowledge, Status::Resolved) => return Err(Unfit::AlreadyResolved),
            (Action::Acknowledge, Status::Acknowledged) | (Action::Resolve, Status::Resolved) => return Ok(None),
            (Action::Acknowledge, _) => Mark::Acknowledged { episode: self.episode(id, record) },
            (Action::Resolve, _) => {
                let others = self.records.iter().filter(|(other, one)| *other != id && one.property == record.property);
                let site = (!record.cause.overflow).then(|| site_of(&record.cause));
                let is_in_reach = |other: &Record| site.as_ref().is_none_or(|site| site.0 == site_of(&other.cause).0);
                let spared = others.filter(|(_, other)| is_in_reach(other)).map(|(id, _)| id.clone()).collect();
                Mark::Resolved { times: self.marks_of(id).resolves + 1, reach: Reach { site, spared } }
            }
        };
        Ok(Some(ProblemChange { problem: id.clone(), property: record.property.clone(), mark }))
    }

    /// All findings so far must have been noted, and the monitor must get the change too.
    pub fn apply(&mut self, change: &ProblemChange) {
        let marks = self.marks.entry(change.problem.clone()).or_default();
        marks.property = change.property.clone();
        let (count, least) = match change.mark {
            Mark::Acknowledged { episode } => (&mut marks.acknowledged, episode),
            Mark::Alerted { episode } => (&mut marks.alerted, episode),
            Mark::Resolved { times, .. } => (&mut marks.resolves, times),
        };
        *count = least.max(*count);
        self.crowded.clear();
    }

    /// After a change of the spec. What is found again keeps its status, and raises no second alert.
    pub fn recount(&mut self, spec: &Spec, goes_on: impl Fn(&str) -> bool) {
        for (id, record) in self.records.extract_if(.., |_, record| !goes_on(&record.property)) {
            // The episodes that a model's lapses began are forgotten with them.
            if let Some(marks) = self.marks.get_mut(&id) {
                marks.acknowledged = marks.acknowledged.saturating_sub(record.lapses);
                marks.alerted = marks.alerted.saturating_sub(record.lapses);
            }
        }
        self.marks.retain(|_, marks| spec.order.iter().any(|name| **name == *marks.property));
        self.ids.clear();
        self.crowded.clear();
    }

    /// Adds up the ledgers of all the shards of a cluster.
    ///
    /// A problem is resolved only once every shard knows, since one that does not would hide its return.
    pub fn merge(shares: Vec<Self>) -> Self {
        let mut sum = Self::default();
        for (id, marks) in shares.iter().flat_map(|share| &share.marks) {
            let resolves = || shares.iter().map(|share| share.marks_of(id).resolves).min().unwrap_or(0);
            let known = sum.marks.entry(id.clone()).or_insert_with(|| Marks { resolves: resolves(), ..marks.clone() });
            known.acknowledged = known.acknowledged.max(marks.acknowledged);
            known.alerted = known.alerted.max(marks.alerted);
        }
        for (id, record) in shares.into_iter().flat_map(|share| share.records) {
            match sum.records.get_mut(&id) {
                Some(known) => known.add(record),
                None => _ = sum.records.insert(id, record),
            }
        }
        sum
    }

    /// In JSON, since it holds findings.
    pub fn save(&self) -> String {
        serde_json::to_string(self).expect("a ledger has only text and numbers as keys")
    }

    pub fn restore(saved: &str) -> serde_json::Result<Self> {
        serde_json::from_str(saved)
    }
}
