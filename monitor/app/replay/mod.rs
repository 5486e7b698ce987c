//! Replays files and pipes through a monitor.

mod audit;
mod merge;
mod parallel;

use anyhow::Result;
use hypermon_adapters::{Chunk, Request, Source};
use hypermon_traces::{Finding, Prepared, Preparer};

use crate::monitor::Monitor;
pub(crate) use audit::{Audit, describe_skipped};

/// Hears of a replay as it goes.
pub(crate) trait Listener {
    fn findings(&mut self, findings: Vec<Finding>) -> Result<()>;
    /// This many more bytes of the sources have been read.
    fn progress(&mut self, bytes: u64);
}

/// Reads all of `sources` and ends the input. What is found does not depend on `threads`.
pub(crate) fn replay(
    monitor: &mut Monitor,
    sources: &[Source],
    threads: usize,
    listener: &mut dyn Listener,
) -> Result<Audit> {
    let by_time = sources.len() > 1 && monitor.spec().scopes.iter().any(|scope| scope.clock.is_running());
    let (request, audit) = (crate::monitor::request(monitor.spec()), Audit::new(sources));
    let mut run = Run { monitor, sources, request, listener, audit };
    if by_time { merge::read(&mut run) } else { parallel::read(&mut run, threads) }?;
    run.monitor.finish();
    run.pass_on_findings()?;
    Ok(run.audit)
}

struct Run<'a> {
    monitor: &'a mut Monitor,
    sources: &'a [Source],
    request: Request,
    listener: &'a mut dyn Listener,
    audit: Audit,
}

/// A decoded chunk.
struct Piece {
    /// Of its source.
    place: usize,
    bytes_on_disk: u64,
    prepared: Prepared,
}

impl Piece {
    fn new(place: usize, chunk: Chunk, preparer: &Preparer) -> Self {
        Self { place, bytes_on_disk: chunk.bytes_on_disk(), prepared: preparer.prepare(chunk.decode()) }
    }
}

impl Run<'_> {
    fn count(&mut self, piece: &Piece) {
        self.audit.count(piece.place, &piece.prepared);
        self.listener.progress(piece.bytes_on_disk);
    }

    fn pass_on_findings(&mut self) -> Result<()> {
        let findings = self.monitor.take_findings();
        if findings.is_empty() { Ok(()) } else { self.listener.findings(findings) }
    }
}
