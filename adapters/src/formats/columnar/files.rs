//! Opens Parquet and Arrow IPC files, for the columns that are needed.

use std::io::{BufReader, Read, Seek};

use arrow_array::RecordBatch;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::ArrowError;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::file::reader::ChunkReader;
use parquet::schema::types::SchemaDescriptor;

use super::rows::is_needed;
use crate::request::Plan;

/// Enough to repay the setting up of a chunk, and few enough for its values to stay in the cache.
pub(super) const ROWS_PER_CHUNK: usize = 4_096;

pub(super) struct Batches {
    pub batches: Box<dyn Iterator<Item = Result<RecordBatch, ArrowError>> + Send>,
    /// How many rows the file says that it has.
    pub rows: Option<u64>,
}

pub(super) fn parquet(file: impl ChunkReader + 'static, plan: &Plan) -> Result<Batches, ArrowError> {
    let builder = ParquetRecordBatchReaderBuilder::try_new(file)?;
    let rows = builder.metadata().row_groups().iter().map(|group| group.num_rows().unsigned_abs()).sum();
    let mask = ProjectionMask::leaves(builder.parquet_schema(), needed_leaves(builder.parquet_schema(), plan));
    let reader = builder.with_projection(mask).with_batch_size(ROWS_PER_CHUNK).build()?;
    Ok(Batches { batches: Box::new(reader), rows: Some(rows) })
}

/// A struct is read only in its needed members, and a list or a map whole.
fn needed_leaves(schema: &SchemaDescriptor, plan: &Plan) -> Vec<usize> {
    let mut leaves = Vec::new();
    for (leaf, column) in schema.columns().iter().enumerate() {
        let parts = column.path().parts();
        let is_within_wanted = |depth| plan.names.wanted(&parts[..depth].join(".")).column.is_some();
        let is_read_whole = column.max_rep_level() > 0 || plan.names.is_survey() || plan.text.is_some();
        let is_top_needed = parts.first().is_some_and(|name| is_needed(name, plan));
        if is_top_needed && (is_read_whole || (1..=parts.len()).any(is_within_wanted)) {
            leaves.push(leaf);
        }
    }
    leaves
}

pub(super) fn arrow_file(mut file: impl Read + Seek + Send + 'static, plan: &Plan) -> Result<Batches, ArrowError> {
    let schema = FileReader::try_new(&mut file, None)?.schema();
    let needed = (0..schema.fields().len()).filter(|&column| is_needed(schema.field(column).name(), plan));
    Ok(Batches { batches: Box::new(FileReader::try_new_buffered(file, Some(needed.collect()))?), rows: None })
}

pub(super) fn arrow_stream(stream: impl Read + Send + 'static) -> Result<Batches, ArrowError> {
    let mut reader = StreamReader::try_new(BufReader::new(stream), None)?;
    let next = move || {
        reader.next().or_else(|| match reader.get_mut().read(&mut [0]) {
            Ok(0) => None,
            // Two streams that were joined end to end must not pass for the first alone.
            Ok(_) => Some(Err(ArrowError::IpcError("more follows the end of the stream".into()))),
            Err(error) => Some(Err(error.into())),
        })
    };
    Ok(Batches { batches: Box::new(std::iter::from_fn(next)), rows: None })
}
