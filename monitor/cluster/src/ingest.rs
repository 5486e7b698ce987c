//! Numbers submitted records, and publishes them to the dispatchers' logs.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use futures_util::future::try_join_all;
use hypermon_server::handle::{Key, Outcome};
use hypermon_stored::Share;
use hypermon_traces::Prepared;
use hypermon_traces::shard::{MESSAGE_BYTES, SizedShare};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;

use super::broker::LEDGER;
use super::post::Post;
use super::shelf::message;
use super::wire::{Entry, Partition, encode};
use super::{Node, compute, wall_time};

const MOST_PER_ROUND: usize = 256;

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

/// Posts go out in order. Those without a key that have queued up share a ticket and their messages.
pub(super) async fn run(node: Arc<Node>, mut queue: mpsc::UnboundedReceiver<Post>) {
    let mut round = Vec::new();
    while queue.recv_many(&mut round, MOST_PER_ROUND).await > 0 {
        while !round.is_empty() {
            let count = round.iter().take_while(|post| post.key.is_none()).count().max(1);
            let posts = round.drain(..count).filter(|post| !post.is_withdrawn()).collect();
            if let Err(error) = take(&node, posts).await {
                tracing::error!("cannot publish events: {error:#}");
            }
        }
    }
}

/// All that can fail without harm comes before the posts begin.
async fn take(node: &Arc<Node>, posts: Vec<Post>) -> Result<()> {
    let Some(key) = posts.first().map(|post| post.key) else { return Ok(()) };
    let rows = posts.iter().map(|post| post.rows).sum();
    node.broker.confirm().await;
    let claim = match key {
        Some(key) => claim(node, key, rows).await?,
        None => Claim { content: Default::default(), ticket: draw_ticket(node, rows).await?, published: false },
    };
    let (mut submissions, replies): (Vec<_>, Vec<_>) = posts.into_iter().filter_map(Post::begin).unzip();
    let outcomes = match key {
        _ if submissions.is_empty() => return Ok(()),
        Some(key) if key.content != claim.content => vec![Outcome::KeyReused],
        _ if claim.published => vec![Outcome::Duplicate],
        _ => {
            let batches = submissions.iter_mut().map(|submission| std::mem::take(&mut submission.batches)).collect();
            let outcomes = publish(node, claim.ticket, batches).await?;
            if let Some(key) = key {
                node.broker.keys.append(name_of(key), serde_json::to_vec(&Claim { published: true, ..claim })?).await?;
            }
            outcomes
        }
    };
    for (reply, outcome) in replies.into_iter().zip(outcomes) {
        let _ = reply.send(outcome);
    }
    Ok(())
}

fn name_of(key: Key) -> String {
    format!("{:032x}", u128::from_be_bytes(key.name))
}

/// The claim that is stored under a key, which is a new one if there was none.
async fn claim(node: &Node, key: Key, rows: u64) -> Result<Claim> {
    let (keys, name) = (&node.broker.keys, name_of(key));
    loop {
        if let Some((claim, _)) = keys.get(&name).await? {
            return Ok(claim);
        }
        let claim = Claim { content: key.content, ticket: draw_ticket(node, rows).await?, published: false };
        if keys.swap(&name, &claim, 0).await?.is_some() {
            return Ok(claim);
        }
    }
}

async fn draw_ticket(node: &Node, rows: u64) -> Result<Ticket> {
    loop {
        let (ledger, revision): (Ledger, _) = node.broker.state.get(LEDGER).await?.unwrap_or_default();
        let next = Ledger { tickets: ledger.tickets + 1, rows: ledger.rows + rows, writer: node.id.clone() };
        if node.broker.state.swap(LEDGER, &next, revision).await?.is_some() {
            return Ok(Ticket { number: next.tickets, first_row: ledger.rows + 1 });
        }
    }
}

async fn publish(node: &Arc<Node>, ticket: Ticket, submissions: Vec<Vec<Prepared>>) -> Result<Vec<Outcome>> {
    let splitting = node.clone();
    let (messages, outcomes) = compute(move || split(&splitting, ticket, submissions)).await?;
    let in_order = |(partition, payloads): (Partition, Vec<Vec<u8>>)| async move {
        for (place, payload) in payloads.into_iter().enumerate() {
            let id = format!("{}.{partition}.{place}", ticket.number);
            node.note_growth(payload.len());
            node.broker.log.publish_given_room(partition, message(payload).message_id(id)).await?;
        }
        anyhow::Ok(())
    };
    try_join_all(messages.into_iter().map(in_order)).await?;
    Ok(outcomes)
}

type Messages = Vec<(Partition, Vec<Vec<u8>>)>;

fn split(node: &Node, ticket: Ticket, submissions: Vec<Vec<Prepared>>) -> (Messages, Vec<Outcome>) {
    let mut row = ticket.first_row;
    let (mut bundles, mut outcomes) = (BTreeMap::<_, Vec<(Vec<Share>, usize)>>::new(), Vec::new());
    for batches in submissions {
        let mut skipped = 0;
        for batch in batches {
            let records = batch.records() as u64;
            let split = node.sharding.split(batch, row);
            (row, skipped) = (row + records, skipped + split.skipped);
            for ((scope, number), SizedShare { share, bytes: more }) in split.shares {
                let bundles = bundles.entry(Partition::Dispatcher(scope, number)).or_default();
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
    let payload = |((shares, _), place)| encode(&Entry::Shares { wall, shares, stamp: Some((ticket.number, place)) });
    let payloads = |bundles: Vec<_>| bundles.into_iter().zip(0..).map(payload).collect();
    (bundles.into_iter().map(|(partition, bundles)| (partition, payloads(bundles))).collect(), outcomes)
}
