//! The library's errors as the exceptions that the standard names.

use std::cell::Cell;

use onnxarray::ErrorKind;
use pyo3::exceptions::{
    PyIndexError, PyInterruptedError, PyMemoryError, PyOSError, PyOverflowError, PyRuntimeError,
    PyTimeoutError, PyTypeError, PyValueError,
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

thread_local! {
    /// The exception of a callback that is on its way through the library, and its message there.
    static CARRIED: Cell<Option<(String, PyErr)>> = const { Cell::new(None) };
}

/// An exception as the library's error. It is raised as itself when that comes back to Python.
pub(crate) fn carry(py: Python<'_>, exception: PyErr) -> ox::Error {
    let message = format!("{}: {}", exception.get_type(py), exception.value(py));
    CARRIED.set(Some((message.clone(), exception)));
    ox::Error::new(ErrorKind::Value, message)
}

#[cold]
pub(crate) fn exception(error: ox::Error) -> PyErr {
    if let Some(raised) = crate::interrupt::take_raised() {
        return raised;
    }
    let message = error.to_string();
    if let Some((_, carried)) = CARRIED.take().filter(|(cause, _)| message.ends_with(cause)) {
        return carried;
    }
    match error.kind() {
        ErrorKind::Axis => AxisError::new_err(message),
        ErrorKind::Cancelled => PyInterruptedError::new_err(message),
        ErrorKind::DType => PyTypeError::new_err(message),
        ErrorKind::Index => PyIndexError::new_err(message),
        ErrorKind::Io => PyOSError::new_err(message),
        ErrorKind::Memory => PyMemoryError::new_err(message),
        ErrorKind::Overflow => PyOverflowError::new_err(message),
        ErrorKind::Runtime | ErrorKind::RuntimeUnavailable => PyRuntimeError::new_err(message),
        ErrorKind::TimedOut => PyTimeoutError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}
