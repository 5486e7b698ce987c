//! Keeps a full store from wedging the cluster.
//!
//! Only a checkpoint lets a log be cut, and a full store takes no checkpoint. JetStream neither sets room aside nor
//! tells how much is left, so the cluster holds some with padding. When a write is refused, nodes give that up and take
//! no events, and workers checkpoint at once. Events are taken again when the padding is back.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::time::sleep;

use super::Node;
use super::gate::Room;
use super::shelf::message;
use super::wire::Partition;

const PERIOD: Duration = Duration::from_millis(500);
const LEAST_PAUSE: Duration = Duration::from_millis(10);
const LEAST_BYTES: u64 = 256 << 10;
const MOST_BYTES_FOR_LOGS: u64 = 256 << 20;
const BLOCK_BYTES: u64 = 64 << 10;
const MOST_MARGIN_BYTES: usize = LEAST_BYTES as usize / 2;

/// The subjects. The seal is written last, and tells all nodes that the reserve is whole.
const PADDING: &str = "padding";
const PROBE: &str = "probe";
const SEAL: &str = "seal";

pub(super) async fn keep(node: Arc<Node>) {
    let gate = &node.broker.gate;
    let (mut sensor, mut next_refill) = (gate.health.obstacle_sensor(), Instant::now());
    loop {
        let may_refill = Instant::now() >= next_refill;
        if may_refill {
            next_refill = Instant::now() + PERIOD;
        }
        review(&node, may_refill).await;
        if gate.has_room() {
            sensor.clear();
        } else {
            sensor.report(
                "JetStream's store is full, so no events are taken until the workers have cut their logs; \
                 if this lasts, give NATS more room (max_file_store, or the account's limit) or shorten `retain`",
            );
        }
        sleep(LEAST_PAUSE).await;
        tokio::select! {
            () = sleep(PERIOD) => {}
            () = gate.room_is(Room::Exhausted) => {}
            () = node.log_has_grown.notified() => {}
        }
    }
}

async fn review(node: &Node, may_refill: bool) {
    let (broker, room) = (&node.broker, &node.broker.gate.room);
    if *room.borrow() == Room::Exhausted {
        room.send_replace(Room::OnReserve);
        return broker.reserve.empty().await;
    }
    let mut is_sealed = broker.reserve.last(SEAL).await.is_some();
    let (held, log) = (broker.reserve.contents().await, broker.log.contents().await);
    // Room for a second copy of the checkpoints, and for what the logs will add to them.
    let wanted = LEAST_BYTES + broker.checkpoints.contents().await.bytes + (log.bytes / 4).min(MOST_BYTES_FOR_LOGS);
    let missing = wanted.saturating_sub(held.bytes);
    // A log that has been cut keeps its last message, and may have got another since.
    let logs_are_cut = log.messages <= 2 * (node.dispatchers().count() + node.shards().count()) as u64;
    if is_sealed {
        pad(node, PADDING, missing, held.last_sequence).await;
    } else if held.last_sequence == 0 || (logs_are_cut && may_refill) {
        is_sealed = refill(node, missing, held.last_sequence).await.is_some();
    }
    // A node that loses the race to fill a new reserve has seen no sign of a full store.
    let has_room = is_sealed || (broker.gate.has_room() && !was_given_up(&held));
    room.send_if_modified(|room| {
        let before = *room;
        if before != Room::Exhausted {
            *room = if has_room { Room::Enough } else { Room::OnReserve };
        }
        *room != before
    });
}

fn was_given_up(reserve: &async_nats::jetstream::stream::State) -> bool {
    reserve.last_sequence > reserve.messages
}

async fn refill(node: &Node, bytes: u64, newest: u64) -> Option<()> {
    let reserve = &node.broker.reserve;
    let padded = pad(node, PADDING, bytes, newest).await?;
    // There must be room for events beside it.
    let probed = pad(node, PROBE, LEAST_BYTES, padded).await?;
    let seal = put(node, SEAL, Vec::new(), probed).await?;
    reserve.drop_before(PROBE, seal, &Vec::from_iter(padded + 1..=probed)).await;
    Some(())
}

async fn pad(node: &Node, name: &str, bytes: u64, mut newest: u64) -> Option<u64> {
    for _ in 0..bytes.div_ceil(BLOCK_BYTES) {
        newest = put(node, name, vec![0; BLOCK_BYTES as usize], newest).await?;
    }
    Some(newest)
}

/// Gives `None` if the store is full or another node is at it. The next round looks again.
async fn put(node: &Node, name: &str, payload: Vec<u8>, newest: u64) -> Option<u64> {
    let (reserve, message) = (&node.broker.reserve, message(payload).expected_last_sequence(newest));
    match reserve.gate.pass(reserve.publish_once(&reserve.subject(name), message)).await? {
        Ok(stored) => stored.ok()?,
        Err(error) => {
            tracing::debug!("cannot add to the reserve: {error}");
            None
        }
    }
}

/// Whether a checkpoint that was just stored has left room for the record that commits it. If not, it must be taken
/// back: that record would wait for ever, and so would all the writes that could make room.
pub(super) async fn has_margin(node: &Node, partition: Partition, checkpoint_bytes: usize) -> Result<bool> {
    let (shelf, name) = (&node.broker.checkpoints, format!("{partition}-margin"));
    // nats-server 2.9 takes the message that crosses its limit, so only the next one shows whether that did.
    let probes = [vec![0; checkpoint_bytes.min(MOST_MARGIN_BYTES)], Vec::new()];
    let Some(sequences) = shelf.append_all(&name, probes.into_iter()).await? else { return Ok(false) };
    let end = sequences.last().map_or(0, |last| last + 1);
    shelf.drop_before(&name, end, &sequences).await;
    Ok(true)
}
