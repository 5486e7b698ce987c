//! `hypermon._native`: the library, in the few calls that the Python package is built on. Results cross as JSON.

#![cfg(feature = "extension")]

mod errors;
mod input;
mod monitor;
mod remarks;
mod results;
mod runs;
mod spec;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::input::Input;
    #[pymodule_export]
    use crate::monitor::Monitor;
    #[pymodule_export]
    use crate::remarks::take_remarks;
    #[pymodule_export]
    use crate::results::{Discovery, Outcome};
    #[pymodule_export]
    use crate::runs::{check, discover, run_command};
    #[pymodule_export]
    use crate::spec::Spec;
}
