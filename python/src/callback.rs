//! Calls the Python functions that the library traces.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

use onnxarray::ErrorKind;
use pyo3::exceptions::{PyArithmeticError, PyIndexError, PyMemoryError, PyValueError};
use pyo3::types::PyTuple;

use crate::error::carry;
use crate::prelude::*;

thread_local! {
    static CLOSURE: Cell<u64> = const { Cell::new(0) };
}

/// The number of the traced function that this thread is in, or 0. A later one has a greater number.
pub(crate) fn current_closure() -> u64 {
    CLOSURE.get()
}

/// Calls a function on lists of arrays. An exception is raised as itself once it is back in Python.
pub(crate) fn invoke<T: for<'py> FromPyObjectOwned<'py>>(
    function: &Py<PyAny>,
    lists: Vec<Vec<Array>>,
) -> ox::Result<T> {
    static BEGUN: AtomicU64 = AtomicU64::new(1);
    Python::attach(|py| {
        let outer = CLOSURE.replace(BEGUN.fetch_add(1, Ordering::Relaxed));
        let results = PyTuple::new(py, lists).and_then(|lists| function.bind(py).call1(lists));
        CLOSURE.set(outer);
        let results = results.and_then(|results| results.extract::<T>().map_err(Into::into));
        results.map_err(|error| ox::Error::new(kind(py, &error), carry(py, error).to_string()))
    })
}

/// Calls a function from a list of arrays to another.
pub(crate) fn on_arrays(function: &Py<PyAny>, arrays: &[ox::Array]) -> ox::Result<Vec<ox::Array>> {
    invoke(function, vec![wrapped(arrays)]).map(|results: Vec<_>| Array::all(&results))
}

pub(crate) fn wrapped(arrays: &[ox::Array]) -> Vec<Array> {
    arrays.iter().cloned().map(Array).collect()
}

/// A branch that is not taken may fail on account of values, and of nothing else.
fn kind(py: Python<'_>, error: &PyErr) -> ErrorKind {
    let is_of_values = error.is_instance_of::<PyValueError>(py)
        || error.is_instance_of::<PyIndexError>(py)
        || error.is_instance_of::<PyArithmeticError>(py)
        || error.is_instance_of::<PyMemoryError>(py);
    if is_of_values { ErrorKind::Value } else { ErrorKind::Build }
}
