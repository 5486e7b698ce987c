//! The state folder: one file that holds a snapshot and then a log, and that is replaced whole when it is compacted.

mod draft;
mod entry;
mod frames;
mod journal;
mod mark;
mod reader;
mod v1;

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use draft::Draft;
pub(super) use entry::{Entry, Head};
pub(super) use journal::Journal;
use reader::Extent;
pub(super) use reader::Reader;

const MAGIC: &[u8; 16] = b"hypermon state\n\0";
const VERSION: u32 = 2;
const PREAMBLE_BYTES: usize = MAGIC.len() + size_of::<u32>();
const FILE_NAME: &str = "hypermon.state";
const SNAPSHOT_FRAME_BYTES: usize = 1 << 20;

/// A state folder that no other daemon uses.
pub(super) struct Folder {
    path: PathBuf,
    _lock: File,
}

/// Only its owner may read what the daemon stores.
fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true);
    options
}

impl Folder {
    pub fn lock(path: &Path) -> Result<Self> {
        let failure = || format!("cannot use {} as the state folder", path.display());
        fs::create_dir_all(path).with_context(failure)?;
        let lock = private_file().open(path.join("hypermon.lock")).with_context(failure)?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path: path.into(), _lock: lock }),
            Err(TryLockError::WouldBlock) => bail!("another daemon is using the state folder {}", path.display()),
            Err(TryLockError::Error(error)) => Err(error).with_context(failure),
        }
    }

    fn file(&self) -> PathBuf {
        self.path.join(FILE_NAME)
    }

    fn draft(&self) -> PathBuf {
        self.path.join("hypermon.state.new")
    }

    /// `None` if nothing has been stored yet.
    pub fn read(&self) -> Result<Option<Reader>> {
        Reader::open(self.file())
    }

    fn write_draft<'a>(&self, snapshot: impl Iterator<Item = Entry<'a>>) -> Result<Draft> {
        Draft::write(self.draft(), snapshot, |_| Ok(())).with_context(|| self.write_failure())
    }

    fn write_failure(&self) -> String {
        format!("stopping, with all that was acknowledged kept: cannot write to {}", self.path.display())
    }
}

/// Needs no lock, so a daemon may be running on the folder.
pub(super) fn read_head(folder: &Path) -> Result<Box<Head>> {
    let reader = Reader::open(folder.join(FILE_NAME))?;
    let mut reader = reader.with_context(|| format!("{} holds no state", folder.display()))?;
    match reader.next() {
        Some(Entry::Head(head)) => Ok(head),
        _ => Err(reader.damage()),
    }
}

pub(super) struct Store {
    folder: Folder,
    file: File,
    snapshot_bytes: u64,
    length: u64,
}

impl Store {
    /// Stores these entries in place of whatever the folder held.
    pub fn create<'a>(folder: Folder, snapshot: impl Iterator<Item = Entry<'a>>) -> Result<Self> {
        let draft = folder.write_draft(snapshot)?;
        let length = draft.length;
        let file = draft.put_in_place(&folder).with_context(|| folder.write_failure())?;
        Ok(Self { folder, file, snapshot_bytes: length, length })
    }

    /// Goes on after the last whole frame of a store that has been read to its end. If the file was cut short, this
    /// also says what is lost. The file goes on showing the cut until the next commit.
    pub fn resume(folder: Folder, reader: Reader) -> Result<(Self, Option<String>)> {
        let Extent { snapshot_bytes, length, torn, committed } = reader.finish()?;
        let (path, mut loss) = (folder.file(), None);
        match committed {
            Some(committed) if committed > length => {
                let missing = committed - length;
                loss = Some(format!(
                    "{} was cut short, and the acknowledged events in its last {missing} of {committed} bytes are lost",
                    path.display()
                ));
            }
            _ if torn == 0 => {}
            Some(_) => {
                tracing::info!("dropping {torn} bytes of a write that never finished, and so was never acknowledged")
            }
            None => tracing::warn!(
                "dropping the last {torn} bytes of {}: a write never finished, or the file was cut short",
                path.display()
            ),
        }
        let reopen = || {
            let file = OpenOptions::new().write(true).open(folder.file())?;
            file.set_len(length)?;
            file.sync_all()?;
            io::Result::Ok(file)
        };
        let file = reopen().with_context(|| folder.write_failure())?;
        let _ = fs::remove_file(folder.draft());
        Ok((Self { folder, file, snapshot_bytes, length }, loss))
    }

    /// Makes these rows of entries durable, as one frame.
    fn commit(&mut self, payloads: &[&[u8]]) -> Result<()> {
        if payloads.iter().any(|payload| !payload.is_empty()) {
            // A write to a file that was cut would bring its length back, and leave a hole.
            self.ensure_in_place()?;
            self.append_frame(payloads).with_context(|| self.folder.write_failure())?;
        }
        self.ensure_in_place()
    }

    fn append_frame(&mut self, payloads: &[&[u8]]) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(self.length))?;
        let bytes = frames::write(&mut self.file, payloads)?;
        self.file.sync_data()?;
        self.length += bytes;
        self.file.seek(SeekFrom::Start(PREAMBLE_BYTES as u64))?;
        self.file.write_all(&mark::encode(self.length))
    }

    /// Writes to a file that has lost its name still succeed, and the next start would not find them.
    fn ensure_in_place(&self) -> Result<()> {
        let (path, written) = (self.folder.file(), self.file.metadata()?);
        let is_in_place = fs::metadata(&path).is_ok_and(|named| is_same_file(&named, &written));
        ensure!(
            is_in_place && written.len() == self.length,
            "stopping, since nothing more can be kept: {} was deleted, moved or changed by something else\n\
             Put it back, or restore it from a backup. Without it, the next start begins afresh.",
            path.display()
        );
        Ok(())
    }

    /// The draft must cover all that was committed.
    fn replace_by(&mut self, draft: Draft) -> Result<()> {
        self.ensure_in_place()?;
        let (snapshot_bytes, length) = (draft.snapshot_bytes, draft.length);
        let file = draft.put_in_place(&self.folder).with_context(|| self.folder.write_failure())?;
        let replaced = std::mem::replace(&mut self.file, file);
        // Closing it frees its blocks, which is slow for a large file.
        std::thread::spawn(move || drop(replaced));
        self.snapshot_bytes = snapshot_bytes;
        self.length = length;
        Ok(())
    }
}

#[cfg(unix)]
fn is_same_file(a: &fs::Metadata, b: &fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    (a.dev(), a.ino()) == (b.dev(), b.ino())
}

#[cfg(not(unix))]
fn is_same_file(a: &fs::Metadata, b: &fs::Metadata) -> bool {
    a.len() == b.len()
}
