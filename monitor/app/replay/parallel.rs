//! Reads sources one after another, decodes their chunks on every core, and hands them over in order.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use crossbeam_channel::{Receiver, RecvTimeoutError, bounded};
use hypermon_adapters::{Chunk, Error, Request, Source};
use hypermon_traces::Preparer;

use super::{Piece, Run};

/// How long a pipe may be quiet before the verdicts are brought up to date.
const PATIENCE: Duration = Duration::from_millis(200);
const THREAD_FAILED: &str = "a reading thread failed";
const CHUNKS_AHEAD_PER_THREAD: usize = 8;

pub(super) fn read(run: &mut Run<'_>, threads: usize) -> Result<()> {
    let has_pipe = run.sources.iter().any(|source| source.size().is_none());
    let pieces = start(run.sources.to_vec(), run.request.clone(), run.monitor.preparer(), threads);
    loop {
        let promise = match pieces.recv_timeout(PATIENCE) {
            Ok(promise) => promise,
            Err(RecvTimeoutError::Disconnected) => bail!(THREAD_FAILED),
            Err(RecvTimeoutError::Timeout) => {
                if has_pipe {
                    run.monitor.settle();
                    run.pass_on_findings()?;
                }
                continue;
            }
        };
        let Some(piece) = promise.recv().context(THREAD_FAILED)?.transpose()? else { return Ok(()) };
        run.count(&piece);
        run.monitor.push(piece.prepared);
        run.pass_on_findings()?;
    }
}

/// A piece that some thread is still decoding, or `None` at the end, which a failed thread cannot be taken for.
type Promise = Receiver<Option<Result<Piece, Error>>>;

fn start(sources: Vec<Source>, request: Request, preparer: &Preparer, threads: usize) -> Receiver<Promise> {
    let chunks_of = move |(place, source): (usize, Source)| {
        let (reader, failure) =
            source.open(&request).map_or_else(|error| (None, Some(Err(error))), |reader| (Some(reader), None));
        reader.into_iter().flatten().chain(failure).map(move |chunk: Result<Chunk, Error>| (place, chunk))
    };
    let chunks = Arc::new(Mutex::new(sources.into_iter().enumerate().flat_map(chunks_of)));
    let (promises, in_order) = bounded(threads * CHUNKS_AHEAD_PER_THREAD);
    for _ in 0..threads {
        let (chunks, promises, preparer) = (chunks.clone(), promises.clone(), preparer.clone());
        // Not joined: after an error, one may be waiting on standard input.
        std::thread::spawn(move || {
            while let Ok(mut chunks) = chunks.lock() {
                let (next, (keep, promise)) = (chunks.next(), bounded(1));
                // The promise is queued under the lock, which is what fixes the order.
                let goes_on = promises.send(promise).is_ok() && next.is_some();
                drop(chunks);
                let piece = next.map(|(place, chunk)| chunk.map(|chunk| Piece::new(place, chunk, &preparer)));
                if keep.send(piece).is_err() || !goes_on {
                    break;
                }
            }
        });
    }
    in_order
}
