//! Runs one partition under its lease: reads the log, passes on what comes of it, and checkpoints.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::future::try_join_all;
use tokio::sync::MutexGuard;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::broker::BEATS_PER_LEASE;
use super::findings::Announcer;
use super::lease::{Lease, Lost};
use super::shelf::message;
use super::stage::{Stage, Yield};
use super::wire::{Answer, Entry, Partition, Slice, encode};
use super::{Node, compute, reader, wall_time};

/// How long no record must have come before event time moves on by itself.
const QUIET: Duration = Duration::from_secs(1);
const MOST_PER_ROUND: usize = 64;
/// What a dispatcher passes on in one round must fit in the reserve, since it can only cut its own log afterwards.
const ROUND_BYTES: u64 = 64 << 10;
/// Checkpoints take at most one part in this many of a partition's time.
const CHECKPOINT_SHARE: u32 = 50;

/// Waits for the lease, and works until it is lost or `stop` says to hand it over.
pub(super) async fn hold(node: Arc<Node>, partition: Partition, stop: CancellationToken) -> Partition {
    match acquire_and_work(&node, partition, &stop).await {
        Ok(()) => tracing::debug!("handed {partition} over"),
        Err(error) if error.is::<Lost>() => tracing::warn!("dropped {partition}: {error}"),
        Err(error) => {
            let mut sensor = node.broker.gate.health.sensor();
            sensor.report(format!("cannot run {partition}, so there are no verdicts: {error:#}"));
            stop.run_until_cancelled(sleep(node.broker.settings.lease)).await;
        }
    }
    partition
}

async fn acquire_and_work(node: &Arc<Node>, partition: Partition, stop: &CancellationToken) -> Result<()> {
    let mut lease = loop {
        if stop.is_cancelled() {
            return Ok(());
        }
        match Lease::acquire(node, partition).await? {
            Some(lease) => break lease,
            None => sleep(node.broker.settings.lease / BEATS_PER_LEASE / 2).await,
        }
    };
    let outcome = work(node, partition, &mut lease, stop).await;
    // Whatever went wrong after the lease was lost is no news.
    lease.release().await.and(outcome)
}

async fn work(node: &Arc<Node>, partition: Partition, lease: &mut Lease, stop: &CancellationToken) -> Result<()> {
    let (state, restoring) = (lease.load().await?, node.clone());
    let mut stage = compute(move || Stage::restore(&restoring, partition, state)).await??;
    let mut announcer = Announcer::resume(node.clone(), partition, lease.record.last_finding).await?;
    let (mut position, mut changed) = (lease.record.position, false);
    // A predecessor may have died between its checkpoint and this.
    node.broker.log.drop_before(partition, position, &[]).await;
    let mut log = reader::read(&node.broker.log, partition, position);
    let (mut quiet_since, mut verified) = (Instant::now(), Instant::now());
    let mut checkpoint_due = Instant::now() + node.checkpoint_every;
    let mut retry_due = Instant::now();
    tracing::debug!("running {partition} from message {position}");
    loop {
        let round = next_round(&mut log, ROUND_BYTES.max(lease.checkpoint_bytes()));
        let messages = stop.run_until_cancelled(round).await.unwrap_or_default();
        position = messages.last().map_or(position, |&(_, sequence)| sequence);
        lease.read.extend(messages.iter().map(|&(_, sequence)| sequence));
        let is_last = stop.is_cancelled();
        let makes_room = !node.broker.gate.has_room() && Instant::now() >= retry_due;
        let checkpoints = is_last || makes_room || Instant::now() >= checkpoint_due;
        let settle = checkpoints || messages.is_empty();
        let taking = node.clone();
        let out;
        (stage, out) = compute(move || {
            let out = stage.take(&messages, settle, &taking.baseline);
            (stage, out)
        })
        .await?;
        let Yield { parcels, findings, answers, had_records, changed: news } = out?;
        changed |= news;

        let speaks = !(parcels.is_empty() && findings.is_empty() && answers.is_empty());
        if speaks || verified.elapsed() > node.broker.settings.lease {
            lease.verify().await?;
            verified = Instant::now();
        }
        let turn = if parcels.is_empty() { None } else { wait_for_turn(node).await };
        send(node, &parcels).await?;
        announcer.announce(findings).await?;
        for (reply, answer) in answers {
            let (last_finding, checkpoint_bytes) = (announcer.newest, lease.checkpoint_bytes());
            respond(node, reply, &Answer { last_finding, checkpoint_bytes, ..answer }).await?;
        }

        if checkpoints {
            let started = Instant::now();
            if changed || position != lease.record.position {
                let state;
                (stage, state) = compute(move || {
                    let state = changed.then(|| stage.save()).map(|state| (blake3::hash(&state), state));
                    (stage, state.map(|(hash, state)| (state, hash)))
                })
                .await?;
                let _turn = if turn.is_some() { None } else { wait_for_turn(node).await };
                if lease.commit(state, position, announcer.accounted_for()).await? {
                    changed = false;
                } else {
                    // Meanwhile others may make room, and `retain` may shrink this state.
                    retry_due = Instant::now() + QUIET.max(started.elapsed());
                }
            }
            checkpoint_due = Instant::now() + node.checkpoint_every.max(started.elapsed() * CHECKPOINT_SHARE);
        }
        drop(turn);
        if is_last {
            return Ok(());
        }
        if had_records || (quiet_since.elapsed() >= QUIET && pass_time(node, partition, position, quiet_since).await?) {
            quiet_since = Instant::now();
        }
    }
}

