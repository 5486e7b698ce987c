//! Reads a subject from a position on, in order and with nothing left out, across restarts of the broker.
//!
//! Positions live in checkpoints, so the consumer is a throwaway that needs no acknowledgements.

use std::fmt::Display;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use async_nats::jetstream::consumer::{AckPolicy, DeliverPolicy, pull};
use futures_util::StreamExt;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use super::broker::Shelf;

/// The messages that are asked for at once, and that may wait to be taken.
const BATCH: usize = 16;
const PULL_TIME: Duration = Duration::from_secs(2);
const RETRY_WAIT: Duration = Duration::from_millis(200);

/// Gives payloads with their sequence numbers, until it is dropped.
pub(super) type Reader = mpsc::Receiver<(Vec<u8>, u64)>;

pub(super) fn read(shelf: &Shelf, name: impl Display, after: u64) -> Reader {
    let (out, reader) = mpsc::channel(BATCH);
    let mut pump = Pump { subject: shelf.subject(name), shelf: shelf.clone(), after, out: out.clone() };
    tokio::spawn(async move {
        loop {
            tokio::select! {
                () = out.closed() => return,
                Err(error) = pump.run() => tracing::debug!("reading afresh: {error}"),
            }
            sleep(RETRY_WAIT).await;
        }
    });
    reader
}

struct Pump {
    shelf: Shelf,
    subject: String,
    after: u64,
    out: mpsc::Sender<(Vec<u8>, u64)>,
}

impl Pump {
    async fn run(&mut self) -> Result<()> {
        let config = pull::Config {
            filter_subject: self.subject.clone(),
            deliver_policy: DeliverPolicy::ByStartSequence { start_sequence: self.after + 1 },
            ack_policy: AckPolicy::None,
            inactive_threshold: 5 * PULL_TIME,
            memory_storage: true,
            num_replicas: 1,
            ..pull::Config::default()
        };
        let (mut consumer, mut received) = (self.shelf.stream.create_consumer(config).await?, 0);
        loop {
            let mut batch = consumer.batch().max_messages(BATCH).expires(PULL_TIME).messages().await?;
            let before = received;
            while let Some(message) = timeout(2 * PULL_TIME, batch.next()).await? {
                let message = message.map_err(|error| anyhow!(error))?;
                let info = message.info().map_err(|error| anyhow!(error))?;
                received += 1;
                ensure!(info.consumer_sequence == received, "a message was lost on the way");
                if info.stream_sequence > self.after {
                    self.after = info.stream_sequence;
                    self.out.send((message.payload.to_vec(), self.after)).await?;
                }
            }
            if received == before {
                let sent = consumer.info().await?.delivered.consumer_sequence;
                ensure!(sent == received, "the last message was lost on the way");
            }
        }
    }
}
