//! The next state file, until it is whole and takes the place of the present one.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use super::{Entry, Folder, MAGIC, PREAMBLE_BYTES, SNAPSHOT_FRAME_BYTES, VERSION, frames, mark, private_file};

/// Dropping it removes its file, unless that has been put in place.
pub(super) struct Draft {
    path: PathBuf,
    file: File,
    pub snapshot_bytes: u64,
    pub length: u64,
}

impl Draft {
    /// `between_frames` may sync what has been written, or give up.
    pub fn write<'a>(
        path: PathBuf,
        snapshot: impl Iterator<Item = Entry<'a>>,
        mut between_frames: impl FnMut(&File) -> io::Result<()>,
    ) -> io::Result<Self> {
        let file = private_file().truncate(true).open(&path)?;
        let mut draft = Self { path, file, snapshot_bytes: 0, length: (PREAMBLE_BYTES + mark::BYTES) as u64 };
        draft.file.write_all(&[&MAGIC[..], &VERSION.to_le_bytes(), &mark::encode(0)].concat())?;
        let mut payload = Vec::new();
        for entry in snapshot {
            entry.append_to(&mut payload);
            if payload.len() >= SNAPSHOT_FRAME_BYTES {
                draft.length += frames::write(&mut draft.file, &[&payload])?;
                payload.clear();
                between_frames(&draft.file)?;
            }
        }
        Entry::Complete.append_to(&mut payload);
        draft.length += frames::write(&mut draft.file, &[&payload])?;
        draft.snapshot_bytes = draft.length;
        draft.file.sync_all()?;
        Ok(draft)
    }

    /// Adds the next so many bytes of `log`, which are whole frames.
    pub fn copy(&mut self, log: &mut File, bytes: u64) -> io::Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        if io::copy(&mut log.take(bytes), &mut self.file)? < bytes {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.length += bytes;
        self.file.sync_data()
    }

    pub fn put_in_place(mut self, folder: &Folder) -> io::Result<File> {
        if self.length > self.snapshot_bytes {
            self.file.seek(SeekFrom::Start(PREAMBLE_BYTES as u64))?;
            self.file.write_all(&mark::encode(self.length))?;
        }
        fs::rename(&self.path, folder.file())?;
        #[cfg(unix)]
        File::open(&folder.path)?.sync_all()?;
        self.file.try_clone()
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}
