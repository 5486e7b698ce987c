//! A file or standard input, as a stream of UTF-8.

use std::fs::File;
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::SystemTime;

use encoding_rs::Encoding;
use hypermon_specs::Format;

use crate::Error;
use crate::checksum::Checksum;
use crate::stream::{Bytes, Counted, Stream, binary_table, is_fit, transcode, unpack};

/// Something to read records from.
#[derive(Clone, Debug)]
pub struct Source {
    name: Arc<str>,
    origin: Origin,
    size: Option<u64>,
    checksum: Option<Checksum>,
    /// Set for records that a program made. It outranks what a spec says of files.
    pub(crate) format: Option<Format>,
    pub(crate) stop: Option<Arc<AtomicBool>>,
    pub(crate) modified: Option<SystemTime>,
    /// Its place among the sources of a run, from 0.
    pub(crate) place: usize,
    /// Whether the run has other sources.
    pub(crate) has_siblings: bool,
    /// Whether another of the paths that were given leads to this file too.
    pub(crate) is_named_twice: bool,
    /// The sources that were the same log before a rotation, and after the next.
    pub(crate) predecessor: Option<Arc<Source>>,
    pub(crate) successor: Option<Arc<Source>>,
}

#[derive(Clone, Debug)]
enum Origin {
    Path(PathBuf),
    StandardInput,
    Memory(Arc<[u8]>),
    /// Never taken for compressed.
    Unpacked(Arc<[u8]>),
    #[cfg(feature = "parquet")]
    Arrow(Arc<[arrow_array::RecordBatch]>),
}

impl Source {
    fn new(name: &str, origin: Origin, size: Option<u64>) -> Self {
        Self {
            name: name.into(),
            origin,
            size,
            checksum: None,
            format: None,
            stop: None,
            modified: None,
            place: 0,
            has_siblings: false,
            is_named_twice: false,
            predecessor: None,
            successor: None,
        }
    }

    /// Bytes that are read as a file of this name would be.
    pub fn from_bytes(name: &str, bytes: impl Into<Arc<[u8]>>) -> Self {
        let bytes = bytes.into();
        Self::new(name, Origin::Memory(Arc::clone(&bytes)), Some(bytes.len() as u64))
    }

    /// As [`Source::from_bytes`], but they are not decompressed, so a limit on their size holds for their text.
    pub fn from_unpacked(name: &str, bytes: impl Into<Arc<[u8]>>) -> Self {
        let bytes = bytes.into();
        Self::new(name, Origin::Unpacked(Arc::clone(&bytes)), Some(bytes.len() as u64))
    }

    /// JSON Lines in UTF-8, whatever format and encoding a request names.
    pub fn from_json_lines(name: &str, bytes: impl Into<Arc<[u8]>>) -> Self {
        Self { format: Some(Format::Jsonl), ..Self::from_unpacked(name, bytes) }
    }

    /// The rows of these batches, numbered from 1. Their buffers are shared, not copied.
    #[cfg(feature = "parquet")]
    pub fn from_arrow(name: &str, batches: Vec<arrow_array::RecordBatch>) -> Self {
        let size = batches.iter().map(|batch| batch.get_array_memory_size() as u64).sum();
        Self::new(name, Origin::Arrow(batches.into()), Some(size))
    }

    #[cfg(feature = "parquet")]
    pub(crate) fn arrow_batches(&self) -> Option<Arc<[arrow_array::RecordBatch]>> {
        if let Origin::Arrow(batches) = &self.origin { Some(Arc::clone(batches)) } else { None }
    }

    /// Its path, if it is a file that can be read at any place.
    #[cfg(feature = "parquet")]
    pub(crate) fn regular_file(&self) -> Option<&Path> {
        if let (Origin::Path(path), Some(_)) = (&self.origin, self.size) { Some(path) } else { None }
    }

    #[cfg(feature = "parquet")]
    pub(crate) fn keeps_checksum(&self) -> bool {
        self.checksum.is_some()
    }

    /// Once the flag is set, its readers give [`Error::Stopped`] in place of their next chunk.
    pub fn stop_when(&mut self, flag: Arc<AtomicBool>) {
        self.stop = Some(flag);
    }

    pub(crate) fn standard_input() -> Self {
        Self::new("<stdin>", Origin::StandardInput, None)
    }

    pub(crate) fn file(path: &Path) -> Result<Self, Error> {
        let name = path.to_string_lossy();
        let metadata = path.metadata().map_err(|cause| Error::io(&name, cause))?;
        let regular = Some(metadata).filter(|metadata| metadata.is_file());
        let modified = regular.as_ref().and_then(|metadata| metadata.modified().ok());
        let mut source = Self::new(&name, Origin::Path(path.into()), regular.map(|file| file.len()));
        source.modified = modified;
        Ok(source)
    }

    pub fn name(&self) -> &Arc<str> {
        &self.name
    }

    /// At most this many, as they stand, for keeping a pipe in memory.
    pub fn first_bytes(&self, most: u64) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        let read = self.raw().and_then(|raw| io::Read::read_to_end(&mut io::Read::take(raw, most), &mut bytes));
        read.map(|_| bytes).map_err(|cause| Error::io(&self.name, cause))
    }

    /// Bytes on disk; `None` for a pipe.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// Has its checksum taken when it is read.
    pub fn keep_checksum(&mut self) {
        self.checksum = Some(Checksum::default());
    }

    /// The SHA-256 of its bytes as they stand, if it was kept and they were read to their end.
    pub fn checksum(&self) -> Option<String> {
        self.checksum.as_ref()?.get()
    }

    /// A copy that knows of no other sources.
    pub(crate) fn unlinked(&self) -> Arc<Self> {
        Arc::new(Self { predecessor: None, successor: None, checksum: None, ..self.clone() })
    }

    pub(crate) fn stream(&self, encoding: Option<&'static Encoding>) -> Result<Stream, Error> {
        let read_from_disk = Arc::new(AtomicU64::new(0));
        let open = || {
            let mut bytes: Bytes = Box::new(Counted { inner: self.raw()?, count: Arc::clone(&read_from_disk) });
            if let Some(checksum) = &self.checksum {
                bytes = checksum.follow(bytes);
            }
            let (mut binary, mut is_compressed) = (None, false);
            // A binary table is compressed within.
            if !matches!(self.origin, Origin::Unpacked(_)) {
                (bytes, is_compressed) = unpack(bytes)?;
                binary = binary_table(&mut bytes)?;
            }
            if is_fit(&mut bytes)? {
                binary = Some(Format::Fit);
            }
            if binary.is_none() {
                bytes = transcode(bytes, encoding)?;
            }
            Ok(Stream { bytes, size: self.size, read_from_disk: Arc::clone(&read_from_disk), binary, is_compressed })
        };
        open().map_err(|cause| Error::io(&self.name, cause))
    }

    fn raw(&self) -> io::Result<Bytes> {
        Ok(match &self.origin {
            Origin::Path(path) => Box::new(File::open(path)?),
            Origin::StandardInput => Box::new(io::stdin()),
            Origin::Memory(bytes) | Origin::Unpacked(bytes) => Box::new(Cursor::new(Arc::clone(bytes))),
            #[cfg(feature = "parquet")]
            Origin::Arrow(_) => return Err(io::Error::other("a table in memory has no bytes")),
        })
    }
}
