//! One statistical property as the monitor drives it.

use std::collections::BTreeSet;
use std::sync::Arc;

use hypermon_outcome::{Explanation, Finding, Kind, Verdict};
use hypermon_specs::{Independence, Scope};
use hypermon_statistics::IndependenceTest;
use hypermon_stored::{ExaminerState, SampleCounts, Samples};
use hypermon_traces::{Appointment, Examiner, Judging, News, Occasion, Outbox, Past, TraceId, Traces};

use crate::claim::Claim;
use crate::sampler::{LeftOut, Sampler};
use crate::verdict;

pub(crate) struct SampleExaminer {
    claim: Claim,
    identity: String,
    judging: Judging,
    sampler: Sampler,
    test: IndependenceTest,
    counts: SampleCounts,
    /// The ids of those that have been raised: one for each stratum that leaks.
    findings: BTreeSet<String>,
    /// What [`SampleExaminer::proofs`] was when they were raised.
    proofs_told: u64,
}

impl SampleExaminer {
    pub fn new(appointment: &Appointment<'_>, scope: &Scope, property: &Independence) -> Self {
        let claim = Claim::new(scope, property, appointment.traces_can_end());
        Self {
            identity: appointment.identity_of(property),
            judging: appointment.options.judging,
            sampler: Sampler::new(scope, property),
            test: IndependenceTest::new(claim.settings),
            counts: SampleCounts::default(),
            findings: BTreeSet::new(),
            proofs_told: 0,
            claim,
        }
    }

    /// Grows whenever there may be a new leak to tell of.
    fn proofs(&self) -> u64 {
        self.test.decided_at().map_or(0, |_| 1 + self.test.leaking_strata() as u64)
    }

    fn raise_findings(&mut self, outbox: &mut Outbox) {
        if self.proofs() == self.proofs_told {
            return;
        }
        let is_first = self.proofs_told == 0;
        self.proofs_told = self.proofs();
        for leak in self.test.summary().leaks {
            let witness = verdict::witness(&self.claim, self.test.samples(), leak);
            let stratum = witness.leak.stratum.as_deref();
            // An id is short and plain whatever the log holds, and the same in a replay.
            let id = format!(
                "{}-{}",
                self.claim.name,
                stratum.map_or("all".into(), hypermon_traces::digest).trim_start_matches('#')
            );
            // Whether the strata together are listed depends on when one looks, so that is no news.
            if (is_first || stratum.is_some()) && self.findings.insert(id.clone()) {
                let (property, leak) = (self.claim.name.clone(), Some(Box::new(witness)));
                outbox.push(Finding { id, property, kind: Kind::Statistical, leak, ..Finding::default() });
            }
        }
    }

    fn count_running(traces: &Traces) -> u64 {
        let mut running = 0;
        traces.retell(false, |news| running += news.beginnings - news.last_events().count() as u64);
        running
    }
}

impl Examiner for SampleExaminer {
    fn name(&self) -> Arc<str> {
        self.claim.name.clone()
    }

    fn identities(&self, traces: &Traces) -> Vec<(Arc<str>, String)> {
        vec![(self.name(), format!("{}{}", traces.identity(), self.identity))]
    }

    fn needs_ended_traces(&self) -> bool {
        false
    }

    fn take(&mut self, news: &News<'_>, outbox: &mut Outbox) {
        self.counts.traces += news.beginnings;
        self.counts.running += news.beginnings;
        self.counts.events += news.events;
        let first_readable = news.traces.first_with(&self.sampler.columns);
        for event in news.last_events() {
            self.counts.running -= 1;
            if event.trace.id() < first_readable {
                self.counts.lost += 1;
                continue;
            }
            match self.sampler.feed(event, &mut self.test) {
                Err(LeftOut::NoValue) => self.counts.no_value += 1,
                Err(LeftOut::NoSecret) => self.counts.no_secret += 1,
                // At the very sample, so that the first findings do not depend on how the input was cut.
                Ok(()) if self.judging == Judging::Promptly && self.proofs_told == 0 => self.raise_findings(outbox),
                Ok(()) => {}
            }
        }
    }

    fn judge(&mut self, occasion: Occasion, _: &mut Traces, outbox: &mut Outbox) {
        match occasion {
            Occasion::End => self.test.finish(),
            // A replay waits for the end, when all the samples have narrowed the intervals.
            Occasion::Batch | Occasion::WindowsClosed(_) if self.judging == Judging::InBulk => return,
            _ => {}
        }
        self.raise_findings(outbox);
    }

    fn verdicts(&self) -> Vec<Verdict> {
        let verdict = verdict::of(&self.claim, &self.counts, self.test.summary());
        vec![Verdict { findings: self.findings.len() as u64, ..verdict }]
    }

    fn explain(&self, _: &Traces) -> Vec<Explanation> {
        vec![self.claim.explain()]
    }

    fn save(&self, _: &Traces) -> ExaminerState {
        ExaminerState::Samples(Samples {
            identity: self.identity.clone(),
            counts: self.counts,
            findings: self.findings.iter().cloned().collect(),
            proofs_told: self.proofs_told,
            test: postcard::to_stdvec(&self.test).expect("a test is plain data"),
        })
    }

    /// A property that is new or changed reads no earlier sample: those may have suggested it.
    fn restore(&mut self, past: Past<'_>, traces: &Traces, _: &mut Outbox) {
        let saved = if let Some(ExaminerState::Samples(saved)) = past.saved { Some(saved) } else { None };
        if let Some(saved) = saved.filter(|saved| past.has_same_traces && saved.identity == self.identity) {
            if let Ok((test, [])) = postcard::take_from_bytes(&saved.test) {
                self.test = test;
                self.counts = saved.counts;
                self.findings = saved.findings.iter().cloned().collect();
                self.proofs_told = saved.proofs_told;
                return;
            }
            self.counts.lost = saved.counts.traces - saved.counts.running;
        }
        self.counts.running = Self::count_running(traces);
        self.counts.traces = self.counts.running + self.counts.lost;
    }

    fn forget(&mut self, _: &[TraceId], _: &[TraceId], traces: &Traces, _: &mut Outbox) {
        let running = Self::count_running(traces);
        self.counts.lost += self.counts.running.saturating_sub(running);
        self.counts.running = running;
    }

    fn bytes(&self) -> usize {
        self.test.bytes()
    }
}
