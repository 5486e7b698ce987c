//! Reads a store without changing it.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::PathBuf;

use anyhow::{Context, Error, Result, anyhow, bail};

use super::frames::{Frame, Frames};
use super::{Entry, MAGIC, PREAMBLE_BYTES, VERSION, mark, v1};

/// Yields the entries up to the end or the first fault, which [`Reader::finish`] then reports.
pub(crate) struct Reader {
    path: PathBuf,
    version: u32,
    committed: Option<u64>,
    frames: Frames<BufReader<File>>,
    payload: Vec<u8>,
    taken: usize,
    snapshot_bytes: Option<u64>,
    end: Option<Result<()>>,
}

/// In bytes.
pub(super) struct Extent {
    pub snapshot_bytes: u64,
    /// Of all whole frames.
    pub length: u64,
    /// What comes after them.
    pub torn: u64,
    /// The least length that the file is known to have had. Version 1 does not say.
    pub committed: Option<u64>,
}

impl Reader {
    pub(super) fn open(path: PathBuf) -> Result<Option<Self>> {
        let name = path.display();
        let file = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened.with_context(|| format!("cannot read {name}"))?,
        };
        let (file_length, mut input, mut preamble) = (file.metadata()?.len(), BufReader::new(file), Vec::new());
        let mut offset = PREAMBLE_BYTES as u64;
        input.by_ref().take(offset).read_to_end(&mut preamble).with_context(|| format!("cannot read {name}"))?;
        let version = match preamble.strip_prefix(MAGIC).and_then(|rest| rest.try_into().ok()).map(u32::from_le_bytes) {
            Some(version @ 1..=VERSION) => version,
            Some(version) if version > VERSION => bail!(
                "{name} has format version {version}, and this release reads only up to {VERSION}\n\
                 It is unchanged. Run the newer hypermon that wrote it."
            ),
            _ => return Err(damage(&path, 0)),
        };
        let mut committed = None;
        if version > 1 {
            let mut bytes = Vec::new();
            input
                .by_ref()
                .take(mark::BYTES as u64)
                .read_to_end(&mut bytes)
                .with_context(|| format!("cannot read {name}"))?;
            committed = Some(mark::decode(&bytes).ok_or_else(|| damage(&path, offset))?);
            offset += mark::BYTES as u64;
        }
        let frames = Frames { input, offset, file_length };
        Ok(Some(Self {
            path,
            version,
            committed,
            frames,
            payload: Vec::new(),
            taken: 0,
            snapshot_bytes: None,
            end: None,
        }))
    }

    /// One that begins at the start of the same file.
    pub fn another(&self) -> Result<Self> {
        Self::open(self.path.clone())?.ok_or_else(|| self.damage())
    }

    fn read(&mut self) -> Result<Option<Entry<'static>>> {
        while self.taken == self.payload.len() {
            match self.frames.next().with_context(|| format!("cannot read {}", self.path.display()))? {
                Frame::Whole(payload) => (self.payload, self.taken) = (payload, 0),
                // A snapshot is whole before it gets its name, so it cannot be torn.
                Frame::End if self.snapshot_bytes.is_some() => return Ok(None),
                Frame::End | Frame::Damaged => return Err(self.damage()),
            }
        }
        let (entry, rest) = decode(self.version, &self.payload[self.taken..]).ok_or_else(|| self.damage())?;
        self.taken = self.payload.len() - rest.len();
        if matches!(entry, Entry::Complete) {
            self.snapshot_bytes = Some(self.frames.offset);
        }
        Ok(Some(entry))
    }

    /// Whether an earlier release wrote it.
    pub fn is_outdated(&self) -> bool {
        self.version < VERSION
    }

    /// Once it has yielded all that it can.
    pub fn fault(&self) -> Option<&Error> {
        self.end.as_ref()?.as_ref().err()
    }

    pub fn damage(&self) -> Error {
        damage(&self.path, self.frames.offset)
    }

    pub(super) fn finish(mut self) -> Result<Extent> {
        self.end.take().unwrap_or_else(|| Err(self.damage()))?;
        let Frames { offset, file_length, .. } = self.frames;
        let snapshot_bytes = self.snapshot_bytes.unwrap_or(offset);
        Ok(Extent { snapshot_bytes, length: offset, torn: file_length - offset, committed: self.committed })
    }
}

impl Iterator for Reader {
    type Item = Entry<'static>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.end.is_none() {
            match self.read() {
                Ok(Some(entry)) => return Some(entry),
                end => self.end = Some(end.map(drop)),
            }
        }
        None
    }
}

/// The first entry, and the bytes after it.
fn decode(version: u32, bytes: &[u8]) -> Option<(Entry<'static>, &[u8])> {
    if version == VERSION {
        return postcard::take_from_bytes(bytes).ok();
    }
    let (entry, rest): (v1::Entry, _) = postcard::take_from_bytes(bytes).ok()?;
    Some((entry.migrate().ok()?, rest))
}

fn damage(path: &std::path::Path, offset: u64) -> Error {
    anyhow!(
        "{} is corrupt near byte {offset}\nIt is unchanged. Restore it from a backup, or move it away to start afresh.",
        path.display()
    )
}
