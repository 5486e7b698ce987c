//! Publishes findings, and mirrors those of all workers into a node's feed.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use futures_util::future::try_join_all;
use hypermon_outcome::{Finding, Kind};
use hypermon_output::json::{self, Entry};
use hypermon_server::feed::{Announced, Feed};

use super::shelf::message;
use super::wire::Partition;
use super::{Node, reader};

const MOST_IN_FLIGHT: usize = 256;
/// How many of the findings from before its start a node serves.
const MIRRORED_BACKLOG: u64 = 10_000;
/// Room for a message's headers.
const HEADER_BYTES: usize = 1 << 10;

pub(super) struct Announcer {
    node: Arc<Node>,
    partition: Partition,
    /// What a predecessor announced after its last checkpoint, and a replay has yet to find again.
    old_news: HashSet<String>,
    checkpointed: u64,
    /// The sequence number of the partition's newest finding.
    pub newest: u64,
}

/// What a finding tells for the first time. A replay may show the same traces in other tuples.
fn news(finding: &Finding) -> Vec<String> {
    let newcomers = finding.witness.iter().filter(|trace| trace.new);
    match finding.kind {
        Kind::Forall | Kind::Exists if finding.model.is_none() => {
            newcomers.map(|trace| format!("{}-{}", finding.property, trace.trace)).collect()
        }
        _ => vec![identity(finding)],
    }
}

fn identity(finding: &Finding) -> String {
    format!("{} {}", finding.id, finding.cleared)
}

impl Announcer {
    pub async fn resume(node: Arc<Node>, partition: Partition, checkpointed: u64) -> Result<Self> {
        let newest = node.broker.findings.last(partition).await.map_or(checkpointed, |(_, sequence)| sequence);
        let mut old_news = HashSet::new();
        if newest > checkpointed {
            let mut since = reader::read(&node.broker.findings, partition, checkpointed);
            while let Some((json, sequence)) = since.recv().await {
                old_news.extend(news(&serde_json::from_slice(&json)?));
                if sequence >= newest {
                    break;
                }
            }
        }
        Ok(Self { node, partition, old_news, checkpointed, newest })
    }

    /// The finding up to which a checkpoint taken now knows of all.
    pub fn accounted_for(&self) -> u64 {
        if self.old_news.is_empty() { self.newest } else { self.checkpointed }
    }

    pub async fn announce(&mut self, mut findings: Vec<Finding>) -> Result<()> {
        findings.retain(|finding| news(finding).iter().filter(|news| !self.old_news.remove(*news)).count() > 0);
        let broker = &self.node.broker;
        // A model's finding may be cleared by the next, so those keep their order.
        let at_once = if findings.iter().any(|finding| finding.model.is_some()) { 1 } else { MOST_IN_FLIGHT };
        for findings in findings.chunks_mut(at_once) {
            let mut publishing = Vec::new();
            for finding in findings {
                let json = fitted(finding, broker.client.max_payload() - HEADER_BYTES);
                let id = blake3::hash(format!("{} {:?}", identity(finding), news(finding)).as_bytes());
                publishing.push(broker.findings.publish(self.partition, message(json).message_id(&id.to_hex()[..32])));
            }
            self.newest = try_join_all(publishing).await?.into_iter().flatten().fold(self.newest, u64::max);
        }
        Ok(())
    }
}

/// A finding in JSON, without its evidence if it is too long for a message.
fn fitted(finding: &mut Finding, limit: usize) -> Vec<u8> {
    let json = json::to_string(&Entry::Finding { finding, accepted: false }).into_bytes();
    if json.len() <= limit {
        return json;
    }
    tracing::warn!("the finding {} is too long for a NATS message, so it goes out without its values", finding.id);
    for trace in &mut finding.witness {
        (trace.key, trace.group) = Default::default();
        for step in &mut trace.steps {
            step.values.fill(Default::default());
            step.shown.clear();
        }
    }
    finding.identifiers.clear();
    finding.model = None;
    json::to_string(&Entry::Finding { finding, accepted: false }).into_bytes()
}

/// Cursors are sequence numbers, so they mean the same at every node.
pub(super) async fn mirror(node: Arc<Node>, feed: Arc<Feed>) {
    let shelf = &node.broker.findings;
    let newest = shelf.contents().await.last_sequence;
    let mut findings = reader::read(shelf, "*", newest.saturating_sub(MIRRORED_BACKLOG));
    while let Some((json, cursor)) = findings.recv().await {
        match serde_json::from_slice(&json) {
            Ok(finding) => feed.publish(vec![Announced::new(cursor, &finding, node.baseline.has(&finding))]),
            Err(error) => tracing::warn!("message {cursor} among the findings is not one: {error}"),
        }
        feed.printed.set(cursor);
        feed.posted.set(cursor);
        feed.trim();
    }
}
