//! Asks the partitions where they stand, and merges their answers.
//!
//! A question queues in each log behind the events. The dispatchers are asked first, and answer once they have passed
//! those on, so the shards' answers cover every event that was acknowledged before.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use futures_util::StreamExt;
use futures_util::future::try_join_all;
use hypermon_outcome::Verdict;
use hypermon_problems::{Action, Ledger, Unfit};
use hypermon_server::Warner;
use hypermon_server::feed::Feed;
use hypermon_server::handle::Report;
use hypermon_traces::shard::merge;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout, timeout_at};

use super::Node;
use super::wire::{Answer, Entry, Partition, Slice, encode};

/// Answers are not stored, so one can get lost.
const ASK_AGAIN: Duration = Duration::from_secs(3);
/// How long a question may take on top of a takeover.
const PATIENCE: Duration = Duration::from_secs(30);
/// How often a node that no one asks looks for something to warn of.
const AUDIT_EVERY: Duration = Duration::from_secs(60);

/// Those who ask while a report is being gathered share the next one. If it fails, they get none.
pub(super) async fn run(node: Arc<Node>, feed: Arc<Feed>, mut queue: mpsc::UnboundedReceiver<oneshot::Sender<Report>>) {
    let (mut askers, mut warner) = (Vec::new(), Warner::default());
    while timeout(AUDIT_EVERY, queue.recv_many(&mut askers, usize::MAX)).await != Ok(0) {
        match gather(&node, &feed).await {
            Ok(report) => {
                warner.warn(&report.verdicts, false);
                askers.drain(..).for_each(|asker| _ = asker.send(report.clone()));
            }
            Err(error) => {
                tracing::warn!("there are no verdicts: {error:#}");
                askers.clear();
            }
        }
    }
}

async fn gather(node: &Node, feed: &Feed) -> Result<Report> {
    let mut answers = ask_all(node).await?;
    let ledger = ledger_of(&mut answers);
    let (mut report, mut last_finding) = (Report::default(), 0);
    for answer in answers {
        report.counters.add(&answer.counters);
        let whole = |(verdict, has_model): (Verdict, bool)| {
            let mut verdict = verdict;
            verdict.model.take_if(|_| !has_model);
            verdict
        };
        report.verdicts.extend(answer.verdicts.into_iter().map(whole));
        report.memory += answer.memory;
        report.stored_bytes += answer.checkpoint_bytes;
        last_finding = last_finding.max(answer.last_finding);
    }
    if last_finding > 0 {
        let _may_lag = timeout(ASK_AGAIN, feed.next_after(last_finding - 1, 1)).await;
    }
    report.problems = node.baseline.problems(&ledger, &node.spec);
    report.verdicts = merge(&node.spec, report.verdicts);
    node.preparer.audit(&node.spec, &report.counters, &mut report.verdicts);
    Ok(report)
}

async fn ask_all(node: &Node) -> Result<Vec<Answer>> {
    let question = |reply| Entry::Question { reply, new_model: None };
    let mut answers = ask(node, node.dispatchers().collect(), question).await?;
    answers.extend(ask(node, node.shards().collect(), question).await?);
    Ok(answers)
}

fn ledger_of(answers: &mut [Answer]) -> Ledger {
    Ledger::merge(answers.iter_mut().filter_map(|answer| answer.ledger.take()).collect())
}

/// The question comes first, so that in each shard's log the change follows every event that was acknowledged before.
pub(super) async fn change_problem(node: &Node, id: &str, action: Action) -> Result<Result<(), Unfit>> {
    let change = ledger_of(&mut ask_all(node).await?).plan(id, action);
    if let Ok(Some(change)) = &change {
        ask(node, node.shards().collect(), |reply| Entry::ProblemChange { reply, change: change.clone() }).await?;
    }
    Ok(change.map(drop))
}

pub(super) async fn replace_model(node: Arc<Node>, name: String, text: String, reply: oneshot::Sender<Result<()>>) {
    let holds_it =
        |division: &hypermon_traces::shard::Division| division.spec.models.iter().any(|one| one.name == name);
    let Some(division) = node.sharding.divisions.iter().position(holds_it) else { return };
    if text.len() + (1 << 10) > node.broker.client.max_payload() {
        return drop(reply.send(Err(anyhow!("the model is larger than the NATS server's max_payload"))));
    }
    let question = |reply| Entry::Question { reply, new_model: Some(text.clone()) };
    match ask(&node, vec![Partition::Shard(division, 0)], question).await {
        Ok(mut answers) => _ = reply.send(answers.remove(0).refusal.map_or(Ok(()), |refusal| Err(anyhow!(refusal)))),
        Err(error) => tracing::warn!("the model `{name}` waits for its worker: {error:#}"),
    }
}

async fn ask(node: &Node, partitions: Vec<Partition>, question: impl Fn(String) -> Entry) -> Result<Vec<Answer>> {
    let (broker, inbox) = (&node.broker, node.broker.client.new_inbox());
    let mut open: BTreeMap<String, Partition> = partitions.iter().map(|&one| (format!("{inbox}.{one}"), one)).collect();
    let (deadline, mut answers) = (Instant::now() + 2 * broker.settings.lease + PATIENCE, Vec::new());
    let mut slices = broker.client.subscribe(format!("{inbox}.*")).await?;
    while let Some(silent) = open.values().next() {
        if Instant::now() >= deadline {
            bail!("{silent} does not answer; is a worker running, and keeping up?");
        }
        let mut asking = Vec::new();
        for (reply, &partition) in &open {
            asking.push(broker.log.append(partition, encode(&question(reply.clone()))));
        }
        timeout_at(deadline, try_join_all(asking)).await.context("NATS does not answer")??;
        let (again, mut partial) = (Instant::now() + ASK_AGAIN, HashMap::<_, Vec<u8>>::new());
        while !open.is_empty()
            && let Ok(message) = timeout_at(again, slices.next()).await
        {
            let message = message.context("the connection to NATS is closed")?;
            let slice: Slice<'_> = postcard::from_bytes(&message.payload)?;
            let json = partial.entry((message.subject.to_string(), slice.whole.to_owned())).or_default();
            if slice.offset == 0 {
                json.clear();
            }
            if slice.add_to(json) && open.remove(message.subject.as_str()).is_some() {
                answers.push(serde_json::from_slice(json)?);
            }
        }
    }
    Ok(answers)
}
