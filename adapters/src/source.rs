//! A file or standard input, as a stream of UTF-8.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::{Error, Reader, Request};

/// Something to read records from.
#[derive(Clone, Debug)]
pub struct Source {
    name: Arc<str>,
    origin: Origin,
    size: Option<u64>,
    pub(crate) modified: Option<SystemTime>,
    /// Its place among the sources of a run, from 0.
    pub(crate) place: usize,
}

#[derive(Clone, Debug)]
enum Origin {
    Path(PathBuf),
    StandardInput,
    Memory(Arc<[u8]>),
    /// Never taken for compressed.
    Unpacked(Arc<[u8]>),
}

pub(crate) struct Stream {
    pub bytes: Box<dyn Read + Send>,
    /// `None` for a pipe, where a read may wait for long.
    pub size: Option<u64>,
    pub read_from_disk: Arc<AtomicU64>,
}

impl Source {
    /// Bytes that are read as a file of this name would be.
    pub fn from_bytes(name: &str, bytes: impl Into<Arc<[u8]>>) -> Self {
        let bytes = bytes.into();
        Self {
            name: name.into(),
            size: Some(bytes.len() as u64),
            origin: Origin::Memory(bytes),
            modified: None,
            place: 0,
        }
    }

    /// As [`Source::from_bytes`], but they are not decompressed, so a limit on their size holds for their text.
    pub fn from_unpacked(name: &str, bytes: impl Into<Arc<[u8]>>) -> Self {
        let bytes = bytes.into();
        Self { origin: Origin::Unpacked(Arc::clone(&bytes)), ..Self::from_bytes(name, bytes) }
    }

    pub(crate) fn standard_input() -> Self {
        Self { name: "<stdin>".into(), origin: Origin::StandardInput, size: None, modified: None, place: 0 }
    }

    pub(crate) fn file(path: &Path) -> Result<Self, Error> {
        let name: Arc<str> = path.to_string_lossy().into();
        let metadata = path.metadata().map_err(|cause| Error::io(&name, cause))?;
        let regular = Some(metadata).filter(|metadata| metadata.is_file());
        let modified = regular.as_ref().and_then(|metadata| metadata.modified().ok());
        Ok(Self { name, origin: Origin::Path(path.into()), size: regular.map(|file| file.len()), modified, place: 0 })
    }

    pub fn name(&self) -> &Arc<str> {
        &self.name
    }

    /// Bytes on disk; `None` for a pipe.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// Reads far enough to settle the format, so on a pipe it waits for the first line.
    pub fn open(&self, request: &Request) -> Result<Reader, Error> {
        Reader::new(self, request)
    }

    pub(crate) fn stream(&self) -> Result<Stream, Error> {
        let read_from_disk = Arc::new(AtomicU64::new(0));
        let raw = self.raw().map(|inner| Counted { inner, count: Arc::clone(&read_from_disk) });
        let plain = raw.and_then(|raw| match self.origin {
            Origin::Unpacked(_) => Ok(Box::new(raw) as _),
            _ => decompress(raw),
        });
        let plain = plain.map_err(|cause| Error::io(&self.name, cause))?;
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(plain);
        Ok(Stream { bytes: Box::new(text), size: self.size, read_from_disk })
    }

    fn raw(&self) -> io::Result<Box<dyn Read + Send>> {
        Ok(match &self.origin {
            Origin::Path(path) => Box::new(File::open(path)?),
            Origin::StandardInput => Box::new(io::stdin()),
            Origin::Memory(bytes) | Origin::Unpacked(bytes) => Box::new(Cursor::new(Arc::clone(bytes))),
        })
    }
}

const GZIP: &[u8] = b"\x1f\x8b";
const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";

pub(crate) fn decompress(mut raw: impl Read + Send + 'static) -> io::Result<Box<dyn Read + Send>> {
    let mut magic = Vec::new();
    raw.by_ref().take(4).read_to_end(&mut magic)?;
    let whole = Cursor::new(magic.clone()).chain(raw);
    Ok(match &magic[..] {
        magic if magic.starts_with(GZIP) => Box::new(MultiGzDecoder::new(whole)),
        // The second form is a skippable frame, with which pzstd begins.
        ZSTD | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => Box::new(zstd::Decoder::new(whole)?),
        b"PK\x03\x04" | b"\xd0\xcf\x11\xe0" | b"PAR1" | b"\xfd7zX" | b"%PDF" | [b'B', b'Z', b'h', b'1'..=b'9'] => {
            let advice = "it is not text, gzip or zstd; unpack an archive first, and save a workbook or table as CSV";
            return Err(io::Error::other(advice));
        }
        _ => Box::new(whole),
    })
}

struct Counted {
    inner: Box<dyn Read + Send>,
    count: Arc<AtomicU64>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.count.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}
