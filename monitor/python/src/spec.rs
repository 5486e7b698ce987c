//! A compiled spec.

use std::path::PathBuf;

use pyo3::prelude::*;

use crate::errors::raise;
use crate::remarks;

#[pyclass(frozen, module = "hypermon._native")]
pub struct Spec(pub hypermon::Spec);

#[pymethods]
impl Spec {
    #[staticmethod]
    fn parse(py: Python<'_>, text: &str) -> PyResult<Self> {
        remarks::listen();
        py.detach(|| hypermon::Spec::parse(text)).map(Self).map_err(raise)
    }

    #[staticmethod]
    fn read(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        remarks::listen();
        py.detach(|| hypermon::Spec::read(path)).map(Self).map_err(raise)
    }
}
