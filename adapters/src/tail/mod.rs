//! Follows growing files through rotation, truncation and restarts.
//!
//! A file is known by its inode and by checksums of what was read from it. A file and its rotated forms, such as
//! `app.log.1` and `app.log.2.gz`, are one *family*. When a followed file vanishes or no longer holds what was read,
//! the reading goes on in the member of its family that does.

mod checkpoint;
mod content;
mod discovery;
mod follower;
mod identity;
mod mark;
mod succession;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hashbrown::HashSet;
use hypermon_specs::Batch;

pub use checkpoint::Checkpoint;
use discovery::Discovery;
use follower::{Follower, Progress};

use crate::{Error, LineDecoder, Request};

const SCAN_INTERVAL: Duration = Duration::from_millis(100);
/// Looking for files takes at most one part in this many of the time.
const SCAN_SHARE: u32 = 20;
const BATCHES_PER_POLL: usize = 8;

/// Reads each line of some files once, from the start of each file. It never waits for more.
pub struct Tailer {
    request: Request,
    discovery: Discovery,
    /// Within a family, the oldest first.
    followers: Vec<Follower>,
    /// Rotated files that no pattern names and that have not changed since this time are history.
    since: i64,
    next_scan: Instant,
    /// Whose turn it is, and the families in which an older file has more to give in this round.
    turn: usize,
    blocked: HashSet<String>,
    batches: Vec<Batch>,
    reported: Option<Checkpoint>,
}

/// New records, and the checkpoint that lies just after them. Store both in one step.
pub struct Update {
    /// Empty if only the checkpoint has changed.
    pub batches: Vec<Batch>,
    pub checkpoint: Checkpoint,
}

impl Tailer {
    /// Follows files, folders and globs, which need not exist yet.
    pub fn new(patterns: &[PathBuf], request: &Request, checkpoint: Option<Checkpoint>) -> Result<Self, Error> {
        for pattern in patterns {
            LineDecoder::new(request, &pattern.to_string_lossy())?;
        }
        let mut discovery = Discovery::new(patterns, request.0.format.clone())?;
        let (since, positions) = match checkpoint.clone() {
            Some(checkpoint) => checkpoint.open()?,
            None => (discovery.end_of_history(), Vec::new()),
        };
        Ok(Self {
            request: request.clone(),
            discovery,
            followers: positions.into_iter().map(Follower::restore).collect(),
            since,
            next_scan: Instant::now(),
            turn: 0,
            blocked: HashSet::new(),
            batches: Vec::new(),
            reported: checkpoint,
        })
    }

    /// Makes the next poll look for new files at once, as after a file notification.
    pub fn expect_changes(&mut self) {
        self.next_scan = Instant::now();
    }

    /// Reads up to about 2 MB. `None` means that nothing is new, and it is time to wait a few milliseconds.
    ///
    /// A file that cannot be read gets one warning, and is tried again at later polls.
    pub fn poll(&mut self) -> Option<Update> {
        self.poll_except(&|_| false)
    }

    /// Polls, but leaves the files with these names unread for now.
    pub fn poll_except(&mut self, is_paused: &dyn Fn(&str) -> bool) -> Option<Update> {
        let mut changed = false;
        // The second round serves what the end of the first one, or a truncation that it met, left undone.
        for _ in 0..2 {
            if self.turn == 0 && Instant::now() >= self.next_scan {
                self.scan();
                changed = true;
            }
            let from_the_start = self.turn == 0;
            changed |= self.read_round(is_paused);
            if !self.batches.is_empty() || (from_the_start && Instant::now() < self.next_scan) {
                break;
            }
        }
        let checkpoint = changed.then(|| self.checkpoint())?;
        if self.batches.is_empty() && self.reported.as_ref() == Some(&checkpoint) {
            return None;
        }
        self.reported = Some(checkpoint.clone());
        Some(Update { batches: std::mem::take(&mut self.batches), checkpoint })
    }

    /// Deals with the last lines that have no line end, and the messages that lack their last part, at a stop.
    ///
    /// If reading `resumes` from the checkpoint, they wait for their writer, with a warning. Otherwise they are read.
    pub fn stop(&mut self, resumes: bool) -> Option<Update> {
        for follower in &mut self.followers {
            follower.stop(resumes, &self.request, &mut self.batches);
        }
        (!self.batches.is_empty())
            .then(|| Update { batches: std::mem::take(&mut self.batches), checkpoint: self.checkpoint() })
    }

    /// The names of the files that may have more to read right now. Of a family, only the one that is read next.
    pub fn behind(&self) -> Vec<Arc<str>> {
        let mut families = HashSet::new();
        let behind = self.followers.iter().filter(|follower| follower.is_behind).map(|follower| &follower.position);
        behind.filter(|position| families.insert(&position.family)).map(|position| position.name[..].into()).collect()
    }

    /// How many files are open.
    pub fn open_files(&self) -> usize {
        self.followers.iter().filter(|follower| follower.is_open()).count()
    }

    /// Store the first one before relying on it: it tells which rotated files were history at the start.
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint::new(self.since, self.followers.iter().map(|follower| follower.position.clone()).collect())
    }

    fn scan(&mut self) {
        let started = Instant::now();
        succession::update(&mut self.followers, self.discovery.list(), self.since);
        // A listing can miss a file that is being renamed or copied, so a loss takes two.
        if self.followers.iter().any(Follower::is_lost) {
            succession::update(&mut self.followers, self.discovery.list(), self.since);
        }
        self.followers.retain_mut(|follower| follower.tidy(&self.request, &mut self.batches));
        self.next_scan = Instant::now() + SCAN_INTERVAL.max(started.elapsed() * SCAN_SHARE);
    }

    fn read_round(&mut self, is_paused: &dyn Fn(&str) -> bool) -> bool {
        let mut advanced = false;
        while let Some((older, [follower, ..])) = self.followers.split_at_mut_checked(self.turn) {
            if self.batches.len() >= BATCHES_PER_POLL {
                return advanced;
            }
            self.turn += 1;
            if self.blocked.contains(&follower.position.family) {
                continue;
            }
            if is_paused(&follower.position.name) {
                follower.is_behind |= follower.has_changed();
                if follower.is_behind {
                    self.blocked.insert(follower.position.family.clone());
                }
                continue;
            }
            let mut lender = None;
            if follower.is_at_opening() {
                let is_lender = |other: &&mut Follower| other.position.family == follower.position.family;
                lender = older.iter_mut().rfind(is_lender).filter(|lender| lender.position.unfinished.is_some());
            }
            if let Some(lender) = &mut lender {
                lender.lend_to(follower, &self.request);
            }
            let progress = follower.read(&self.request, &mut self.batches);
            if let Some(lender) = lender.filter(|_| !follower.is_at_opening()) {
                lender.end_loan();
            }
            follower.is_behind = progress == Progress::Behind;
            advanced |= progress != Progress::Idle;
            if progress == Progress::Displaced {
                self.next_scan = Instant::now();
            }
            if matches!(progress, Progress::Behind | Progress::Displaced) {
                self.blocked.insert(follower.position.family.clone());
            }
        }
        self.turn = 0;
        self.blocked.clear();
        advanced
    }
}
