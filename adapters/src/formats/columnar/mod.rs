//! Parquet, Arrow IPC, and Arrow batches in memory. A row gives the fields that it would give as a JSON object.

mod arrays;
mod cell;
mod files;
mod rows;

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use arrow_array::RecordBatch;
use bytes::Bytes;
use hypermon_specs::Format;
use parquet::file::reader::ChunkReader;
use twox_hash::XxHash3_64;

use super::Context;
use crate::guard::guarded;
use crate::window::Window;
use crate::{Error, Source};
use files::{Batches, ROWS_PER_CHUNK};
pub(crate) use rows::Rows;

/// An Arrow stream begins with it, and the files with their names.
const STREAM_MARK: u8 = 0xff;
/// How much of each end of a file its digest covers.
const DIGESTED_BYTES: u64 = 1 << 20;

/// Cuts the batches of one source into chunks.
pub(crate) struct Slicer {
    context: Arc<Context>,
    batches: Batches,
    /// What is left of the current batch.
    rest: Option<RecordBatch>,
    rows_read: u64,
    /// Of the whole source, until the first chunk takes it.
    digest: u64,
    /// The count of the bytes read, and the size of the file, if it is not read through that count.
    progress: Option<(Arc<AtomicU64>, u64)>,
}

pub(crate) fn in_memory(batches: Arc<[RecordBatch]>, context: Context) -> Slicer {
    let batches = (0..batches.len()).map(move |index| Ok(batches[index].clone()));
    Slicer::new(Batches { batches: Box::new(batches), rows: None }, context)
}

pub(crate) fn open(source: &Source, mut window: Window, context: Context, format: &Format) -> Result<Slicer, Error> {
    let failed = |cause| Error::io(source.name(), cause);
    if window.first_byte()? == Some(STREAM_MARK) {
        let batches = guarded(|| files::arrow_stream(window.into_read()));
        return Ok(Slicer::new(batches.map_err(|cause| unreadable(&context, &cause))?, context));
    }
    // The index of both formats is at the end, so only a plain file can be read without holding it.
    let Some(path) = source.regular_file().filter(|_| !window.is_compressed()) else {
        let bytes = Bytes::from(window.into_bytes()?);
        return open_indexed(Cursor::new(bytes.clone()), bytes, context, format);
    };
    let file = File::open(path).map_err(failed)?;
    let mut slicer = open_indexed(file.try_clone().map_err(failed)?, file, context, format)?;
    if source.keeps_checksum() {
        io::copy(&mut window.into_read(), &mut io::sink()).map_err(failed)?;
    } else {
        slicer.progress = source.size().map(|size| (window.read_from_disk(), size));
    }
    Ok(slicer)
}

/// `file` and `chunks` are two ways to the same bytes.
fn open_indexed(
    mut file: impl Read + Seek + Send + 'static,
    chunks: impl ChunkReader + 'static,
    context: Context,
    format: &Format,
) -> Result<Slicer, Error> {
    let digest = if context.has_siblings { digest(&mut file) } else { Ok(0) };
    let digest = digest.map_err(|cause| Error::io(&context.name, cause))?;
    let batches = guarded(|| match format {
        Format::Parquet => files::parquet(chunks, &context.request.0),
        _ => files::arrow_file(file, &context.request.0),
    });
    Ok(Slicer { digest, ..Slicer::new(batches.map_err(|cause| unreadable(&context, &cause))?, context) })
}

/// Knows a copy of a file without decoding the columns that no one needs. Its end describes all of it.
fn digest(file: &mut (impl Read + Seek)) -> io::Result<u64> {
    let size = file.seek(SeekFrom::End(0))?;
    let mut bytes = Vec::new();
    for start in [0, size.saturating_sub(DIGESTED_BYTES)] {
        file.seek(SeekFrom::Start(start))?;
        file.by_ref().take(DIGESTED_BYTES).read_to_end(&mut bytes)?;
    }
    Ok(XxHash3_64::oneshot_with_seed(size, &bytes))
}

fn unreadable(context: &Context, cause: &str) -> Error {
    Error::unusable(&context.name, format!("this file is damaged or cut off: {cause}"))
}

impl Slicer {
    fn new(batches: Batches, mut context: Context) -> Self {
        // A digest of each record would need all of its columns.
        context.has_siblings = false;
        Self { context: Arc::new(context), batches, rest: None, rows_read: 0, digest: 0, progress: None }
    }

    pub fn next_rows(&mut self) -> Result<Option<Rows>, Error> {
        let rest = self.rest.take();
        let Some(batch) = rest.map_or_else(|| self.next_batch(), |rest| Ok(Some(rest)))? else { return Ok(None) };
        let count = batch.num_rows().min(ROWS_PER_CHUNK);
        self.rest = (count < batch.num_rows()).then(|| batch.slice(count, batch.num_rows() - count));
        let first_row = self.rows_read + 1;
        self.rows_read += count as u64;
        if let (Some((read, size)), Some(rows)) = (&self.progress, self.batches.rows) {
            read.fetch_add(size.saturating_mul(count as u64) / rows.max(1), Ordering::Relaxed);
        }
        let (context, digest) = (Arc::clone(&self.context), std::mem::take(&mut self.digest));
        Ok(Some(Rows { context, batch: batch.slice(0, count), first_row, digest }))
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>, Error> {
        let name = &self.context.name;
        let damaged = |cause| Error::at(name, self.rows_read + 1, format!("cannot read on from this row: {cause}"));
        let Some(batch) = guarded(|| self.batches.batches.next().transpose()).map_err(damaged)? else {
            return match self.batches.rows {
                Some(rows) if rows != self.rows_read => Err(damaged(format!("the file says that it has {rows} rows"))),
                _ => Ok(None),
            };
        };
        rows::validate(&batch, &self.context.request.0).map_err(|reason| Error::unusable(name, reason))?;
        Ok(Some(batch))
    }
}
