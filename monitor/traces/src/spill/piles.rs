//! Many lists of items on one disk. Each grows at its end, and is read from its start.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};

use super::item::Item;
use crate::store::Sources;

/// Room for bytes that nobody else reads or writes.
pub trait Disk: Read + Write + Seek + Send {}

impl<T: Read + Write + Seek + Send> Disk for T {}

/// What has not been written yet takes at most one part in so many of the memory.
const BUFFER_SHARE: usize = 16;
const BUFFER_BYTES: Range<usize> = 64..64 << 10;

#[derive(Default)]
pub(super) struct Pile {
    pub traces: u64,
    pub steps: u64,
    /// Each holds whole items.
    extents: Vec<Range<u64>>,
    unwritten: Vec<u8>,
}

pub(super) struct Piles {
    pub list: Vec<Pile>,
    pub sources: Sources,
    disk: Mutex<Box<dyn Disk>>,
    end: u64,
    limit: usize,
    buffer_bytes: usize,
    failure: Option<io::Error>,
}

impl Piles {
    pub fn new(disk: Box<dyn Disk>, limit: usize) -> Self {
        Self {
            list: Vec::new(),
            sources: Sources::default(),
            disk: Mutex::new(disk),
            end: 0,
            limit,
            buffer_bytes: 0,
            failure: None,
        }
    }

    /// Returns their places.
    pub fn add_piles(&mut self, count: usize) -> Range<usize> {
        let first = self.list.len();
        self.list.resize_with(first + count, Pile::default);
        // A buffer's capacity may be twice its length.
        let share = self.limit / BUFFER_SHARE / 2 / self.list.len();
        self.buffer_bytes = share.clamp(BUFFER_BYTES.start, BUFFER_BYTES.end);
        first..self.list.len()
    }

    /// Frees the piles from this one on. They must hold all that was written after `end`.
    pub fn truncate(&mut self, first: usize, end: u64) {
        self.list.truncate(first);
        self.end = end;
    }

    /// How much has been written.
    pub fn end(&self) -> u64 {
        self.end
    }

    /// A failure is kept for [`Piles::take_failure`].
    #[inline(always)]
    pub fn append(&mut self, place: usize, item: Item, put_body: impl FnOnce(&mut Vec<u8>)) {
        let unwritten = &mut self.list[place].unwritten;
        if !item.put(put_body, unwritten) {
            self.failure = Some(io::ErrorKind::FileTooLarge.into());
        }
        if unwritten.len() >= self.buffer_bytes {
            self.write(place);
        }
    }

    #[cold]
    fn write(&mut self, place: usize) {
        let start = self.end;
        if self.failure.is_none() {
            self.failure = self.disk_at(start).and_then(|mut disk| disk.write_all(&self.list[place].unwritten)).err();
        }
        let pile = &mut self.list[place];
        self.end += pile.unwritten.len() as u64;
        pile.extents.push(start..self.end);
        pile.unwritten.clear();
        pile.unwritten.shrink_to(2 * self.buffer_bytes);
    }

    fn disk_at(&self, offset: u64) -> io::Result<MutexGuard<'_, Box<dyn Disk>>> {
        let mut disk = self.disk.lock().unwrap_or_else(PoisonError::into_inner);
        disk.seek(SeekFrom::Start(offset))?;
        Ok(disk)
    }

    pub fn take_failure(&mut self) -> Result<()> {
        let outcome = self.failure.take().map_or(Ok(()), Err);
        outcome.context("cannot write the traces that `--max-memory` keeps on disk; `TMPDIR` names the folder")
    }

    /// A pile is read in so many stretches.
    pub fn stretches(&self, place: usize) -> usize {
        self.list[place].extents.len() + 1
    }

    /// Gives `take` each item of a stretch with its body, and the names of the sources.
    pub fn read(
        &self,
        (place, stretch): (usize, usize),
        mut take: impl FnMut(Item, &[u8], &[Arc<str>]) -> Result<()>,
    ) -> Result<()> {
        let pile = &self.list[place];
        let mut written = Vec::new();
        let mut bytes = &pile.unwritten[..];
        if let Some(extent) = pile.extents.get(stretch) {
            written.resize((extent.end - extent.start) as usize, 0);
            let read = self.disk_at(extent.start).and_then(|mut disk| disk.read_exact(&mut written));
            read.context("cannot read back the traces that `--max-memory` keeps on disk")?;
            bytes = &written;
        }
        while !bytes.is_empty() {
            let (item, body) = Item::take(&mut bytes)?;
            take(item, body, self.sources.names())?;
        }
        Ok(())
    }
}
