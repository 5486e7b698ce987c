//! What a partition computes, apart from all I/O.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use hypermon_core::{KINDS, Monitor};
use hypermon_outcome::Finding;
use hypermon_problems::Ledger;
use hypermon_report::baseline::Baseline;
use hypermon_traces::shard::{Dispatcher, Gap, Inbox};

use super::Node;
use super::checkpoint::Checkpoint;
use super::stamps::Stamps;
use super::wire::{Answer, Entry, Partition, encode};

/// How long a question waits for a model's checker, before it gets a verdict that says it is pending.
const CHECK_TIME: Duration = Duration::from_secs(1);

pub(super) enum Stage {
    Dispatcher(Box<Dispatcher>, Stamps),
    Shard(Box<Monitor>, Inbox, Box<Ledger>),
}

/// What came of some messages.
#[derive(Default)]
pub(super) struct Yield {
    /// Sorted by partition, and in order for each.
    pub parcels: Vec<(Partition, Vec<u8>)>,
    pub findings: Vec<Finding>,
    /// Each with its reply subject.
    pub answers: Vec<(String, Answer)>,
    pub had_records: bool,
    pub changed: bool,
}

impl Yield {
    fn take_findings(&mut self, monitor: &mut Monitor, ledger: &mut Ledger, baseline: &Baseline) {
        for mut finding in monitor.take_findings() {
            baseline.enter(ledger, &mut finding);
            self.findings.push(finding);
        }
    }
}

impl Stage {
    pub fn restore(node: &Node, partition: Partition, checkpoint: Option<Checkpoint>) -> Result<Self> {
        match partition {
            Partition::Dispatcher(scope, number) => {
                let mut dispatcher = Dispatcher::new(&node.sharding, scope, number);
                let Some(checkpoint) = checkpoint else {
                    return Ok(Self::Dispatcher(Box::new(dispatcher), Stamps::default()));
                };
                let (saved, stamps) = checkpoint.dispatcher()?;
                dispatcher.restore(saved);
                Ok(Self::Dispatcher(Box::new(dispatcher), stamps))
            }
            Partition::Shard(division, _) => {
                let spec = node.sharding.divisions[division].spec.clone();
                let Some(checkpoint) = checkpoint else {
                    return Ok(Self::Shard(
                        Box::new(Monitor::new(spec, node.options(), KINDS)),
                        Inbox::default(),
                        Box::default(),
                    ));
                };
                let (inbox, saved, ledger, mut rest) = checkpoint.shard()?;
                let traces = std::iter::from_fn(|| {
                    let trace;
                    (trace, rest) = postcard::take_from_bytes(rest).ok()?;
                    Some(trace)
                });
                let mut monitor = Monitor::restore(spec, node.options(), KINDS, &saved, traces);
                if !rest.is_empty() {
                    bail!("a trace in its checkpoint cannot be read");
                }
                monitor.settle();
                Ok(Self::Shard(Box::new(monitor), Inbox::restore(inbox), Box::new(ledger)))
            }
        }
    }

    /// It must have settled, and given up all that came of that.
    pub fn save(&self) -> Vec<u8> {
        match self {
            Self::Dispatcher(dispatcher, stamps) => encode(&(dispatcher.save(), stamps)),
            Self::Shard(monitor, inbox, ledger) => {
                let mut state = encode(&(inbox.save(), monitor.save(), ledger.save()));
                monitor.saved_traces().for_each(|trace| state.extend(encode(&trace)));
                state
            }
        }
    }

    pub fn take(&mut self, messages: &[(Vec<u8>, u64)], settle: bool, baseline: &Baseline) -> Result<Yield> {
        let (mut out, mut questions) = (Yield::default(), Vec::new());
        for (payload, sequence) in messages {
            let entry: Entry =
                postcard::from_bytes(payload).with_context(|| format!("message {sequence} cannot be read"))?;
            out.changed |= !matches!(entry, Entry::Question { new_model: None, .. });
            match (entry.migrate(), &mut *self) {
                (Entry::Shares { wall, shares, stamp }, Self::Dispatcher(dispatcher, stamps)) => {
                    if stamp.is_some_and(|stamp| !stamps.insert(stamp, wall)) {
                        continue;
                    }
                    out.had_records = true;
                    dispatcher.advance(wall, 0.0);
                    shares.into_iter().for_each(|share| dispatcher.take(share));
                }
                (Entry::Idle { wall, seconds }, Self::Dispatcher(dispatcher, _)) => dispatcher.advance(wall, seconds),
                (Entry::Parcel(parcel), Self::Shard(monitor, inbox, _)) => monitor
                    .receive(inbox, &parcel)
                    .map(drop)
                    .map_err(|Gap(items)| anyhow!("the broker has lost {items} steps before message {sequence}"))?,
                (Entry::Question { reply, new_model: None }, _) => questions.push((reply, None)),
                (Entry::Question { reply, new_model: Some(text) }, Self::Shard(monitor, ..)) => {
                    let name = monitor.spec().models.first().map(|model| model.name.clone()).unwrap_or_default();
                    questions
                        .push((reply, monitor.replace_model(&name, &text).err().map(|error| format!("{error:#}"))));
                }
                (Entry::ProblemChange { reply, change }, Self::Shard(monitor, inbox, ledger)) => {
                    monitor.settle();
                    out.take_findings(monitor, ledger, baseline);
                    ledger.apply(&change);
                    monitor.receive_change(inbox, &change);
                    questions.push((reply, None));
                }
                _ => bail!("message {sequence} is for another kind of partition"),
            }
        }
        match self {
            Self::Dispatcher(dispatcher, _) => {
                let address =
                    |((division, shard), parcel)| (Partition::Shard(division, shard), encode(&Entry::Parcel(parcel)));
                out.parcels = dispatcher.take_parcels().into_iter().map(address).collect();
            }
            Self::Shard(monitor, _, ledger) => {
                if !questions.is_empty() {
                    monitor.catch_up(Some(Instant::now() + CHECK_TIME));
                } else if settle {
                    monitor.settle();
                }
                out.take_findings(monitor, ledger, baseline);
                out.changed |= !out.findings.is_empty();
            }
        }
        out.answers =
            questions.into_iter().map(|(reply, refusal)| (reply, Answer { refusal, ..self.answer() })).collect();
        Ok(out)
    }

    fn answer(&self) -> Answer {
        match self {
            Self::Dispatcher(dispatcher, _) => {
                Answer { counters: dispatcher.counters().clone(), memory: dispatcher.memory(), ..Answer::default() }
            }
            Self::Shard(monitor, _, ledger) => {
                let verdicts =
                    monitor.unaudited_verdicts().into_iter().map(|verdict| (verdict.model.is_some(), verdict));
                let verdicts = verdicts.map(|(has_model, verdict)| (verdict, has_model)).collect();
                Answer { verdicts, ledger: Some((**ledger).clone()), memory: monitor.memory(), ..Answer::default() }
            }
        }
    }
}
