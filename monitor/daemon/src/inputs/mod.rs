//! The inputs other than HTTP. Each is a future that ends once it has handed over all it has.

pub(super) mod files;
pub(super) mod stdin;
pub(super) mod syslog;

use std::collections::VecDeque;

use anyhow::{Context, Result};
use hypermon_server::handle::{Handle, Outcome, Reply, Submission};
use hypermon_traces::Prepared;
use tokio::sync::oneshot;

/// Enough for an input to decode while the engine works.
const MOST_BYTES_IN_FLIGHT: usize = 8 << 20;
/// A submission counts as at least this, which bounds their number.
const LEAST_BYTES: usize = 128 << 10;

/// Submits from a thread, and holds it back when the engine lags.
struct Pipeline {
    handle: Handle,
    /// Each with its bytes.
    in_flight: VecDeque<(Reply<Outcome>, usize)>,
}

impl Pipeline {
    fn new(handle: Handle) -> Self {
        Self { handle, in_flight: VecDeque::new() }
    }

    /// Returns whether the engine still runs.
    fn submit(&mut self, mut submission: Submission) -> bool {
        submission.batches.iter_mut().for_each(Prepared::note_echoes);
        let bytes = submission.batches.iter().map(Prepared::bytes).sum::<usize>().max(LEAST_BYTES);
        self.in_flight.push_back((self.handle.submit(Submission { replies_early: true, ..submission }), bytes));
        while self.in_flight.len() > 1
            && self.in_flight.iter().map(|(_, bytes)| bytes).sum::<usize>() > MOST_BYTES_IN_FLIGHT
        {
            if !self.wait() {
                return false;
            }
        }
        true
    }

    /// Waits for the oldest submission. Returns whether there was one, and the engine has taken it.
    fn wait(&mut self) -> bool {
        self.in_flight.pop_front().is_some_and(|(oldest, _)| oldest.blocking_recv().is_ok())
    }
}

/// Starts `work` on a thread that does not keep the process from ending.
fn on_thread(work: impl FnOnce() -> Result<()> + Send + 'static) -> impl Future<Output = Result<()>> {
    let (done, outcome) = oneshot::channel();
    std::thread::spawn(move || done.send(work()));
    async { outcome.await.context("a reading thread failed")? }
}
