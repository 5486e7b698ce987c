//! One statistical property as the monitor drives it.

use std::collections::BTreeSet;
use std::sync::Arc;

use hypermon_outcome::{Explanation, Verdict};
use hypermon_specs::{Independence, Scope};
use hypermon_stored::{ExaminerState, Fix, SampleCounts, Samples};
use hypermon_traces::{Appointment, Examiner, Judging, News, Occasion, Outbox, Past, TraceId, Traces};

use crate::claim::Claim;
use crate::sampler::{LeftOut, Sampler};
use crate::trial::Trial;
use crate::verdict;

pub(crate) struct SampleExaminer {
    claim: Claim,
    identity: String,
    judging: Judging,
    sampler: Sampler,
    /// It gives the verdict, and the findings until its problem is resolved.
    of_all: Trial,
    /// How often that was, and the trial of the samples since, which gives the findings from then on.
    since_fix: Option<(u32, Trial)>,
    counts: SampleCounts,
    /// The ids of those that have been raised: one for each stratum that leaks.
    findings: BTreeSet<String>,
}

impl SampleExaminer {
    pub fn new(appointment: &Appointment<'_>, scope: &Scope, property: &Independence) -> Self {
        let claim = Claim::new(scope, property, appointment.traces_can_end());
        Self {
            identity: appointment.identity_of(property),
            judging: appointment.options.judging,
            sampler: Sampler::new(scope, property),
            of_all: Trial::new(&claim),
            since_fix: None,
            counts: SampleCounts::default(),
            findings: BTreeSet::new(),
            claim,
        }
    }

    /// The trial that gives findings, with the number of fixes before it.
    fn newest(&self) -> (u32, &Trial) {
        self.since_fix.as_ref().map_or((0, &self.of_all), |(fixes, trial)| (*fixes, trial))
    }

    fn raise_findings(&mut self, outbox: &mut Outbox) {
        let findings = match &mut self.since_fix {
            Some((fixes, trial)) => trial.findings(&self.claim, *fixes),
            None => self.of_all.findings(&self.claim, 0),
        };
        for finding in findings {
            if self.findings.insert(finding.id.clone()) {
                outbox.push(finding);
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
            if let Some((_, trial)) = &mut self.since_fix {
                // What is left out is counted below.
                _ = self.sampler.feed(event, &mut trial.test);
            }
            match self.sampler.feed(event, &mut self.of_all.test) {
                Err(LeftOut::NoValue) => self.counts.no_value += 1,
                Err(LeftOut::NoSecret) => self.counts.no_secret += 1,
                // At the very sample, so that the first findings do not depend on how the input was cut.
                Ok(()) if self.judging == Judging::Promptly && !self.newest().1.has_told_a_leak() => {
                    self.raise_findings(outbox)
                }
                Ok(()) => {}
            }
        }
    }

    fn judge(&mut self, occasion: Occasion, _: &mut Traces, outbox: &mut Outbox) {
        match occasion {
            Occasion::End => {
                self.of_all.test.finish();
                self.since_fix.iter_mut().for_each(|(_, trial)| trial.test.finish());
            }
            // A replay waits for the end, when all the samples have narrowed the intervals.
            Occasion::Batch | Occasion::WindowsClosed(_) if self.judging != Judging::Promptly => return,
            _ => {}
        }
        self.raise_findings(outbox);
    }

    fn verdicts(&self) -> Vec<Verdict> {
        let verdict = verdict::of(&self.claim, &self.counts, self.of_all.test.summary());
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
            of_all: self.of_all.save(),
            since_fix: self.since_fix.as_ref().map(|(fixes, trial)| (*fixes, trial.save())),
        })
    }

    /// A property that is new or changed reads no earlier sample: those may have suggested it.
    fn restore(&mut self, past: Past<'_>, traces: &Traces, _: &mut Outbox) {
        let saved = if let Some(ExaminerState::Samples(saved)) = past.saved { Some(saved) } else { None };
        if let Some(saved) = saved.filter(|saved| past.has_same_traces && saved.identity == self.identity) {
            if let Some(of_all) = Trial::restore(&saved.of_all) {
                self.of_all = of_all;
                let restore = |trial| Trial::restore(trial).unwrap_or_else(|| Trial::new(&self.claim));
                self.since_fix = saved.since_fix.as_ref().map(|(fixes, trial)| (*fixes, restore(trial)));
                self.counts = saved.counts;
                self.findings = saved.findings.iter().cloned().collect();
                return;
            }
            self.counts.lost = saved.counts.traces - saved.counts.running;
        }
        self.counts.running = Self::count_running(traces);
        self.counts.traces = self.counts.running + self.counts.lost;
    }

    fn fix(&mut self, _: &Fix, _: &Traces) {
        self.since_fix = Some((self.newest().0 + 1, Trial::new(&self.claim)));
    }

    fn forget(&mut self, _: &[TraceId], _: &[TraceId], traces: &Traces, _: &mut Outbox) {
        let running = Self::count_running(traces);
        self.counts.lost += self.counts.running.saturating_sub(running);
        self.counts.running = running;
    }

    fn bytes(&self) -> usize {
        self.of_all.test.bytes() + self.since_fix.as_ref().map_or(0, |(_, trial)| trial.test.bytes())
    }
}
