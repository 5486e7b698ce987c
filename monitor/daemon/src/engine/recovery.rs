//! Brings the state back from a store.
//!
//! Replaying the log makes the monitor find again what it has announced, though perhaps with other witnesses.
//! The stored findings are the ones that stand.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use anyhow::{Result, bail};
use hypermon_core::{KINDS, Monitor};
use hypermon_outcome::Finding;
use hypermon_outcome::words::counted;
use hypermon_problems::{Ledger, id_of};
use hypermon_report::baseline::Baseline;
use hypermon_server::reading;
use hypermon_specs::Spec;
use hypermon_stored::{Mark, ProblemChange};
use hypermon_traces::Outlet;

use super::announcer::Announcer;
use super::state::{State, options};
use super::told::Told;
use crate::preview::{losses, ordered_as};
use crate::revisions::Revisions;
use crate::store::{Entry, Folder, Journal, Reader, Store};

struct Recovered {
    state: State,
    /// Those under which the store was written.
    revisions: Revisions,
    /// What the monitor has found and no one has been told.
    news: Vec<Finding>,
}

/// The state that the folder holds, or else a fresh one.
pub(super) fn open(
    spec: Arc<Spec>,
    baseline: Baseline,
    most_index_bytes: usize,
    folder: Option<Folder>,
) -> Result<State> {
    let Some(folder) = folder else { return State::fresh(spec, baseline, most_index_bytes) };
    let Some(mut reader) = folder.read()? else {
        let state = State::fresh(spec, baseline, most_index_bytes)?;
        let store = Store::create(folder, state.snapshot(state.monitor.saved_traces()))?;
        state.announcer.lock().journal = Some(Journal::new(store));
        return Ok(state);
    };
    let Recovered { mut state, revisions, news } = recover(spec, baseline, most_index_bytes, &mut reader)?;
    let is_outdated = reader.is_outdated();
    let (store, loss) = Store::resume(folder, reader)?;
    state.announcer.lock().journal = Some(Journal::new(store));
    if let Some(loss) = loss {
        tracing::warn!("{loss}; if there is a whole copy, stop the daemon and put that in its place");
        state.record(Entry::Batches(Cow::Owned(vec![reading::loss(state.monitor.preparer(), "<state>", 0, loss)])));
    }
    tracing::info!("resuming after {}", counted(state.monitor.counters().records, "record"));
    let has_changed = state.announcer.lock().revisions != revisions;
    if has_changed {
        let changes = state.forget_changed(&revisions);
        tracing::info!("the spec has changed; {changes}");
    }
    news.into_iter().for_each(|finding| state.announcer.lock().announce(finding));
    // A file holds one version, so an older one is replaced before anything is added to it.
    if is_outdated || has_changed {
        state.store_afresh()?;
    }
    Ok(state)
}

/// The result is sound only if the reader then finishes without a fault.
fn recover(spec: Arc<Spec>, baseline: Baseline, most_index_bytes: usize, reader: &mut Reader) -> Result<Recovered> {
    let Some(Entry::Head(head)) = reader.next() else { return Err(reader.damage()) };
    let second_reader = reader.another()?;
    let mut entries = reader.peekable();
    let traces = std::iter::from_fn(|| match entries.next_if(|entry| matches!(entry, Entry::Trace(..)))? {
        Entry::Trace(scope, trace) => Some((scope, trace)),
        _ => None,
    });
    let (spec, list_orders) = ordered_as(spec, &head.list_orders);
    let monitor = Monitor::restore(spec, options(head.secret, most_index_bytes), KINDS, &head.monitor, traces);
    monitor.validate()?;
    losses(&monitor, &head.monitor).iter().for_each(|loss| tracing::warn!("{loss}"));
    let mut state = State::around(monitor, list_orders, baseline, head.secret, &head.revisions);
    let announcer = state.announcer.clone();
    announcer.lock().last_cursor = head.last_cursor;

    // Findings follow their batch in the log, and one batch may have too many to hold until then.
    let (present, earlier) = (announcer.lock().revisions.clone(), head.revisions.clone());
    let read_told = move || Told::read(second_reader, |property| present.continues(&earlier, property));
    let told = Arc::new(LazyLock::new(read_told));
    let sifter = told.clone();
    let (pass_on, passed) = crossbeam_channel::unbounded();
    let sift: Outlet = Arc::new(move |findings: Vec<Finding>| {
        if !findings.is_empty() {
            sifter.sift(findings).for_each(|finding| _ = pass_on.send(finding));
        }
    });
    state.monitor.set_outlet(Some(sift.clone()));

    let mut news = Vec::new();
    for entry in entries {
        match &entry {
            Entry::Finding(announced) if announcer.lock().revisions.continues(&head.revisions, &announced.property) => {
                let mut finding = announced.finding()?;
                let Announcer { baseline, ledger, .. } = &mut *announcer.lock();
                baseline.enter(ledger, &mut finding);
            }
            Entry::Problems(saved) => announcer.lock().ledger = Ledger::restore(saved)?,
            Entry::ProblemChange(ProblemChange { problem, mark: Mark::Resolved { .. }, .. }) => {
                state.monitor.settle();
                sift(state.monitor.take_findings());
                news.extend(passed.try_iter());
                // These reach the ledger only after the change does.
                for finding in &mut news {
                    finding.before_fix |=
                        id_of(&finding.property, &announcer.lock().baseline.causes().of(finding)) == *problem;
                }
            }
            &Entry::Delivered { printed, posted } => {
                state.feed.printed.set(printed);
                state.feed.posted.set(posted);
                state.feed.publish(std::mem::take(&mut announcer.lock().unpublished));
                state.feed.trim();
            }
            Entry::Examiners(saved) => state.monitor.recall(saved),
            Entry::Clock { .. } => sift(state.monitor.take_findings()),
            _ => {}
        }
        state.apply(entry);
    }
    state.feed.publish(std::mem::take(&mut announcer.lock().unpublished));
    state.monitor.settle();
    state.monitor.set_outlet(None);
    sift(state.monitor.take_findings());
    news.extend(passed.try_iter());
    // Without all that was told, these would be announced a second time.
    if let Some(fault) = news.first().and_then(|_| told.fault.as_ref()) {
        bail!("{fault}");
    }
    Ok(Recovered { news, state, revisions: head.revisions })
}
