//! A sliding window over a stream, from which whole records are taken without being copied.

use std::io::{self, Read};
use std::mem;
use std::ops::Deref;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, PoisonError};

use crate::error::too_long;
use crate::stream::Stream;
use crate::{Error, MAX_RECORD_BYTES};

/// How much text a chunk holds, as a rule.
pub const CHUNK_BYTES: usize = 256 << 10;
const MAX_WHOLE_BYTES: u64 = 512 << 20;
/// Small, so that a folder of many short files costs little.
const FIRST_BYTES: usize = 32 << 10;

/// Buffers that chunks have given back. They keep their length, so reading into them needs no zeroing.
type Pool = Arc<Mutex<Vec<Vec<u8>>>>;

/// Bytes taken from a window.
pub(crate) struct Piece {
    buffer: Vec<u8>,
    length: usize,
    pool: Pool,
    pub first_line: u64,
    pub line_ends: usize,
}

impl Deref for Piece {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.buffer[..self.length]
    }
}

impl Drop for Piece {
    fn drop(&mut self) {
        if self.buffer.len() == CHUNK_BYTES {
            self.pool.lock().unwrap_or_else(PoisonError::into_inner).push(mem::take(&mut self.buffer));
        }
    }
}

pub(crate) struct Window {
    pub name: Arc<str>,
    /// The line on which the held bytes begin.
    pub line: u64,
    pub ended: bool,
    stream: Stream,
    buffer: Vec<u8>,
    held: usize,
    pool: Pool,
    /// Whether lines end in a bare carriage return, once that is known.
    bare_returns: Option<bool>,
}

impl Window {
    pub fn new(name: Arc<str>, stream: Stream) -> Self {
        let short = stream.size.is_some_and(|size| size < FIRST_BYTES as u64);
        let buffer = vec![0; if short { FIRST_BYTES } else { CHUNK_BYTES }];
        Self { name, line: 1, ended: false, stream, buffer, held: 0, pool: Pool::default(), bare_returns: None }
    }

    /// Counts the bytes that are read from the disk.
    pub fn read_from_disk(&self) -> Arc<AtomicU64> {
        Arc::clone(&self.stream.read_from_disk)
    }

    #[cfg(feature = "parquet")]
    pub fn is_compressed(&self) -> bool {
        self.stream.is_compressed
    }

    /// Before anything is held. It leaves the bytes as they are, which [`Self::fill`] does not.
    #[cfg(feature = "parquet")]
    pub fn first_byte(&mut self) -> Result<Option<u8>, Error> {
        let start = crate::stream::peek(&mut self.stream.bytes, 1).map_err(|cause| Error::io(&self.name, cause))?;
        Ok(start.first().copied())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.held]
    }

    /// The held bytes up to the last line end, or all of them once the stream has ended.
    pub fn whole_lines(&self) -> &[u8] {
        let end = if self.ended { self.held } else { memchr::memrchr(b'\n', self.bytes()).map_or(0, |at| at + 1) };
        &self.buffer[..end]
    }

    /// Reads until the buffer is full or, on a pipe, until a line has ended.
    pub fn fill(&mut self) -> Result<(), Error> {
        if self.held == self.buffer.len() {
            if self.held > MAX_RECORD_BYTES {
                return Err(Error::at(&self.name, self.line, too_long()));
            }
            self.buffer.resize((self.held * 2).min(MAX_RECORD_BYTES + 1), 0);
        }
        let mut start = self.held;
        while !self.ended && self.held < self.buffer.len() {
            let before = self.held;
            match self.stream.bytes.read(&mut self.buffer[self.held..]) {
                Ok(count) => (self.held, self.ended) = (self.held + count, count == 0),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(Error::io(&self.name, error)),
            }
            if self.stream.size.is_none() && memchr::memchr2(b'\n', b'\r', &self.buffer[before..self.held]).is_some() {
                break;
            }
        }
        if self.bare_returns.is_none() {
            self.bare_returns = self.judge_line_ends();
            start = 0;
        }
        if self.bare_returns == Some(true) {
            self.buffer[start..self.held].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        Ok(())
    }

    fn judge_line_ends(&self) -> Option<bool> {
        if memchr::memchr(b'\n', self.bytes()).is_some() {
            return Some(false);
        }
        let first_return = memchr::memchr(b'\r', self.bytes())?;
        (self.ended || first_return + 1 < self.held).then_some(true)
    }

    pub fn take(&mut self, length: usize) -> Piece {
        let rest = &self.buffer[length..self.held];
        let spare = self.pool.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let mut next = if self.ended { Vec::new() } else { spare.unwrap_or_else(|| vec![0; CHUNK_BYTES]) };
        next.resize(next.len().max(rest.len()), 0);
        next[..rest.len()].copy_from_slice(rest);
        self.held = rest.len();
        let buffer = mem::replace(&mut self.buffer, next);
        let line_ends = count_line_ends(&buffer[..length]);
        let first_line = self.line;
        self.line += line_ends as u64;
        Piece { buffer, length, pool: Arc::clone(&self.pool), first_line, line_ends }
    }

    /// Takes as much as `boundary` allows, reading on while that is nothing. `None` at the end of the stream.
    pub fn cut(&mut self, mut boundary: impl FnMut(&Self) -> Result<usize, Error>) -> Result<Option<Piece>, Error> {
        if self.stream.size.is_some() && self.held < self.buffer.len() {
            self.fill()?;
        }
        loop {
            match boundary(self)? {
                0 if self.ended => return Ok(None),
                0 => self.fill()?,
                length => return Ok(Some(self.take(length))),
            }
        }
    }

    pub fn cut_lines(&mut self) -> Result<Option<Piece>, Error> {
        self.cut(|window| Ok(window.whole_lines().len()))
    }

    /// All that is left, for a parser that needs it at once.
    pub fn into_bytes(self) -> Result<Vec<u8>, Error> {
        let (name, mut bytes) = (Arc::clone(&self.name), Vec::new());
        self.into_read().take(MAX_WHOLE_BYTES + 1).read_to_end(&mut bytes).map_err(|cause| Error::io(&name, cause))?;
        if bytes.len() as u64 > MAX_WHOLE_BYTES {
            let reason = format!("it is longer than this format's limit of {} MiB", MAX_WHOLE_BYTES >> 20);
            return Err(Error::unusable(&name, reason));
        }
        Ok(bytes)
    }

    /// The held bytes and then the rest, for a parser that does its own buffering.
    pub fn into_read(mut self) -> impl Read + Send {
        self.buffer.truncate(self.held);
        io::Cursor::new(self.buffer).chain(self.stream.bytes)
    }
}

pub(crate) fn count_line_ends(bytes: &[u8]) -> usize {
    bytecount::count(bytes, b'\n')
}

/// The lines that are not blank, with their numbers.
pub(crate) fn numbered(text: &str, first_line: u64) -> impl Iterator<Item = (u64, &str)> {
    (first_line..).zip(text.lines()).filter(|(_, line)| !line.trim_ascii_end().is_empty())
}
