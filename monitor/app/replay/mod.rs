//! Replays files and pipes through a monitor.

mod audit;
mod feed;
mod merge;
mod pool;

use std::task::Poll;
use std::time::{Duration, Instant};

use anyhow::Result;
use hypermon_adapters::{Request, Source};
use hypermon_traces::{Finding, Prepared};

use crate::monitor::Monitor;
pub(crate) use audit::{Audit, describe_skipped};
use feed::{Feed, Piece};
use pool::Pool;

/// How often the verdicts are brought up to date while a pipe leaves the monitor all but idle.
const PATIENCE: Duration = Duration::from_millis(200);
const IDLE_SHARE: f64 = 0.9;
const PIECES_AHEAD_PER_THREAD: usize = 8;
const FILES_AHEAD_PER_THREAD: usize = 2;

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
    let pipes = sources.iter().filter(|source| source.size().is_none()).count();
    let mut run = Run {
        request: crate::monitor::request(monitor.spec()),
        feeds: sources.iter().map(|_| None).collect(),
        pool: Pool::new(threads, pipes),
        idleness: (pipes > 0).then(|| (Instant::now(), Duration::ZERO)),
        audit: Audit::new(sources),
        monitor,
        sources,
        threads,
        listener,
    };
    if by_time { merge::read(&mut run) } else { run.read_in_order() }?;
    run.monitor.finish();
    run.pass_on_findings()?;
    Ok(run.audit)
}

struct Run<'a> {
    monitor: &'a mut Monitor,
    sources: &'a [Source],
    request: Request,
    /// Per source, while it is being read.
    feeds: Vec<Option<Feed>>,
    pool: Pool,
    threads: usize,
    /// If there is a pipe: since when the monitor has waited how long.
    idleness: Option<(Instant, Duration)>,
    listener: &'a mut dyn Listener,
    audit: Audit,
}

impl Run<'_> {
    fn read_in_order(&mut self) -> Result<()> {
        for place in 0..self.sources.len() {
            self.look_ahead(place..self.sources.len());
            // Most files of a folder are short, so the way ahead grows with what has come.
            let mut ahead = 2;
            while let Some(prepared) = self.take(place, ahead)? {
                self.monitor.push(prepared);
                self.pass_on_findings()?;
                ahead = (ahead + 1).min(self.threads * PIECES_AHEAD_PER_THREAD);
            }
        }
        Ok(())
    }

    fn feed(&mut self, place: usize) -> (&mut Feed, &Pool) {
        let new = || Feed::new(self.sources[place].clone(), self.request.clone(), self.monitor.preparer().clone());
        (self.feeds[place].get_or_insert_with(new), &self.pool)
    }

    /// Starts on the first few of these sources. A pipe is left until its turn.
    fn look_ahead(&mut self, places: impl Iterator<Item = usize>) {
        let sources = self.sources;
        for place in places.take(self.threads * FILES_AHEAD_PER_THREAD).filter(|&place| sources[place].size().is_some())
        {
            let (feed, pool) = self.feed(place);
            feed.read_ahead(1, pool);
        }
    }

    /// A source's next records, which the monitor must be given. `ahead` more pieces are read meanwhile.
    fn take(&mut self, place: usize, ahead: usize) -> Result<Option<Prepared>> {
        let Some(piece) = self.next_piece(place)? else {
            self.feeds[place] = None;
            return Ok(None);
        };
        let (feed, pool) = self.feed(place);
        feed.read_ahead(ahead, pool);
        self.audit.count(place, &piece.prepared);
        self.listener.progress(piece.bytes_on_disk);
        Ok(Some(piece.prepared))
    }

    fn next_piece(&mut self, place: usize) -> Result<Option<Piece>> {
        loop {
            let ((feed, pool), asked) = (self.feed(place), Instant::now());
            let polled = feed.poll(pool, PATIENCE)?;
            self.settle_if_idle(asked.elapsed())?;
            if let Poll::Ready(piece) = polled {
                return Ok(piece);
            }
        }
    }

    fn settle_if_idle(&mut self, just_waited: Duration) -> Result<()> {
        let Some((since, waited)) = &mut self.idleness else { return Ok(()) };
        *waited += just_waited;
        if since.elapsed() < PATIENCE {
            return Ok(());
        }
        if *waited >= since.elapsed().mul_f64(IDLE_SHARE) {
            self.monitor.settle();
            self.pass_on_findings()?;
        }
        self.idleness = Some((Instant::now(), Duration::ZERO));
        Ok(())
    }

    fn pass_on_findings(&mut self) -> Result<()> {
        let findings = self.monitor.take_findings();
        if findings.is_empty() { Ok(()) } else { self.listener.findings(findings) }
    }
}
