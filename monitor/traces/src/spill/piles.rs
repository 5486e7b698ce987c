//! Many lists of items on one disk. Each grows at its end, and is read from its start.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};
use hashbrown::HashMap;
use hypermon_specs::Value;
use serde::{Deserialize, Serialize};

/// Room for bytes that nobody else reads or writes.
pub trait Disk: Read + Write + Seek + Send {}

impl<T: Read + Write + Seek + Send> Disk for T {}

/// What has not been written yet takes at most one part in so many of the memory.
const BUFFER_SHARE: usize = 16;
const BUFFER_BYTES: Range<usize> = 64..64 << 10;

/// `trace` numbers the traces of one pile from 0. Each item is followed by its values.
#[derive(Serialize, Deserialize)]
pub(super) enum Item {
    Begin { trace: u64, id: u64 },
    Step { trace: u64, source: u32, line: u64, interval: Option<u64> },
    End { trace: u64 },
    Pad { interval: u64 },
}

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
    sources: Vec<Arc<str>>,
    source_numbers: HashMap<Arc<str>, u32>,
    newest_source: Option<(Arc<str>, u32)>,
    disk: Box<dyn Disk>,
    end: u64,
    limit: usize,
    buffer_bytes: usize,
    failure: Option<io::Error>,
}

impl Piles {
    pub fn new(disk: Box<dyn Disk>, limit: usize) -> Self {
        Self {
            list: Vec::new(),
            sources: Vec::new(),
            source_numbers: HashMap::new(),
            newest_source: None,
            disk,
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

    pub fn source_number(&mut self, source: &Arc<str>) -> u32 {
        if let Some((_, number)) = self.newest_source.as_ref().filter(|(newest, _)| Arc::ptr_eq(newest, source)) {
            return *number;
        }
        let number = *self.source_numbers.entry(source.clone()).or_insert(self.sources.len() as u32);
        if number as usize == self.sources.len() {
            self.sources.push(source.clone());
        }
        self.newest_source = Some((source.clone(), number));
        number
    }

    /// A failure is kept for [`Piles::take_failure`].
    pub fn append(&mut self, place: usize, item: &Item, values: &[Value]) {
        let pile = &mut self.list[place];
        postcard::to_io(&(item, values), &mut pile.unwritten).expect("memory takes any bytes");
        if pile.unwritten.len() < self.buffer_bytes {
            return;
        }
        let start = self.end;
        self.end += pile.unwritten.len() as u64;
        pile.extents.push(start..self.end);
        if self.failure.is_none() {
            self.failure = self.disk.write_all(&pile.unwritten).err();
        }
        pile.unwritten.clear();
    }

    pub fn take_failure(&mut self) -> Result<()> {
        let outcome = self.failure.take().map_or(Ok(()), Err);
        outcome.context("cannot write the traces that `--max-memory` keeps on disk; `TMPDIR` names the folder")
    }

    /// A pile is read in so many stretches.
    pub fn stretches(&self, place: usize) -> usize {
        self.list[place].extents.len() + 1
    }

    /// Gives `take` each item of a stretch with its values, and the names of the sources. Nothing may be appended later.
    pub fn read(
        &mut self,
        (place, stretch): (usize, usize),
        mut take: impl FnMut(Item, &[Value], &[Arc<str>]),
    ) -> Result<()> {
        let pile = &self.list[place];
        let mut written = Vec::new();
        let mut bytes = &pile.unwritten[..];
        if let Some(extent) = pile.extents.get(stretch) {
            written.resize((extent.end - extent.start) as usize, 0);
            let read = self.disk.seek(SeekFrom::Start(extent.start)).and_then(|_| self.disk.read_exact(&mut written));
            read.context("cannot read back the traces that `--max-memory` keeps on disk")?;
            bytes = &written;
        }
        let mut values = Vec::new();
        while !bytes.is_empty() {
            let ((item, count), rest): ((Item, usize), _) = postcard::take_from_bytes(bytes)?;
            bytes = rest;
            values.clear();
            for _ in 0..count {
                let (value, rest) = postcard::take_from_bytes(bytes)?;
                values.push(value);
                bytes = rest;
            }
            take(item, &values, &self.sources);
        }
        Ok(())
    }
}
