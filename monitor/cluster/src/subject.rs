//! A plain NATS subject as an input to the daemon. Each message is read like the body of `POST /v1/events`.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use async_nats::{Message, Subscriber};
use futures_util::StreamExt;
use hypermon_server::handle::{Handle, Submission};
use hypermon_server::reading::Reading;
use hypermon_server::{Input, Task};
use hypermon_specs::{Batch, Rejected};
use hypermon_traces::Prepared;
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

use super::{Servers, compute};

const NAME: &str = "<nats>";
const MOST_PER_SUBMISSION: usize = 1_024;

pub struct Subject {
    pub servers: Servers,
    pub name: String,
}

impl Input for Subject {
    fn start(self: Box<Self>, runtime: &Runtime, handle: Handle, stopping: CancellationToken) -> Result<Task> {
        Ok(Box::pin(runtime.block_on(self.follow(handle, stopping))?))
    }
}

impl Subject {
    /// Returns once it has subscribed. What it returns ends after `stopping`, with all that had arrived handed over.
    async fn follow(self, handle: Handle, stopping: CancellationToken) -> Result<impl Future<Output = Result<()>>> {
        let is_token = |token: &str| !token.is_empty() && !token.contains(char::is_whitespace);
        ensure!(
            self.name.split('.').all(is_token),
            "`{}` is not a NATS subject, such as logs.web or logs.>",
            self.name
        );
        let meters = handle.meters.clone();
        let on_drop = move || {
            let dropped = meters.dropped_messages.add(1);
            if dropped.is_power_of_two() {
                tracing::warn!("messages come from NATS faster than they are checked; {dropped} have been dropped");
            }
        };
        let client = self.servers.connect(on_drop).await?;
        let subscriber = client.subscribe(self.name.clone()).await.context("cannot subscribe")?;
        client.flush().await.context("cannot subscribe")?;
        tracing::info!("taking the NATS subject {}", self.name);
        Ok(async move {
            let _stays_connected = client;
            read(subscriber, handle, stopping).await
        })
    }
}

async fn read(subscriber: Subscriber, handle: Handle, stopping: CancellationToken) -> Result<()> {
    let (mut messages, mut is_draining) = (subscriber.ready_chunks(MOST_PER_SUBMISSION), false);
    loop {
        let arrived = tokio::select! {
            arrived = messages.next() => arrived,
            () = stopping.cancelled(), if !is_draining => {
                is_draining = true;
                messages.get_mut().unsubscribe().await?;
                continue;
            }
        };
        let (Some(arrived), reading) = (arrived, handle.reading()) else { return Ok(()) };
        let batches = compute(move || arrived.iter().flat_map(|message| decode(&reading, message)).collect()).await?;
        if handle.submit(Submission { batches, ..Submission::default() }).await.is_err() {
            return Ok(());
        }
    }
}

fn decode(reading: &Arc<Reading>, message: &Message) -> Vec<Prepared> {
    reading.decode(NAME, &message.payload).unwrap_or_else(|error| {
        let rejected = vec![Rejected { line: 1, reason: error.to_string() }];
        vec![reading.preparer.prepare(Batch { source: NAME.into(), rejected, ..Batch::default() })]
    })
}
