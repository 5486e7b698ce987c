//! Passes findings on to standard output and the webhook. Each has a thread, so that neither holds up the other.

mod webhook;

use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use hypermon_output::Printer;
use hypermon_server::feed::Feed;
use hypermon_server::handle::Handle;
use tokio::runtime::Handle as Runtime;
use tokio_util::sync::CancellationToken;
pub use webhook::Webhook;

const FINDINGS_PER_FLUSH: usize = 1_000;
/// How long the webhook gets to catch up when the daemon stops.
const LAST_CALL: Duration = Duration::from_secs(2);

type Output = Box<dyn Printer + Send>;

pub struct Alerts {
    feed: Arc<Feed>,
    printing: JoinHandle<Result<Output>>,
    posting: Option<JoinHandle<()>>,
}

impl Alerts {
    /// A failure to print cancels `stopping`.
    pub fn start(handle: &Handle, printer: Output, webhook: Option<Webhook>, stopping: &CancellationToken) -> Self {
        let (feed, runtime, stopping) = (handle.feed.clone(), Runtime::current(), stopping.clone());
        let printing = thread::spawn(move || {
            let _stops_the_daemon = stopping.drop_guard();
            runtime.block_on(print(&feed, printer)).inspect_err(|_| feed.close())
        });
        let posting = webhook.map(|webhook| {
            let (handle, runtime) = (handle.clone(), Runtime::current());
            thread::spawn(move || runtime.block_on(webhook.deliver(&handle.feed, &handle.meters)))
        });
        Self { feed: handle.feed.clone(), printing, posting }
    }

    /// Waits for the last findings to go out, and gives the printer back.
    pub fn finish(self) -> Result<Output> {
        self.feed.close();
        let started = Instant::now();
        while self.posting.as_ref().is_some_and(|posting| !posting.is_finished()) {
            if started.elapsed() > LAST_CALL {
                let count = self.feed.after(self.feed.posted.get(), usize::MAX).len();
                tracing::warn!("the webhook has not taken the last {count} findings; with --state they are sent later");
                break;
            }
            thread::sleep(Duration::from_millis(5));
        }
        self.printing.join().map_err(|_| anyhow!("printing the findings failed"))?
    }
}

/// A closed pipe ends `check` quietly, as `| head` wants. A daemon that ends for it must say so.
pub fn cannot_print(error: std::io::Error) -> anyhow::Error {
    anyhow!("stopping, since it cannot write to standard output: {error}")
}

async fn print(feed: &Feed, mut printer: Output) -> Result<Output> {
    loop {
        let findings = feed.next_after(feed.printed.get(), FINDINGS_PER_FLUSH).await;
        let Some(last) = findings.last() else { return Ok(printer) };
        for announced in &findings {
            printer.finding(&announced.finding()?, announced.is_accepted()).map_err(cannot_print)?;
        }
        printer.flush().map_err(cannot_print)?;
        feed.printed.set(last.cursor);
    }
}
