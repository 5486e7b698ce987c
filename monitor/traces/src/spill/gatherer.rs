//! Joins the findings of one job's loads, so that each involves a trace that none before it has.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hypermon_outcome::{Finding, Kind};

use crate::TraceId;
use crate::compare::Score;
use crate::outbox::Outbox;
use crate::store::{TraceIndex, TraceSet};

#[derive(Default)]
pub(super) struct Gatherer {
    pub outbox: Outbox,
    /// A load numbers its traces from 0. These are their true ids. A job with a single pile has none: it is one
    /// load, whose ids are the true ones and whose findings stand as they are.
    pub ids: Vec<TraceId>,
    /// Of the tuples. Counting findings never come twice.
    pub score: Score,
    /// By id.
    pub involved: TraceSet,
    pub tested: TraceSet,
    pub tested_count: u64,
}

pub(super) type Shared = Arc<Mutex<Gatherer>>;

pub(super) fn lock(gatherer: &Shared) -> MutexGuard<'_, Gatherer> {
    gatherer.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn bit_of(id: u64) -> TraceIndex {
    TraceIndex::new(id as usize)
}

impl Gatherer {
    pub fn take(&mut self, findings: Vec<Finding>) {
        for mut finding in findings {
            if self.ids.is_empty() || self.admits(&mut finding) {
                self.outbox.push(finding);
            }
        }
    }

    fn id_of(&self, number: u64) -> u64 {
        self.ids.get(number as usize).map_or(number, |id| id.0)
    }

    fn admits(&mut self, finding: &mut Finding) -> bool {
        let name = |finding: &Finding| {
            let newcomer = finding.witness.iter().find(|trace| trace.new)?;
            Some(format!("{}-{}", finding.property, newcomer.trace))
        };
        let window = finding.id.split_off(name(finding).map_or(0, |name| name.len()));
        for trace in &mut finding.witness {
            trace.trace = self.id_of(trace.trace);
            if finding.kind != Kind::Counting {
                trace.new = self.involved.insert(bit_of(trace.trace));
            }
        }
        let Some(name) = name(finding) else { return false };
        finding.id = name + &window;
        if finding.kind != Kind::Counting {
            self.score.count(finding);
        }
        true
    }

    /// Notes the load's traces that have met the premise.
    pub fn note_tested(&mut self, traces: &[TraceId]) {
        for trace in traces {
            self.tested_count += u64::from(self.tested.insert(bit_of(self.id_of(trace.0))));
        }
    }
}
