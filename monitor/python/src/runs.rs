//! The calls that take long. None holds the GIL, and Ctrl-C ends each.

use std::ffi::OsString;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;

use crate::errors::raise;
use crate::input::Input;
use crate::remarks;
use crate::results::{Discovery, Outcome};
use crate::spec::Spec;

const LOOK_FOR_SIGNALS_EVERY: Duration = Duration::from_millis(50);
/// That of a main thread, on which the command runs.
const STACK_BYTES: usize = 8 << 20;

#[pyfunction]
pub fn check(py: Python<'_>, spec: &Spec, input: &Input, end_traces: bool, strict: bool) -> PyResult<Outcome> {
    let check = hypermon::Check::new(&spec.0).end_traces(end_traces).strict(strict);
    interruptible(py, input, move |input| check.run(input)).map(Outcome)
}

#[pyfunction]
pub fn discover(py: Python<'_>, input: &Input, secret: Option<String>) -> PyResult<Discovery> {
    interruptible(py, input, move |input| hypermon::discover(input, secret.as_deref())).map(Discovery)
}

#[pyfunction]
pub fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| hypermon::run_command_line_with(arguments))
}

/// Python handles signals only on its main thread, so that one waits while another works. After a signal it does not
/// wait for the worker, which ends the next time that it reads, or when it is done.
fn interruptible<T: Send + 'static>(
    py: Python<'_>,
    input: &Input,
    work: impl FnOnce(&hypermon::Input) -> Result<T, hypermon::Error> + Send + 'static,
) -> PyResult<T> {
    remarks::listen();
    let stop = Arc::new(AtomicBool::new(false));
    let input = input.0.clone().stop_when(Arc::clone(&stop));
    let (working, ended) = crossbeam_channel::bounded::<()>(0);
    let worker = thread::Builder::new().name("hypermon".into()).stack_size(STACK_BYTES).spawn(move || {
        let _working = working;
        work(&input)
    })?;
    while py.detach(|| ended.recv_timeout(LOOK_FOR_SIGNALS_EVERY)).is_err_and(|error| error.is_timeout()) {
        py.check_signals().inspect_err(|_| stop.store(true, Ordering::Relaxed))?;
    }
    py.detach(|| worker.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map_err(raise)
}
