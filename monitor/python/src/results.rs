//! What a check or a search returns.

use std::fmt::Display;
use std::path::PathBuf;

use pyo3::prelude::*;
use serde::Serialize;

use crate::errors::{Error, raise};

/// Each thing's JSON, and its text.
pub type Described = Vec<(String, String)>;

pub fn describe(things: &[impl Serialize + Display]) -> PyResult<Described> {
    let mut described = Vec::new();
    for thing in things {
        let json = serde_json::to_string(thing).map_err(|cause| Error::new_err(cause.to_string()))?;
        described.push((json, thing.to_string()));
    }
    Ok(described)
}

#[pyclass(frozen, module = "hypermon._native")]
pub struct Outcome(pub hypermon::Outcome);

#[pymethods]
impl Outcome {
    fn findings(&self, py: Python<'_>) -> PyResult<Described> {
        py.detach(|| describe(&self.0.findings))
    }

    fn problems(&self) -> PyResult<Described> {
        describe(&self.0.problems)
    }

    fn verdicts(&self) -> PyResult<Described> {
        describe(&self.0.verdicts)
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warnings.clone()
    }

    fn text(&self) -> String {
        self.0.to_string()
    }

    fn write_report(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.write_report(path)).map_err(raise)
    }
}

#[pyclass(frozen, module = "hypermon._native")]
pub struct Discovery(pub hypermon::Discovery);

#[pymethods]
impl Discovery {
    fn candidates(&self) -> PyResult<Described> {
        describe(&self.0.candidates())
    }

    fn notes(&self) -> Vec<String> {
        self.0.notes().to_vec()
    }

    fn text(&self) -> String {
        self.0.to_string()
    }

    fn write_report(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.write_report(path)).map_err(raise)
    }
}
