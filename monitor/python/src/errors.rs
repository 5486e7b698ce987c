//! Raises the package's exceptions.

use hypermon::ErrorKind;
use pyo3::{PyErr, import_exception};

import_exception!(hypermon.errors, Error);
import_exception!(hypermon.errors, InputError);
import_exception!(hypermon.errors, SpecError);
import_exception!(hypermon.errors, UncheckedError);

pub fn raise(error: hypermon::Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Spec => SpecError::new_err(message),
        ErrorKind::Input => InputError::new_err(message),
        ErrorKind::Unchecked => UncheckedError::new_err(message),
        _ => Error::new_err(message),
    }
}
