//! A consumer that reads a stream from a position on, and fails sooner than leave a message out.
//!
//! Positions are stored with what was made of the messages, so it is a throwaway that needs no acknowledgements.

use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use async_nats::jetstream::ErrorCode;
use async_nats::jetstream::consumer::{AckPolicy, DeliverPolicy, PullConsumer, pull};
use async_nats::jetstream::stream::{ConsumerErrorKind, Stream};
use futures_util::StreamExt;
use tokio::time::timeout;

const PULL_TIME: Duration = Duration::from_secs(2);

pub(super) struct Cursor {
    stream: Stream,
    consumer: PullConsumer,
    /// The messages that are asked for at once.
    pub batch_size: usize,
    batch: Option<pull::Batch>,
    received: u64,
    received_before_batch: u64,
}

pub(super) struct Delivery {
    pub message: async_nats::Message,
    pub sequence: u64,
    /// In Unix nanoseconds.
    pub stored_at: i128,
}

impl Cursor {
    /// An empty `subject` stands for all.
    pub async fn open(stream: &Stream, subject: &str, after: u64, batch_size: usize) -> Result<Self> {
        let config = pull::Config {
            filter_subject: subject.into(),
            deliver_policy: DeliverPolicy::ByStartSequence { start_sequence: after + 1 },
            ack_policy: AckPolicy::None,
            inactive_threshold: 5 * PULL_TIME,
            memory_storage: true,
            num_replicas: 1,
            ..pull::Config::default()
        };
        let consumer = stream.create_consumer(config).await.map_err(|error| match error.kind() {
            ConsumerErrorKind::JetStream(refusal) if refusal.error_code() == ErrorCode::MAXIMUM_CONSUMERS_LIMIT => {
                anyhow!("NATS allows it no more consumers; raise max_consumers for the account or the stream")
            }
            _ => anyhow!("cannot make a consumer: {error}"),
        })?;
        Ok(Self { stream: stream.clone(), consumer, batch_size, batch: None, received: 0, received_before_batch: 0 })
    }

    /// Gives `None` now and then while all is well and there is nothing to read.
    pub async fn next(&mut self) -> Result<Option<Delivery>> {
        let batch = match &mut self.batch {
            Some(batch) => batch,
            none => {
                self.received_before_batch = self.received;
                let request = self.consumer.batch().max_messages(self.batch_size).expires(PULL_TIME);
                none.insert(request.messages().await.map_err(|error| anyhow!("{error}"))?)
            }
        };
        let next = timeout(2 * PULL_TIME, batch.next()).await.map_err(|_| anyhow!("its consumer does not answer"))?;
        let Some(message) = next.transpose().map_err(|error| anyhow!("{error}"))? else {
            self.batch = None;
            if self.received == self.received_before_batch {
                let info = self.consumer.info().await.map_err(|error| anyhow!("{error}"))?;
                ensure!(info.delivered.consumer_sequence == self.received, "the last message was lost on the way");
            }
            return Ok(None);
        };
        let info = message.info().map_err(|error| anyhow!("{error}"))?;
        self.received += 1;
        ensure!(info.consumer_sequence == self.received, "a message was lost on the way");
        let (sequence, stored_at) = (info.stream_sequence, info.published.unix_timestamp_nanos());
        Ok(Some(Delivery { sequence, stored_at, message: message.message }))
    }
}

impl Drop for Cursor {
    /// It would expire by itself, but counts against the limit on consumers until then.
    fn drop(&mut self) {
        let (stream, name) = (self.stream.clone(), self.consumer.cached_info().name.clone());
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move { _ = stream.delete_consumer(&name).await });
        }
    }
}
