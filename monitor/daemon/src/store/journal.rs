//! Writes to the store on threads of its own, so that the engine need not wait for the disk.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use crossbeam_channel::{Receiver, Sender, bounded};

use super::{Draft, Entry, Store};

/// The engine waits once so many commits do, or so many bytes. That is enough to go on during a slow sync.
const MOST_UNWRITTEN: usize = 128;
const MOST_UNWRITTEN_BYTES: usize = 4 << 20;
/// A new snapshot catches up with the log so often, before commits must wait for it to take the rest.
const CATCH_UPS: usize = 3;

pub(crate) struct Journal {
    /// The parts of the next commit's payload.
    uncommitted: Vec<Vec<u8>>,
    commits: Sender<Commit>,
    /// Of the commits since the writer last took all that waited.
    unwritten_bytes: usize,
    writer: JoinHandle<()>,
    shared: Arc<Shared>,
    compaction: Option<JoinHandle<()>>,
}

struct Commit {
    parts: Vec<Vec<u8>>,
    /// It is dropped without being called if the payload cannot be stored.
    when_stored: Box<dyn FnOnce() + Send>,
}

struct Shared {
    store: Mutex<Store>,
    /// After the first, nothing more is written.
    failure: OnceLock<String>,
    /// Those of the store, to be read without waiting for it.
    bytes: AtomicU64,
    snapshot_bytes: AtomicU64,
    stops_compacting: AtomicBool,
}

impl Shared {
    fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn validate(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |failure| Err(anyhow!("{failure}")))
    }

    fn change(&self, change: impl FnOnce(&mut Store) -> Result<()>) -> Result<()> {
        let mut store = self.store();
        self.validate()?;
        if let Err(error) = change(&mut store) {
            _ = self.failure.set(format!("{error:#}"));
        }
        self.bytes.store(store.length, Relaxed);
        self.snapshot_bytes.store(store.snapshot_bytes, Relaxed);
        self.validate()
    }

    /// All that waits shares one frame and one sync.
    fn write(&self, commits: &Receiver<Commit>) {
        for first in commits {
            let group: Vec<Commit> = std::iter::once(first).chain(commits.try_iter().take(MOST_UNWRITTEN)).collect();
            let payloads: Vec<&[u8]> = group.iter().flat_map(|commit| &commit.parts).map(Vec::as_slice).collect();
            if self.change(|store| store.commit(&payloads)).is_ok() {
                group.into_iter().for_each(|commit| (commit.when_stored)());
            }
        }
    }

    /// `snapshot` covers the store's first `covered` bytes. Commits go on meanwhile.
    fn compact(&self, snapshot: impl Iterator<Item = Entry<'static>>, mut covered: u64) -> Result<()> {
        let (path, draft_path, failure) = {
            let folder = &self.store().folder;
            (folder.file(), folder.draft(), folder.write_failure())
        };
        // A commit's sync may have to wait for whatever else is unwritten, so that is kept little.
        let between_frames = |file: &File| match self.stops_compacting.load(Relaxed) {
            true => Err(io::ErrorKind::Interrupted.into()),
            false => file.sync_data(),
        };
        let write = || {
            let mut log = File::open(path)?;
            log.seek(SeekFrom::Start(covered))?;
            let mut draft = Draft::write(draft_path, snapshot, between_frames)?;
            for _ in 0..CATCH_UPS {
                let length = self.bytes.load(Relaxed);
                draft.copy(&mut log, length - covered)?;
                covered = length;
            }
            io::Result::Ok((draft, log))
        };
        let written = write();
        if self.stops_compacting.load(Relaxed) {
            return Ok(());
        }
        self.change(|store| {
            store.ensure_in_place()?;
            let (mut draft, mut log) = written.context(failure.clone())?;
            draft.copy(&mut log, store.length - covered).context(failure)?;
            store.replace_by(draft)
        })
    }
}

impl Journal {
    pub fn new(store: Store) -> Self {
        let shared = Arc::new(Shared {
            failure: OnceLock::new(),
            bytes: store.length.into(),
            snapshot_bytes: store.snapshot_bytes.into(),
            stops_compacting: false.into(),
            store: Mutex::new(store),
        });
        let (commits, unwritten) = bounded(MOST_UNWRITTEN);
        let of_writer = shared.clone();
        let writer = thread::spawn(move || of_writer.write(&unwritten));
        Self { uncommitted: Vec::new(), commits, unwritten_bytes: 0, writer, shared, compaction: None }
    }

    pub fn log(&mut self, entry: &Entry<'_>) {
        if self.uncommitted.is_empty() {
            self.uncommitted.push(Vec::new());
        }
        self.uncommitted.last_mut().into_iter().for_each(|part| entry.append_to(part));
    }

    pub fn log_encoded(&mut self, entry: Vec<u8>) {
        self.uncommitted.push(entry);
    }

    /// Has all that was logged made durable together. It fails if an earlier commit has.
    pub fn commit(&mut self, when_stored: impl FnOnce() + Send + 'static) -> Result<()> {
        let commit = Commit { parts: std::mem::take(&mut self.uncommitted), when_stored: Box::new(when_stored) };
        while self.unwritten_bytes > MOST_UNWRITTEN_BYTES && !self.commits.is_empty() && !self.writer.is_finished() {
            thread::sleep(Duration::from_micros(200));
        }
        if self.commits.is_empty() {
            self.unwritten_bytes = 0;
        }
        self.unwritten_bytes += commit.parts.iter().map(Vec::len).sum::<usize>();
        if self.commits.send(commit).is_err() {
            bail!("the thread that writes the state has failed");
        }
        self.shared.validate()
    }

    /// Commits, and waits for that.
    pub fn flush(&mut self) -> Result<()> {
        let (stored, confirmation) = bounded(1);
        self.commit(move || _ = stored.send(()))?;
        let confirmed = confirmation.recv();
        self.shared.validate()?;
        confirmed.context("the thread that writes the state has failed")
    }

    /// The snapshot must cover whatever was logged, and no commit may be on its way.
    pub fn replace<'a>(&mut self, snapshot: impl Iterator<Item = Entry<'a>>) -> Result<()> {
        self.stop_compacting();
        self.uncommitted.clear();
        self.shared.change(|store| {
            store.ensure_in_place()?;
            store.replace_by(store.folder.write_draft(snapshot)?)
        })
    }

    /// Has the store rewritten in the background. The snapshot must be of the state at a [flush](Journal::flush).
    pub fn compact(&mut self, snapshot: impl Iterator<Item = Entry<'static>> + Send + 'static) {
        self.stop_compacting();
        let shared = self.shared.clone();
        let covered = self.bytes();
        // A failure shows at the next commit.
        self.compaction = Some(thread::spawn(move || _ = shared.compact(snapshot, covered)));
    }

    pub fn is_compacting(&self) -> bool {
        self.compaction.as_ref().is_some_and(|thread| !thread.is_finished())
    }

    pub fn stop_compacting(&mut self) {
        if let Some(thread) = self.compaction.take() {
            self.shared.stops_compacting.store(true, Relaxed);
            _ = thread.join();
            self.shared.stops_compacting.store(false, Relaxed);
        }
    }

    pub fn bytes(&self) -> u64 {
        self.shared.bytes.load(Relaxed)
    }

    pub fn snapshot_bytes(&self) -> u64 {
        self.shared.snapshot_bytes.load(Relaxed)
    }
}
