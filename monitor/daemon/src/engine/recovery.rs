//! Brings the state back from a store.
//!
//! Replaying the log makes the monitor find again what it has announced, though perhaps with other witnesses.
//! The stored findings are the ones that stand.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use hypermon_core::{KINDS, Monitor};
use hypermon_outcome::{Finding, Kind};
use hypermon_problems::{Ledger, id_of};
use hypermon_report::baseline::Baseline;
use hypermon_specs::Spec;
use hypermon_stored::{Mark, ProblemChange};
use hypermon_traces::Options;

use super::state::State;
use crate::preview::{losses, ordered_as};
use crate::revisions::Revisions;
use crate::store::{Entry, Reader};

pub(super) struct Recovered {
    pub state: State,
    /// Those under which the store was written.
    pub revisions: Revisions,
    /// What the monitor has found and no one has been told.
    pub news: Vec<Finding>,
}

/// The result is sound only if the reader then finishes without a fault.
pub(super) fn recover(spec: Arc<Spec>, baseline: Baseline, reader: &mut Reader) -> Result<Recovered> {
    let Some(Entry::Head(head)) = reader.next() else { return Err(reader.damage()) };
    let mut entries = reader.peekable();
    let traces = std::iter::from_fn(|| match entries.next_if(|entry| matches!(entry, Entry::Trace(..)))? {
        Entry::Trace(scope, trace) => Some((scope, trace)),
        _ => None,
    });
    let (spec, list_orders) = ordered_as(spec, &head.list_orders);
    let monitor = Monitor::restore(spec, Options::live(head.secret), KINDS, &head.monitor, traces);
    monitor.validate()?;
    losses(&monitor, &head.monitor).iter().for_each(|loss| tracing::warn!("{loss}"));
    let mut state = State::around(monitor, list_orders, baseline, head.secret, &head.revisions);
    state.last_cursor = head.last_cursor;

    let (mut told, mut news) = (Told::default(), Vec::<Finding>::new());
    for entry in entries {
        match &entry {
            Entry::Finding(announced) if state.revisions.continues(&head.revisions, &announced.property) => {
                let mut finding = announced.finding()?;
                state.baseline.enter(&mut state.ledger, &mut finding);
                told.add(finding);
            }
            Entry::Problems(saved) => state.ledger = Ledger::restore(saved)?,
            Entry::ProblemChange(ProblemChange { problem, mark: Mark::Resolved { .. }, .. }) => {
                state.monitor.settle();
                news.extend(told.sift(state.monitor.take_findings()));
                // These reach the ledger only after the change does.
                for finding in &mut news {
                    finding.before_fix |= id_of(&finding.property, &state.baseline.causes().of(finding)) == *problem;
                }
            }
            &Entry::Delivered { printed, posted } => {
                state.feed.printed.set(printed);
                state.feed.posted.set(posted);
                state.feed.publish(std::mem::take(&mut state.unpublished));
                state.feed.trim();
            }
            Entry::Examiners(saved) => state.monitor.recall(saved),
            Entry::Clock { .. } => news.extend(told.sift(state.monitor.take_findings())),
            _ => {}
        }
        state.apply(entry);
    }
    state.feed.publish(std::mem::take(&mut state.unpublished));
    state.monitor.settle();
    news.extend(state.monitor.take_findings());
    Ok(Recovered { news: told.sift(news).collect(), state, revisions: head.revisions })
}

#[derive(Default)]
struct Told {
    /// Per property, the traces that a finding has involved.
    traces: HashMap<Arc<str>, HashSet<u64>>,
    /// For the kinds whose ids do not depend on the witness; each with whether it was a withdrawal.
    ids: HashSet<(String, bool)>,
}

fn is_about_tuples(finding: &Finding) -> bool {
    matches!(finding.kind, Kind::Forall | Kind::Exists) && finding.model.is_none()
}

impl Told {
    fn add(&mut self, finding: Finding) {
        if is_about_tuples(&finding) {
            self.traces.entry(finding.property).or_default().extend(finding.witness.iter().map(|trace| trace.trace));
        } else {
            self.ids.extend(finding.id.split('@').next().map(|id| (id.into(), finding.cleared)));
        }
    }

    /// Keeps the findings that tell something new.
    fn sift(&self, findings: Vec<Finding>) -> impl Iterator<Item = Finding> {
        findings.into_iter().filter_map(|mut finding| {
            if !is_about_tuples(&finding) {
                return (!self.ids.contains(&(finding.id.clone(), finding.cleared))).then_some(finding);
            }
            if let Some(told) = self.traces.get(&finding.property) {
                finding.witness.iter_mut().for_each(|trace| trace.new &= !told.contains(&trace.trace));
                finding.id = format!("{}-{}", finding.property, finding.witness.iter().find(|trace| trace.new)?.trace);
            }
            Some(finding)
        })
    }
}