/// Gives no messages if none comes while the partition is quiet.
async fn next_round(log: &mut reader::Reader, enough_bytes: u64) -> Vec<(Vec<u8>, u64)> {
    let (mut messages, mut bytes) = (Vec::new(), 0);
    let mut next = timeout(QUIET, log.recv()).await.ok().flatten();
    while let Some(message) = next.take() {
        bytes += message.0.len() as u64;
        messages.push(message);
        if bytes < enough_bytes && messages.len() < MOST_PER_ROUND {
            next = log.try_recv().ok();
        }
    }
    messages
}

/// In a full store, partitions that write together could use up the reserve before any of them has cut its log.
async fn wait_for_turn(node: &Node) -> Option<MutexGuard<'_, ()>> {
    if node.broker.gate.has_room() {
        return None;
    }
    // One that does not fit must not hold up those that would make room for it.
    timeout(node.broker.settings.lease, node.turn_at_reserve.lock()).await.ok()
}

/// Each shard gets its parcels one after another, so that it never sees a gap.
async fn send(node: &Node, parcels: &[(Partition, Vec<u8>)]) -> Result<()> {
    async fn in_order(node: &Node, parcels: &[(Partition, Vec<u8>)]) -> Result<()> {
        for (shard, payload) in parcels {
            node.broker.log.append(*shard, payload.clone()).await?;
        }
        Ok(())
    }
    let mut sending = Vec::new();
    for parcels in parcels.chunk_by(|a, b| a.0 == b.0) {
        sending.push(in_order(node, parcels));
    }
    try_join_all(sending).await.map(drop)
}

async fn respond(node: &Node, reply: String, answer: &Answer) -> Result<()> {
    let slices: Vec<_> = Slice::cut(&node.id, &serde_json::to_vec(answer)?).collect();
    for slice in slices {
        node.broker.client.publish(reply.clone(), slice.into()).await?;
    }
    Ok(())
}

/// Logs the idle time, but only if the log still ends at `position`: a backlog is no silence. Returns whether it did.
async fn pass_time(node: &Node, partition: Partition, position: u64, quiet_since: Instant) -> Result<bool> {
    let Partition::Dispatcher(scope, _) = partition else { return Ok(false) };
    if !node.spec.scopes[scope].clock.is_running() && node.spec.retain.is_none() {
        return Ok(false);
    }
    // A longer wait was an outage, in which no event could come.
    let seconds = quiet_since.elapsed().min(3 * QUIET).as_secs_f64();
    let idle = message(encode(&Entry::Idle { wall: wall_time(), seconds }));
    // After a log was cut, nats-server 2.9.10 may find no last message in it until the next one comes.
    for last in [position, 0] {
        if node.broker.log.publish(partition, idle.clone().expected_last_subject_sequence(last)).await?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}
