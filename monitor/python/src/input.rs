//! Paths, JSON Lines, and tables that come through the Arrow stream interface.

use std::path::PathBuf;

use arrow_array::RecordBatch;
use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_pyarrow::FromPyArrow;
use pyo3::prelude::*;

use crate::errors::InputError;

#[pyclass(frozen, module = "hypermon._native")]
pub struct Input(pub hypermon::Input);

#[pymethods]
impl Input {
    #[staticmethod]
    fn paths(paths: Vec<PathBuf>) -> Self {
        Self(hypermon::Input::paths(paths))
    }

    #[staticmethod]
    fn json_lines(lines: &[u8]) -> Self {
        Self(hypermon::Input::json_lines("event", lines))
    }

    #[staticmethod]
    fn table(table: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self(hypermon::Input::arrow("row", batches(table)?)))
    }
}

/// They share the table's buffers. All are taken on the caller's thread, since a producer may be bound to it.
pub fn batches(table: &Bound<'_, PyAny>) -> PyResult<Vec<RecordBatch>> {
    let py = table.py();
    let mut stream = RecordBatchStreamReader::from_pyarrow_bound(table)?;
    let mut batches = Vec::new();
    while let Some(batch) = py.detach(|| stream.next()) {
        py.check_signals()?;
        batches.push(batch.map_err(|cause| InputError::new_err(format!("cannot read the table: {cause}")))?);
    }
    Ok(batches)
}
