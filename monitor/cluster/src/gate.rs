//! What a node's requests to the broker pass through.
//!
//! The client would queue a request during an outage, and send it to whatever broker comes back. So none is made
//! until the [pulse](super::pulse) has found the node's own cluster on the present connection.

use std::fmt::Display;
use std::time::Duration;

use hypermon_server::health::Health;
use tokio::sync::watch;

use super::link::Link;

pub(super) const RETRY_WAIT: Duration = Duration::from_millis(200);

pub(super) struct Gate {
    pub link: Link,
    pub health: Health,
    /// The connection on which the cluster is known to be this node's.
    trusted: watch::Sender<Option<u64>>,
    pub room: watch::Sender<Room>,
}

/// In JetStream's store.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Room {
    Enough,
    /// A write has just been refused.
    Exhausted,
    /// The [reserve](super::reserve) has been given up, so that workers can checkpoint.
    OnReserve,
}

impl Gate {
    pub fn new(link: Link, health: Health) -> Self {
        let trusted = watch::Sender::new(Some(link.outages()));
        Self { link, health, trusted, room: watch::Sender::new(Room::Enough) }
    }

    pub fn trust(&self, connection: u64) {
        self.trusted.send_replace(Some(connection));
    }

    /// Holds all requests back until the next pulse.
    pub fn doubt(&self) {
        self.trusted.send_replace(None);
    }

    pub async fn doubted(&self) {
        let _ = self.trusted.subscribe().wait_for(Option::is_none).await;
    }

    pub fn has_room(&self) -> bool {
        *self.room.borrow() == Room::Enough
    }

    pub async fn room_is(&self, wanted: Room) {
        let _ = self.room.subscribe().wait_for(|room| *room == wanted).await;
    }

    /// Waits until the gate is open. Gives `None` if the connection is lost before the request ends.
    pub async fn pass<T>(&self, request: impl Future<Output = T>) -> Option<T> {
        let mut trusted = self.trusted.subscribe();
        let connection = (*trusted.wait_for(|trusted| *trusted == Some(self.link.outages())).await.ok()?)?;
        tokio::select! {
            biased;
            () = self.link.lost(connection) => None,
            outcome = request => Some(outcome),
        }
    }

    /// Repeats an attempt until it succeeds. From its second failure in a row, that is a trouble.
    pub async fn persist<T, E: Display, F: Future<Output = Result<T, E>>>(&self, mut attempt: impl FnMut() -> F) -> T {
        let (mut sensor, mut has_failed) = (self.health.obstacle_sensor(), false);
        loop {
            let failure = match self.pass(attempt()).await {
                Some(Ok(outcome)) => return outcome,
                Some(Err(error)) => Some(self.link.explain(error)),
                None => None,
            };
            match &failure {
                Some(failure) if has_failed => sensor.report(format!("still waiting for NATS: {failure}")),
                Some(failure) => tracing::debug!("NATS failed: {failure}"),
                None => sensor.clear(),
            }
            has_failed = failure.is_some();
            tokio::time::sleep(RETRY_WAIT).await;
        }
    }
}
