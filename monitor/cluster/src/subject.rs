//! A plain NATS subject as an input to the daemon. Each message is read like the body of `POST /v1/events`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use async_nats::Subscriber;
use futures_util::StreamExt;
use hypermon_outcome::words::counted;
use hypermon_server::handle::{Bookmark, Handle, Submission};
use hypermon_server::health::Sensor;
use hypermon_server::reading::loss;
use hypermon_server::{Input, Task};
use hypermon_specs::{Batch, Rejected};
use hypermon_traces::Prepared;
use tokio::runtime::Runtime;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio_util::sync::CancellationToken;

use super::link::Link;
use super::{Servers, compute};

pub(super) const NAME: &str = "<nats>";
pub(super) const MOST_PER_SUBMISSION: usize = 1_024;
const QUEUE_BYTES: usize = 64 << 20;
/// What a queued message takes beside its payload.
pub(super) const OVERHEAD_BYTES: usize = 64;
/// How long after the last drop that still counts as a trouble.
const DROPS_LINGER: Duration = Duration::from_secs(10);

pub struct Subject {
    pub servers: Servers,
    pub name: String,
}

type Queued = (Vec<u8>, OwnedSemaphorePermit);

impl Input for Subject {
    fn start(
        self: Box<Self>,
        runtime: &Runtime,
        handle: Handle,
        _: &[Bookmark],
        stopping: CancellationToken,
    ) -> Result<Task> {
        validate(&self.name)?;
        let (link, subscriber) = runtime.block_on(async {
            let link = self.servers.connect(&handle.health).await?;
            let subscriber = link.client.subscribe(self.name.clone()).await.context("cannot subscribe")?;
            link.client.flush().await.context("cannot subscribe")?;
            anyhow::Ok((link, subscriber))
        })?;
        tracing::info!("taking the NATS subject {}", self.name);
        let (queue, queued) = mpsc::unbounded_channel();
        let losses = Losses { sensor: handle.health.sensor(), handle: handle.clone(), dropped: 0, last_drop: None };
        Ok(Box::pin(async move {
            let (received, submitted) =
                tokio::join!(receive(link, subscriber, queue, losses, stopping), submit(queued, handle));
            received.and(submitted)
        }))
    }
}

fn validate(subject: &str) -> Result<()> {
    let is_token = |token: &str| !token.is_empty() && !token.contains(char::is_whitespace);
    let ends_at_wildcard = !subject.split('.').rev().skip(1).any(|token| token == ">");
    ensure!(
        subject.split('.').all(is_token) && ends_at_wildcard,
        "`{subject}` is not a NATS subject, such as logs.web or logs.>"
    );
    Ok(())
}

/// Never waits for the engine: plain NATS cuts off a subscriber that lags, and does not say how much it missed.
async fn receive(
    link: Link,
    mut subscriber: Subscriber,
    queue: mpsc::UnboundedSender<Queued>,
    mut losses: Losses,
    stopping: CancellationToken,
) -> Result<()> {
    let (room, mut is_draining) = (Arc::new(Semaphore::new(QUEUE_BYTES)), false);
    let mut ticks = tokio::time::interval(Duration::from_millis(100));
    let mut denied = std::pin::pin!(link.denied());
    loop {
        tokio::select! {
            message = subscriber.next() => {
                let Some(message) = message else { break };
                let bytes = (message.payload.len() + OVERHEAD_BYTES).min(QUEUE_BYTES);
                match room.clone().try_acquire_many_owned(bytes as u32) {
                    Ok(room) => _ = queue.send((message.payload.to_vec(), room)),
                    Err(_) => losses.drop_one(),
                }
            }
            _ = ticks.tick() => losses.review(&link),
            denial = &mut denied => bail!("NATS denies this user the subscription, so nothing would come: {denial}"),
            () = stopping.cancelled(), if !is_draining => {
                is_draining = true;
                subscriber.unsubscribe().await?;
            }
        }
    }
    losses.review(&link);
    losses.sum_up();
    Ok(())
}

struct Losses {
    handle: Handle,
    sensor: Sensor,
    dropped: u64,
    last_drop: Option<Instant>,
}

impl Losses {
    fn drop_one(&mut self) {
        self.dropped += 1;
        self.handle.meters.dropped_messages.add(1);
        if self.last_drop.replace(Instant::now()).is_none() {
            self.sensor.report("messages come from NATS faster than they are checked, and some are dropped");
            self.doubt_verdicts("messages came faster than they were checked, and some were dropped");
        }
    }

    fn review(&mut self, link: &Link) {
        let (gaps, outages) = (&self.handle.meters.input_gaps, link.outages());
        if outages > gaps.get() {
            gaps.set(outages);
            tracing::warn!("what is published while the connection to NATS is down is lost, and cannot be counted");
            self.doubt_verdicts("the connection to NATS was down");
        }
        if self.last_drop.take_if(|at| at.elapsed() > DROPS_LINGER).is_some() {
            self.sensor.clear();
            self.sum_up();
        }
    }

    fn doubt_verdicts(&self, reason: &str) {
        let batches = vec![loss(&self.handle.reading().preparer, NAME, 0, reason.into())];
        drop(self.handle.submit(Submission { batches, ..Submission::default() }));
    }

    fn sum_up(&self) {
        let dropped = counted(self.dropped, "message");
        let lost = match (self.dropped, self.handle.meters.input_gaps.get()) {
            (0, 0) => return,
            (_, 0) => dropped,
            (0, gaps) => format!("whatever came during {}", counted(gaps, "outage")),
            (_, gaps) => format!("at least {dropped}, and whatever came during {}", counted(gaps, "outage")),
        };
        tracing::warn!("lost from the NATS subject so far, and never checked: {lost}");
    }
}

async fn submit(mut queued: mpsc::UnboundedReceiver<Queued>, handle: Handle) -> Result<()> {
    let mut messages = Vec::new();
    while queued.recv_many(&mut messages, MOST_PER_SUBMISSION).await > 0 {
        let (payloads, _room): (Vec<_>, Vec<_>) = messages.drain(..).unzip();
        let batches = decode(&handle, payloads).await?;
        if handle.submit(Submission { batches, ..Submission::default() }).await.is_err() {
            break;
        }
    }
    Ok(())
}

pub(super) async fn decode(handle: &Handle, payloads: Vec<Vec<u8>>) -> Result<Vec<Prepared>> {
    let reading = handle.reading();
    let decode_one = move |payload: Vec<u8>| {
        reading.decode(NAME, &payload).unwrap_or_else(|error| {
            let rejected = vec![Rejected { line: 1, reason: error.to_string() }];
            vec![reading.preparer.prepare(Batch { source: NAME.into(), rejected, ..Batch::default() })]
        })
    };
    compute(move || payloads.into_iter().flat_map(decode_one).collect()).await
}
