//! Runs the inputs until a signal, and stops them in order.

use std::pin::Pin;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::runtime::Runtime;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::handle::{Bookmark, Handle};
use crate::health::watch_descriptors;
use crate::signals::{Signal, Signals, exit_at_once};

/// How long the inputs get to hand over what they have when the daemon stops.
const DRAIN_TIME: Duration = Duration::from_secs(8);

/// After a stop signal, how long the engine and standard output may both stand still.
const STILL_TIME: Duration = Duration::from_secs(7);
const LOOK_EVERY: Duration = Duration::from_millis(250);

/// A running input. It ends after `stopping`, once it has handed over all that it has.
pub type Task = Pin<Box<dyn Future<Output = Result<()>> + Send>>;

/// An input from another crate, such as a NATS subject.
pub trait Input {
    /// Returns once nothing that is sent from now on would be missed.
    fn start(
        self: Box<Self>,
        runtime: &Runtime,
        handle: Handle,
        bookmarks: &[Bookmark],
        stopping: CancellationToken,
    ) -> Result<Task>;
}

/// Passes signals on until it is time to stop; then drains the inputs, and stops the engine after them.
pub async fn supervise(
    mut tasks: JoinSet<Result<()>>,
    mut signals: Signals,
    handle: Handle,
    stopping: CancellationToken,
) -> Result<()> {
    let flatten = |ended: Result<Result<()>, _>| ended.context("an input failed")?;
    tokio::spawn(watch_descriptors(handle.health.sensor()));
    tokio::spawn(watch_engine(handle.clone()));
    let mut outcome = Ok(());
    while outcome.is_ok() {
        tokio::select! {
            signal = signals.next() => match signal {
                Signal::Reload => handle.reload(),
                Signal::Stop => {
                    tokio::spawn(exit_if_stuck(handle.clone()));
                    break;
                }
            },
            ended = tasks.join_next() => match ended {
                Some(ended) => outcome = flatten(ended),
                None => break,
            },
            () = stopping.cancelled() => break,
        }
    }
    stopping.cancel();
    tokio::spawn(signals.exit_at_next_stop());
    let drained = tokio::time::timeout(DRAIN_TIME, async {
        while let Some(ended) = tasks.join_next().await {
            outcome = std::mem::replace(&mut outcome, Ok(())).and(flatten(ended));
        }
    });
    if drained.await.is_err() {
        tracing::warn!("some input was still busy {} s after the stop, and is cut off", DRAIN_TIME.as_secs());
    }
    handle.stop();
    outcome
}

async fn watch_engine(handle: Handle) {
    let mut sensor = handle.health.sensor();
    loop {
        if handle.is_stuck() {
            sensor.report("the monitor has been held up for over 5 s, so events wait and verdicts are stale");
        } else {
            sensor.clear();
        }
        tokio::time::sleep(LOOK_EVERY).await;
    }
}

/// That is as safe as a kill: what was acknowledged is stored.
async fn exit_if_stuck(handle: Handle) {
    let mut printed = handle.feed.printed.get();
    let mut printed_at = Instant::now();
    while handle.pulse.silence().min(printed_at.elapsed()) < STILL_TIME {
        tokio::time::sleep(LOOK_EVERY).await;
        if printed != handle.feed.printed.get() {
            printed = handle.feed.printed.get();
            printed_at = Instant::now();
        }
    }
    exit_at_once("stopped without last verdicts, since a slow plan or an unread standard output held it up");
}
