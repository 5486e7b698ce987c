//! Reads a range of a file's text, be the file plain or compressed.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::identity::{FileId, SPAN};
use crate::stream::decompress;

pub(super) struct Content {
    file: File,
    is_compressed: bool,
    unpacked: Option<Unpacked>,
}

/// A place in compressed text. It keeps the last range that was read, since the next one overlaps it.
struct Unpacked {
    stream: Box<dyn Read + Send>,
    start: u64,
    kept: Vec<u8>,
    head: Vec<u8>,
}

pub(super) fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "gz" || extension == "zst")
}

impl Content {
    /// Fails with `NotFound` if the path has since come to name another file.
    pub fn open(path: &Path, id: FileId) -> io::Result<Self> {
        let file = File::open(path)?;
        if FileId::of(&file.metadata()?) != id {
            return Err(io::ErrorKind::NotFound.into());
        }
        Ok(Self { file, is_compressed: is_compressed(path), unpacked: None })
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        self.file.metadata()
    }

    pub fn is_compressed(&self) -> bool {
        self.is_compressed
    }

    /// The length of the text.
    pub fn length(&mut self) -> io::Result<u64> {
        if !self.is_compressed {
            return Ok(self.metadata()?.len());
        }
        self.unpacked = None;
        self.file.rewind()?;
        io::copy(&mut decompress(Box::new(self.file.try_clone()?))?, &mut io::sink())
    }

    /// Gives fewer bytes only at the end of the file.
    pub fn read(&mut self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        if self.is_compressed {
            return self.read_compressed(offset, length).inspect_err(|_| self.unpacked = None);
        }
        let mut bytes = Vec::with_capacity(length);
        self.file.seek(SeekFrom::Start(offset))?;
        (&self.file).take(length as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn read_compressed(&mut self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let in_head = offset == 0 && length <= SPAN;
        let unpacked = match self.unpacked.take().filter(|unpacked| in_head || unpacked.start <= offset) {
            Some(unpacked) => unpacked,
            None => {
                self.file.rewind()?;
                let (mut stream, mut head) = (decompress(Box::new(self.file.try_clone()?))?, Vec::new());
                stream.by_ref().take(SPAN as u64).read_to_end(&mut head)?;
                Unpacked { stream, start: 0, kept: head.clone(), head }
            }
        };
        let Unpacked { stream, start, kept, head } = self.unpacked.insert(unpacked);
        if in_head {
            return Ok(head[..length.min(head.len())].to_vec());
        }
        let dropped = (offset - *start).min(kept.len() as u64);
        kept.drain(..dropped as usize);
        io::copy(&mut stream.take(offset - *start - dropped), &mut io::sink())?;
        *start = offset;
        stream.take(length.saturating_sub(kept.len()) as u64).read_to_end(kept)?;
        Ok(kept[..length.min(kept.len())].to_vec())
    }
}
