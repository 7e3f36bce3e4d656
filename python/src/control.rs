//! Control flow over flat lists of arrays. `onnxarray/_control.py` packs and unpacks them.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU64, Ordering};

use onnxarray::ErrorKind;
use pyo3::exceptions::{PyArithmeticError, PyIndexError, PyMemoryError, PyValueError};

use crate::error::exception;
use crate::prelude::*;

thread_local! {
    static CLOSURE: Cell<u64> = const { Cell::new(0) };
}

/// The number of the branch or body that this thread is in, or 0. A later one has a greater number.
pub(crate) fn current_closure() -> u64 {
    CLOSURE.get()
}

/// The message of the error that stands for an exception, which the library's errors cannot hold.
const RAISED: &str = "a Python function raised an exception";

/// Calls Python functions for the library, and keeps the last exception.
#[derive(Default)]
struct Caller(RefCell<Option<PyErr>>);

impl Caller {
    fn call(&self, function: &Py<PyAny>, arrays: &[ox::Array]) -> ox::Result<Vec<ox::Array>> {
        static BEGUN: AtomicU64 = AtomicU64::new(1);
        Python::attach(|py| {
            let outer = CLOSURE.replace(BEGUN.fetch_add(1, Ordering::Relaxed));
            let results = function.bind(py).call1((wrapped(arrays.to_vec()),));
            CLOSURE.set(outer);
            let results = results.and_then(|results| results.extract::<Vec<Array>>());
            results.map(|results| Array::all(&results)).map_err(|error| {
                let kind = kind(py, &error);
                self.0.replace(Some(error));
                ox::Error::new(kind, RAISED)
            })
        })
    }
}

/// A branch that is not taken may fail on account of values, and of nothing else.
fn kind(py: Python<'_>, error: &PyErr) -> ErrorKind {
    let is_of_values = error.is_instance_of::<PyValueError>(py)
        || error.is_instance_of::<PyIndexError>(py)
        || error.is_instance_of::<PyArithmeticError>(py)
        || error.is_instance_of::<PyMemoryError>(py);
    if is_of_values { ErrorKind::Value } else { ErrorKind::Build }
}

fn wrapped(arrays: Vec<ox::Array>) -> Vec<Array> {
    arrays.into_iter().map(Array).collect()
}

/// Runs control flow with the GIL released, since a loop over values may take any time.
fn flow(
    py: Python<'_>,
    run: impl Send + FnOnce(&Caller) -> ox::Result<Vec<ox::Array>>,
) -> PyResult<Vec<Array>> {
    let (results, raised) = py.detach(|| {
        let caller = Caller::default();
        (run(&caller), caller.0.into_inner())
    });
    results.map(wrapped).map_err(|error| {
        raised.filter(|_| error.to_string() == RAISED).unwrap_or_else(|| exception(error))
    })
}

#[pyfunction]
fn cond(
    py: Python<'_>,
    pred: Array,
    if_true: Py<PyAny>,
    if_false: Py<PyAny>,
) -> PyResult<Vec<Array>> {
    flow(py, |caller| {
        ox::cond(&pred, || caller.call(&if_true, &[]), || caller.call(&if_false, &[]))
    })
}

#[pyfunction]
fn while_loop(
    py: Python<'_>,
    condition: Py<PyAny>,
    body: Py<PyAny>,
    initial: Vec<Array>,
) -> PyResult<Vec<Array>> {
    flow(py, |caller| {
        let condition = |state: &Vec<_>| Ok(caller.call(&condition, state)?.remove(0));
        ox::growing_loop(condition, |state| caller.call(&body, &state), Array::all(&initial))
    })
}

/// The body takes and returns the state first, and so does the whole.
#[pyfunction]
fn scan(
    py: Python<'_>,
    body: Py<PyAny>,
    initial: Vec<Array>,
    xs: Vec<Array>,
) -> PyResult<Vec<Array>> {
    flow(py, |caller| {
        let body = |state: Vec<_>, items: Vec<_>| {
            let mut next = caller.call(&body, &[state, items].concat())?;
            let ys = next.split_off(initial.len());
            Ok((next, ys))
        };
        let (last, ys) = ox::growing_scan(body, Array::all(&initial), Array::all(&xs))?;
        Ok([last, ys].concat())
    })
}

exports!(cond, while_loop, scan);
