//! Reads one source ahead of the monitor, decodes its chunks on any thread, and hands them over in order.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::Duration;

use anyhow::{Result, bail};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded, unbounded};
use hypermon_adapters::{Chunk, Error, Reader, Request, Source};
use hypermon_traces::{Crew, Monitor, Prepared, Preparer};

use super::pool::Pool;

/// A decoded chunk.
pub(super) struct Decoded {
    pub bytes_on_disk: u64,
    pub prepared: Prepared,
}

/// `None` at the end, which a failed thread cannot be taken for.
type Outcome = Option<Result<Decoded, Error>>;

pub(super) struct Feed {
    cutter: Arc<Mutex<Cutter>>,
    preparer: Preparer,
    crew: Crew,
    /// One for each chunk that has been asked for, in order.
    promises: VecDeque<Receiver<Outcome>>,
    to_keep: Sender<Sender<Outcome>>,
    spent: Vec<Prepared>,
}

struct Cutter {
    source: Source,
    request: Request,
    reader: Option<Reader>,
    unkept: Receiver<Sender<Outcome>>,
}

impl Cutter {
    fn next(&mut self) -> Result<Option<Chunk>, Error> {
        match &mut self.reader {
            Some(reader) => reader,
            vacant => vacant.insert(self.source.open(&self.request)?),
        }
        .next()
        .transpose()
    }
}

impl Feed {
    /// The source is not opened until a chunk is asked for.
    pub fn new(source: Source, request: Request, monitor: &Monitor) -> Self {
        let (to_keep, unkept) = unbounded();
        let cutter = Arc::new(Mutex::new(Cutter { source, request, reader: None, unkept }));
        let preparer = monitor.preparer().clone();
        Self { cutter, preparer, crew: monitor.crew().clone(), promises: VecDeque::new(), to_keep, spent: Vec::new() }
    }

    /// Another thread will free it, since the monitor's is as a rule the busiest.
    pub fn give_back(&mut self, prepared: Prepared) {
        self.spent.push(prepared);
    }

    /// Has up to this many chunks on their way, and more than half. Asking for several at once wakes threads less
    /// often.
    pub fn read_ahead(&mut self, chunks: usize, pool: &Pool) {
        if self.promises.len() > chunks / 2 {
            return;
        }
        while self.promises.len() < chunks {
            let (keep, promise) = bounded(1);
            self.promises.push_back(promise);
            _ = self.to_keep.send(keep);
            let (cutter, preparer) = (Arc::downgrade(&self.cutter), self.preparer.clone());
            let crew = self.crew.clone();
            let spent = self.spent.pop();
            pool.add(move || {
                drop(spent);
                cutter.upgrade().and_then(|cutter| keep_one(&cutter, &preparer, &crew));
            });
        }
    }

    /// The next chunk, if it comes in time.
    pub fn poll(&mut self, pool: &Pool, patience: Duration) -> Result<Poll<Option<Decoded>>> {
        self.read_ahead(1, pool);
        let decoded = match pool.wait(&self.promises[0], patience) {
            Ok(outcome) => outcome.transpose()?,
            Err(RecvTimeoutError::Timeout) => return Ok(Poll::Pending),
            Err(RecvTimeoutError::Disconnected) => bail!("a reading thread failed"),
        };
        self.promises.pop_front();
        Ok(Poll::Ready(decoded))
    }
}

fn keep_one(cutter: &Mutex<Cutter>, preparer: &Preparer, crew: &Crew) -> Option<()> {
    // The oldest promise and the next chunk are taken under one lock, which is what fixes the order.
    let mut cutter = cutter.lock().ok()?;
    let keep = cutter.unkept.try_recv().ok()?;
    let chunk = crew.in_series(|| cutter.next());
    drop(cutter);
    let decode =
        |chunk: Chunk| Decoded { bytes_on_disk: chunk.bytes_on_disk(), prepared: preparer.prepare(chunk.decode()) };
    keep.send(crew.in_parallel(|| chunk.map(|chunk| chunk.map(decode))).transpose()).ok()
}
