//! Looks again and again whether the broker answers, still holds this node's cluster, and knows of a worker.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Error, anyhow};
use async_nats::jetstream::ErrorCode;
use async_nats::jetstream::stream::{LastRawMessageError, LastRawMessageErrorKind};
use tokio::time::sleep;

use super::Node;
use super::broker::{Broker, SETTINGS};
use super::gate::RETRY_WAIT;

const PERIOD: Duration = Duration::from_secs(1);
/// A server that has just started may not know all its streams yet.
const MISSING_FOR: Duration = Duration::from_secs(3);

enum Found {
    Own,
    Another,
    Nothing,
}

/// Ends when the cluster is gone. The node's secret, positions and tickets would be wrong for a new one, so it ends too.
pub(super) async fn until_wiped(broker: &Broker) -> Error {
    let (gate, link) = (&broker.gate, &broker.gate.link);
    let (mut sensor, mut missing_since) = (gate.health.obstacle_sensor(), None);
    loop {
        let connection = link.up().await;
        let found = tokio::select! {
            found = look(broker) => found,
            () = link.lost(connection) => continue,
        };
        match found {
            Ok(Found::Own) => {
                gate.trust(connection);
                sensor.clear();
                missing_since = None;
            }
            Ok(Found::Nothing) if missing_since.get_or_insert_with(Instant::now).elapsed() < MISSING_FOR => {
                gate.doubt();
                sensor.report("NATS no longer holds this cluster");
            }
            Ok(Found::Nothing | Found::Another) => break,
            Err(error) => {
                sensor.report(format!("JetStream does not answer: {}", link.explain(error)));
                if link.is_denied() {
                    // Only a new connection subscribes again.
                    let _ = link.client.force_reconnect().await;
                }
            }
        }
        tokio::select! {
            () = sleep(PERIOD) => {}
            () = link.lost(connection) => {}
            () = gate.doubted() => sleep(RETRY_WAIT).await,
        }
    }
    gate.doubt();
    anyhow!(
        "NATS no longer holds the cluster that this node joined: its store was wiped, or its streams were deleted\n\
         The events taken so far are lost. Bring the store back, or start this node again to join a new cluster."
    )
}

async fn look(broker: &Broker) -> Result<Found, LastRawMessageError> {
    match broker.state.stream.get_last_raw_message_by_subject(&broker.state.subject(SETTINGS)).await {
        Ok(stored) if broker.has_settings(&stored.payload) => Ok(Found::Own),
        Ok(_) => Ok(Found::Another),
        Err(error) => match error.kind() {
            LastRawMessageErrorKind::NoMessageFound => Ok(Found::Nothing),
            LastRawMessageErrorKind::JetStream(refusal) if refusal.error_code() == ErrorCode::STREAM_NOT_FOUND => {
                Ok(Found::Nothing)
            }
            _ => Err(error),
        },
    }
}

/// Events are taken without a worker, but they are not checked.
pub(super) async fn watch_workers(node: Arc<Node>) {
    let broker = &node.broker;
    let (mut sensor, mut none_since) = (broker.gate.health.sensor(), None);
    loop {
        if broker.members.contents().await.messages > 0 {
            none_since = None;
            sensor.clear();
        } else if none_since.get_or_insert_with(Instant::now).elapsed() > broker.settings.lease {
            sensor.report("the cluster has no worker, so events wait unchecked");
        }
        sleep(PERIOD).await;
    }
}
