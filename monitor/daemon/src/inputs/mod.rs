//! The inputs other than HTTP. Each is a future that ends once it has handed over all it has.

pub(super) mod files;
pub(super) mod stdin;
pub(super) mod syslog;

use std::collections::VecDeque;

use anyhow::{Context, Result};
use hypermon_server::handle::{Handle, Outcome, Reply, Submission};
use tokio::sync::oneshot;

/// Enough for an input to decode while the engine works and writes.
const MOST_IN_FLIGHT: usize = 4;

/// Submits from a thread, and holds it back when the engine lags.
struct Pipeline {
    handle: Handle,
    in_flight: VecDeque<Reply<Outcome>>,
}

impl Pipeline {
    fn new(handle: Handle) -> Self {
        Self { handle, in_flight: VecDeque::new() }
    }

    /// Returns whether the engine still runs.
    fn submit(&mut self, submission: Submission) -> bool {
        self.in_flight.push_back(self.handle.submit(submission));
        self.in_flight.len() < MOST_IN_FLIGHT || self.wait()
    }

    /// Waits for the oldest submission. Returns whether there was one, and the engine has taken it.
    fn wait(&mut self) -> bool {
        self.in_flight.pop_front().is_some_and(|oldest| oldest.blocking_recv().is_ok())
    }
}

/// Starts `work` on a thread that does not keep the process from ending.
fn on_thread(work: impl FnOnce() -> Result<()> + Send + 'static) -> impl Future<Output = Result<()>> {
    let (done, outcome) = oneshot::channel();
    std::thread::spawn(move || done.send(work()));
    async { outcome.await.context("a reading thread failed")? }
}
