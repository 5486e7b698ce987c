//! Numbers submitted records, and publishes them to the sorters' logs.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use futures_util::future::try_join_all;
use hypermon_server::handle::{Key, Outcome, Submission};
use hypermon_stored::Share;
use hypermon_traces::Prepared;
use hypermon_traces::shard::{MESSAGE_BYTES, SizedShare};
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, oneshot};

use super::broker::message;
use super::wire::{Entry, Partition, encode};
use super::{Node, compute, wall_time};

const MOST_PER_ROUND: usize = 256;

type Queued = (Submission, oneshot::Sender<Outcome>);

/// What the whole cluster has handed out so far.
#[derive(Default, Serialize, Deserialize)]
struct Ledger {
    tickets: u64,
    rows: u64,
    writer: String,
}

/// The right to a range of `$row`. Its number makes the ids of the messages, so a retry repeats them.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Ticket {
    number: u64,
    first_row: u64,
}

/// What is known under an idempotency key.
#[derive(Serialize, Deserialize)]
struct Claim {
    content: [u8; 8],
    ticket: Ticket,
    published: bool,
}

/// Submissions go out in order. Those without a key that have queued up share a ticket and their messages.
pub(super) async fn run(node: Arc<Node>, mut queue: mpsc::UnboundedReceiver<Queued>) {
    let mut round = Vec::new();
    while queue.recv_many(&mut round, MOST_PER_ROUND).await > 0 {
        while let Some(key) = round.first().map(|(submission, _)| submission.key) {
            let count = round.iter().take_while(|(submission, _)| submission.key.is_none()).count().max(1);
            let mut group: Vec<Queued> = round.drain(..count).collect();
            let batches = group.iter_mut().map(|(submission, _)| std::mem::take(&mut submission.batches)).collect();
            match take(&node, key, batches).await {
                Ok(outcomes) => group.into_iter().zip(outcomes).for_each(|((_, reply), one)| _ = reply.send(one)),
                Err(error) => tracing::error!("cannot publish events: {error:#}"),
            }
        }
    }
}

async fn take(node: &Arc<Node>, key: Option<Key>, submissions: Vec<Vec<Prepared>>) -> Result<Vec<Outcome>> {
    let rows = submissions.iter().flatten().map(|batch| batch.records() as u64).sum();
    let Some(key) = key else { return publish(node, draw_ticket(node, rows).await?, submissions).await };
    let (keys, name) = (&node.broker.keys, format!("{:032x}", u128::from_be_bytes(key.name)));
    let claim: Claim = loop {
        if let Some((claim, _)) = keys.get(&name).await? {
            break claim;
        }
        let claim = Claim { content: key.content, ticket: draw_ticket(node, rows).await?, published: false };
        if keys.swap(&name, &claim, 0).await?.is_some() {
            break claim;
        }
    };
    if claim.content != key.content {
        return Ok(vec![Outcome::KeyReused]);
    }
    if claim.published {
        return Ok(vec![Outcome::Duplicate]);
    }
    let outcomes = publish(node, claim.ticket, submissions).await?;
    keys.append(&name, serde_json::to_vec(&Claim { published: true, ..claim })?).await?;
    Ok(outcomes)
}

async fn draw_ticket(node: &Node, rows: u64) -> Result<Ticket> {
    loop {
        let (ledger, revision): (Ledger, _) = node.broker.state.get("ledger").await?.unwrap_or_default();
        let next = Ledger { tickets: ledger.tickets + 1, rows: ledger.rows + rows, writer: node.id.clone() };
        if node.broker.state.swap("ledger", &next, revision).await?.is_some() {
            return Ok(Ticket { number: next.tickets, first_row: ledger.rows + 1 });
        }
    }
}

async fn publish(node: &Arc<Node>, ticket: Ticket, submissions: Vec<Vec<Prepared>>) -> Result<Vec<Outcome>> {
    let splitting = node.clone();
    let (messages, outcomes) = compute(move || split(&splitting, ticket.first_row, submissions)).await?;
    let in_order = |(partition, payloads): (Partition, Vec<Vec<u8>>)| async move {
        for (place, payload) in payloads.into_iter().enumerate() {
            let id = format!("{}.{partition}.{place}", ticket.number);
            node.broker.log.publish(partition, message(payload).message_id(id)).await?;
        }
        anyhow::Ok(())
    };
    try_join_all(messages.into_iter().map(in_order)).await?;
    Ok(outcomes)
}

type Messages = Vec<(Partition, Vec<Vec<u8>>)>;

fn split(node: &Node, mut row: u64, submissions: Vec<Vec<Prepared>>) -> (Messages, Vec<Outcome>) {
    let (mut bundles, mut outcomes) = (BTreeMap::<_, Vec<(Vec<Share>, usize)>>::new(), Vec::new());
    for batches in submissions {
        let mut skipped = 0;
        for batch in batches {
            let records = batch.records() as u64;
            let split = node.sharding.split(batch, row);
            (row, skipped) = (row + records, skipped + split.skipped);
            for ((scope, number), SizedShare { share, bytes: more }) in split.shares {
                let bundles = bundles.entry(Partition::Sorter(scope, number)).or_default();
                match bundles.last_mut().filter(|(_, bytes)| bytes + more <= MESSAGE_BYTES) {
                    Some((shares, bytes)) => {
                        shares.push(share);
                        *bytes += more;
                    }
                    None => bundles.push((vec![share], more)),
                }
            }
        }
        outcomes.push(Outcome::Taken { skipped });
    }
    let wall = wall_time();
    let payloads =
        |bundles: Vec<_>| bundles.into_iter().map(|(shares, _)| encode(&Entry::Shares { wall, shares })).collect();
    (bundles.into_iter().map(|(partition, bundles)| (partition, payloads(bundles))).collect(), outcomes)
}
