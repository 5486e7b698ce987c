//! A replay within a limit of memory. Shaped traces go to a disk, and are judged at the end, a part at a time.
//!
//! `depot` deals the traces to `piles`. Each property is a `job`, which its `bench` has an ordinary panel judge in
//! *loads*: some `blocks` of traces that fit in memory together. Every tuple that could decide the property meets in
//! some load. Where the traces of a tuple may be in any piles, `lots` first makes a shortlist of them.

mod bench;
mod blocks;
mod depot;
mod gatherer;
mod item;
mod job;
mod load;
mod lots;
mod piles;
mod places;
mod surveying;
#[cfg(test)]
mod tests;
mod values;

use std::sync::Arc;

use anyhow::{Result, ensure};
use hypermon_outcome::Verdict;
use hypermon_specs::Spec;

pub use piles::Disk;

use crate::examiner::Appoint;
use crate::options::Options;
use crate::outbox::Outbox;
use crate::thresholds;
use bench::Bench;
use depot::Depot;
use job::Job;
use piles::Piles;

/// The program itself, and the chunks that are being read.
const FIXED_BYTES: usize = if thresholds::ARE_TINY { 0 } else { 24 << 20 };
/// Of the rest, the share for a load. Tables that double, and the allocator, need the other part.
const LOAD_SHARE: f64 = 0.5;
/// The share for what shaping holds, which is let go before the first load.
const SHAPING_SHARE: f64 = 0.85;

pub(crate) struct Spill {
    piles: Piles,
    /// One for each scope.
    depots: Vec<Depot>,
    jobs: Vec<Job>,
    room: usize,
    /// Of all properties that read traces, once they are judged.
    pub verdicts: Vec<Verdict>,
    pub failure: Option<anyhow::Error>,
}

impl Spill {
    pub fn new(spec: &Arc<Spec>, options: &Options, limit: usize, disk: Box<dyn Disk>) -> Self {
        let mut piles = Piles::new(disk, limit);
        let mut depots: Vec<Depot> = spec.scopes.iter().map(|_| Depot::default()).collect();
        let jobs = Job::all(spec, options, &mut depots, &mut piles);
        Self { piles, depots, jobs, room: limit.saturating_sub(FIXED_BYTES), verdicts: Vec::new(), failure: None }
    }

    pub fn stream(&mut self, scope: usize) -> impl crate::Stream {
        self.depots[scope].onto(&mut self.piles)
    }

    /// Fails if the disk has, or if shaping holds too much.
    pub fn validate(&mut self, shaping_bytes: usize) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err)?;
        self.piles.take_failure()?;
        let held = shaping_bytes + self.depots.iter().map(Depot::bytes).sum::<usize>();
        ensure!(
            held as f64 <= self.room as f64 * SHAPING_SHARE,
            "the traces that have not ended, and the events that wait for `order by time` or `step every`, do not fit \
             in `--max-memory`; raise it, or end traces with `end when` or `end after`"
        );
        Ok(())
    }

    pub fn judge(&mut self, options: &Options, kinds: &'static [Appoint], outbox: &mut Outbox) -> Result<()> {
        self.depots.iter_mut().for_each(Depot::close);
        self.piles.take_failure()?;
        let room = (self.room as f64 * LOAD_SHARE) as usize;
        for job in &self.jobs {
            self.verdicts.extend(Bench::new(job, &mut self.piles, options, kinds, room).judge(outbox)?);
        }
        Ok(())
    }
}
