//! The library's errors as the exceptions that the standard names.

use onnxarray::ErrorKind;
use pyo3::exceptions::{
    PyIndexError, PyMemoryError, PyOSError, PyOverflowError, PyRuntimeError, PyTypeError,
    PyValueError,
};

use crate::prelude::*;

// Both a `ValueError` and an `IndexError`: the standard names either, depending on the function.
pyo3::import_exception!(numpy.exceptions, AxisError);

pub(crate) trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for ox::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(exception)
    }
}

#[cold]
pub(crate) fn exception(error: ox::Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Axis => AxisError::new_err(message),
        ErrorKind::DType => PyTypeError::new_err(message),
        ErrorKind::Index => PyIndexError::new_err(message),
        ErrorKind::Io => PyOSError::new_err(message),
        ErrorKind::Memory => PyMemoryError::new_err(message),
        ErrorKind::Overflow => PyOverflowError::new_err(message),
        ErrorKind::Runtime | ErrorKind::RuntimeUnavailable => PyRuntimeError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}
