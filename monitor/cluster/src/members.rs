//! Which workers are alive, and which partitions fall to this one.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures_util::TryStreamExt;
use hypermon_outcome::words::counted;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::broker::BEATS_PER_LEASE;
use super::wire::Partition;
use super::{Node, worker};

/// How long the last checkpoints may take. Without them a successor only has more to replay.
const HANDOVER_TIME: Duration = Duration::from_secs(20);

/// Works until `leaving`, and then hands its partitions over. A failure cancels `stopping`.
pub(super) async fn work(node: Arc<Node>, leaving: CancellationToken, stopping: CancellationToken) -> Result<()> {
    let (_stops_the_node, mut tasks) = (stopping.drop_guard(), JoinSet::new());
    let outcome = leaving.run_until_cancelled(keep_share(&node, &mut tasks, &leaving)).await;
    outcome.unwrap_or(Ok(()))?;
    let handed_over = timeout(HANDOVER_TIME, async {
        while tasks.join_next().await.is_some() {}
        node.broker.members.drop_all(&node.id).await;
    });
    if handed_over.await.is_err() {
        tracing::warn!("stopping without a last checkpoint; the other workers will replay the log");
    }
    Ok(())
}

async fn keep_share(node: &Arc<Node>, tasks: &mut JoinSet<Partition>, leaving: &CancellationToken) -> Result<()> {
    let (lease, all) = (node.broker.settings.lease, node.dispatchers().chain(node.shards()).collect::<Vec<_>>());
    let beat = lease / BEATS_PER_LEASE;
    let (mut running, mut known) = (BTreeMap::<Partition, CancellationToken>::new(), Vec::new());
    let (mut share, mut last_beat, mut unbroken_since) = (Vec::new(), Instant::now(), Instant::now());
    loop {
        node.broker.members.append(&node.id, Vec::new()).await?;
        let members = node.broker.gate.persist(|| members(node)).await;
        if std::mem::replace(&mut last_beat, Instant::now()).elapsed() > lease - 2 * beat {
            unbroken_since = Instant::now();
        }
        // After a start or an outage the other workers need a moment to be heard too.
        if unbroken_since.elapsed() > 2 * beat && members != known && members.contains(&node.id) {
            share = assign(&all, &members).filter(|(_, worker)| **worker == node.id).map(|(one, _)| one).collect();
            let workers = counted(members.len() as u64, "worker");
            tracing::info!(
                "the cluster has {workers}, and {} of {} partitions fall to this one",
                share.len(),
                all.len()
            );
            known = members;
        }
        while let Some(ended) = tasks.try_join_next() {
            running.remove(&ended.context("a partition failed")?);
        }
        running.iter().filter(|(partition, _)| !share.contains(partition)).for_each(|(_, stop)| stop.cancel());
        for &partition in &share {
            running.entry(partition).or_insert_with(|| {
                let stop = leaving.child_token();
                tasks.spawn(worker::hold(node.clone(), partition, stop.clone()));
                stop
            });
        }
        sleep(beat).await;
    }
}

/// The broker drops a heartbeat that is older than the lease.
async fn members(node: &Node) -> Result<Vec<String>> {
    let (shelf, mut ids) = (&node.broker.members, Vec::new());
    let mut subjects = shelf.stream.info_with_subjects(shelf.subject("*")).await?;
    while let Some((subject, _)) = subjects.try_next().await? {
        ids.extend(subject.rsplit('.').next().map(String::from));
    }
    ids.sort_unstable();
    Ok(ids)
}

/// Rendezvous hashing with bounded loads: each scope and division is spread evenly, and few partitions move at a change.
fn assign<'a>(all: &'a [Partition], workers: &'a [String]) -> impl Iterator<Item = (Partition, &'a String)> {
    let lane = |partition: &Partition| match *partition {
        Partition::Dispatcher(scope, _) => (false, scope),
        Partition::Shard(division, _) => (true, division),
    };
    let mut loads = BTreeMap::<_, usize>::new();
    // All that runs whole is spread as one lane.
    let alone = move |partition: &Partition| all.iter().filter(|other| lane(other) == lane(partition)).count() == 1;
    let lanes: Vec<_> = all.iter().map(|partition| (!alone(partition)).then(|| lane(partition))).collect();
    all.iter().enumerate().filter_map(move |(place, &partition)| {
        let own = lanes[place];
        let most = lanes.iter().filter(|&&other| other == own).count().div_ceil(workers.len());
        let free = workers.iter().filter(|&worker| loads.get(&(own, worker)).is_none_or(|&load| load < most));
        let worker = free.max_by_key(|worker| *blake3::hash(format!("{partition} {worker}").as_bytes()).as_bytes())?;
        *loads.entry((own, worker)).or_default() += 1;
        Some((partition, worker))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn partitions_spread_evenly_and_most_stay_when_a_worker_joins() {
        let all: Vec<_> = (0..64).map(|number| Partition::Shard(0, number)).collect();
        let workers = ["a", "b", "c", "d"].map(String::from);
        let (before, after): (Vec<_>, Vec<_>) =
            (assign(&all, &workers[..3]).collect(), assign(&all, &workers).collect());
        assert!(workers.iter().all(|worker| after.iter().filter(|(_, holder)| *holder == worker).count() == 16));
        assert!(before.iter().zip(&after).filter(|(before, after)| before != after).count() < 32);
    }
}
