//! A monitor that any thread may push to.

use std::sync::Mutex;

use hypermon::Finding;
use pyo3::prelude::*;

use crate::errors::{Error, raise};
use crate::input::batches;
use crate::results::{Described, Outcome, describe};
use crate::spec::Spec;

struct Running {
    monitor: hypermon::Monitor,
    /// All so far, for the outcome.
    findings: Vec<Finding>,
}

/// `None` once it has finished. It is locked only without the GIL, so that the two cannot wait for each other.
#[pyclass(frozen, module = "hypermon._native")]
pub struct Monitor(Mutex<Option<Running>>);

#[pymethods]
impl Monitor {
    #[new]
    fn new(spec: &Spec) -> PyResult<Self> {
        let monitor = hypermon::Monitor::new(&spec.0).map_err(raise)?;
        Ok(Self(Mutex::new(Some(Running { monitor, findings: Vec::new() }))))
    }

    fn push_json_lines(&self, py: Python<'_>, lines: &[u8]) -> PyResult<Described> {
        self.with(py, |running| {
            let found = running.monitor.push_json_lines(lines);
            running.keep(found)
        })
    }

    fn push_table(&self, table: &Bound<'_, PyAny>) -> PyResult<Described> {
        let batches = batches(table)?;
        self.with(table.py(), |running| {
            let found = running.monitor.push_arrow(batches);
            running.keep(found)
        })
    }

    fn verdicts(&self, py: Python<'_>) -> PyResult<Described> {
        self.with(py, |running| describe(&running.monitor.verdicts()))
    }

    fn problems(&self, py: Python<'_>) -> PyResult<Described> {
        self.with(py, |running| describe(&running.monitor.problems()))
    }

    fn warnings(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.with(py, |running| Ok(running.monitor.warnings()))
    }

    fn finish(&self, py: Python<'_>) -> PyResult<Outcome> {
        py.detach(|| {
            let running = self.0.lock().ok().and_then(|mut running| running.take());
            let Running { monitor, findings } = running.ok_or_else(finished)?;
            let mut outcome = monitor.finish().map_err(raise)?;
            outcome.findings.splice(..0, findings);
            Ok(Outcome(outcome))
        })
    }
}

impl Monitor {
    fn with<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&mut Running) -> PyResult<T> + Send) -> PyResult<T> {
        py.detach(|| work(self.0.lock().map_err(|_| finished())?.as_mut().ok_or_else(finished)?))
    }
}

impl Running {
    fn keep(&mut self, found: Result<Vec<Finding>, hypermon::Error>) -> PyResult<Described> {
        let found = found.map_err(raise)?;
        let described = describe(&found);
        self.findings.extend(found);
        described
    }
}

fn finished() -> PyErr {
    Error::new_err("this monitor has finished")
}
