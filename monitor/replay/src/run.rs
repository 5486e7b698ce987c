//! Takes the chunks of the sources in their order, and gives them to the monitor.

use std::task::Poll;
use std::time::{Duration, Instant};

use anyhow::Result;
use hypermon_adapters::{Request, Source};
use hypermon_core::Monitor;
use hypermon_outcome::Finding;
use hypermon_traces::Prepared;

use super::feed::{Decoded, Feed};
use super::pool::Pool;

/// How often the verdicts are brought up to date while a pipe leaves the monitor all but idle.
const PATIENCE: Duration = Duration::from_millis(200);
const IDLE_SHARE: f64 = 0.9;
const PIECES_AHEAD_PER_THREAD: usize = 8;
/// Enough for threads to share, and few enough to stay in the cache.
const PIECES_PER_WAVE: usize = 8;
const FILES_AHEAD_PER_THREAD: usize = 2;

pub(super) struct Listener<'a> {
    /// Hears often, even of none, so that it can stop the run.
    pub findings: &'a (dyn Fn(Vec<Finding>) -> Result<()> + Sync),
    /// This many more bytes of the sources have been read.
    pub progress: &'a (dyn Fn(u64) + Sync),
}

pub(super) struct Run<'a> {
    pub monitor: &'a mut Monitor,
    pub sources: &'a [Source],
    request: Request,
    /// Per source, while it is being read.
    feeds: Vec<Option<Feed>>,
    pool: Pool,
    threads: usize,
    /// If there is a pipe: since when the monitor has waited how long.
    idleness: Option<(Instant, Duration)>,
    listener: Listener<'a>,
    /// Per source.
    has_records: Vec<bool>,
}

impl<'a> Run<'a> {
    pub fn new(monitor: &'a mut Monitor, sources: &'a [Source], listener: Listener<'a>) -> Self {
        let threads = monitor.crew().threads();
        let pipes = sources.iter().filter(|source| source.size().is_none()).count();
        Self {
            request: hypermon_core::request(monitor.spec()),
            feeds: sources.iter().map(|_| None).collect(),
            pool: Pool::new(monitor.crew(), pipes),
            idleness: (pipes > 0).then(|| (Instant::now(), Duration::ZERO)),
            has_records: vec![false; sources.len()],
            monitor,
            sources,
            threads,
            listener,
        }
    }

    pub fn read_in_order(&mut self) -> Result<()> {
        let mut wave = Vec::new();
        for place in 0..self.sources.len() {
            self.look_ahead(place..self.sources.len());
            // Most files of a folder are short, so the way ahead grows with what has come.
            let mut ahead = 2;
            while let Some(prepared) = self.take(place, ahead)? {
                wave.push(prepared);
                if wave.len() == PIECES_PER_WAVE || !self.monitor.takes_waves() {
                    self.push(&mut wave)?;
                    wave.drain(..).for_each(|prepared| self.feed(place).0.give_back(prepared));
                }
                ahead = (ahead + 1).min(self.threads * PIECES_AHEAD_PER_THREAD);
            }
        }
        self.push(&mut wave)
    }

    fn push(&mut self, wave: &mut [Prepared]) -> Result<()> {
        self.monitor.crew().clone().in_series(|| self.monitor.push_wave(wave));
        self.pass_on_findings()
    }

    fn feed(&mut self, place: usize) -> (&mut Feed, &Pool) {
        let new = || Feed::new(self.sources[place].clone(), self.request.clone(), self.monitor);
        (self.feeds[place].get_or_insert_with(new), &self.pool)
    }

    /// Starts on the first few of these sources. A pipe is left until its turn.
    pub fn look_ahead(&mut self, places: impl Iterator<Item = usize>) {
        let sources = self.sources;
        for place in places.take(self.threads * FILES_AHEAD_PER_THREAD).filter(|&place| sources[place].size().is_some())
        {
            let (feed, pool) = self.feed(place);
            feed.read_ahead(1, pool);
        }
    }

    /// A source's next records, which the monitor must be given. `ahead` more chunks are read meanwhile.
    pub fn take(&mut self, place: usize, ahead: usize) -> Result<Option<Prepared>> {
        let Some(decoded) = self.next_chunk(place)? else {
            self.feeds[place] = None;
            return Ok(None);
        };
        let (feed, pool) = self.feed(place);
        feed.read_ahead(ahead, pool);
        self.has_records[place] |= decoded.prepared.records() > 0;
        (self.listener.progress)(decoded.bytes_on_disk);
        Ok(Some(decoded.prepared))
    }

    /// The time of a file's first record. The file is closed again.
    pub fn first_time(&mut self, place: usize) -> Result<Option<f64>> {
        let decoded = self.next_chunk(place)?;
        self.feeds[place] = None;
        Ok(decoded.and_then(|decoded| self.monitor.first_time(&decoded.prepared)))
    }

    fn next_chunk(&mut self, place: usize) -> Result<Option<Decoded>> {
        loop {
            let ((feed, pool), asked) = (self.feed(place), Instant::now());
            let polled = feed.poll(pool, PATIENCE)?;
            self.settle_if_idle(asked.elapsed())?;
            if let Poll::Ready(decoded) = polled {
                return Ok(decoded);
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

    pub fn empty_sources(&self) -> Vec<Source> {
        let sources = self.sources.iter().zip(&self.has_records);
        sources.filter(|(_, has_records)| !**has_records).map(|(source, _)| source.clone()).collect()
    }

    pub fn pass_on_findings(&mut self) -> Result<()> {
        self.monitor.validate_spill()?;
        (self.listener.findings)(self.monitor.take_findings())
    }
}
