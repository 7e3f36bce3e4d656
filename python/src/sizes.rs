//! How arrays report sizes that are unknown while tracing: as `None`, or through the hook that
//! `onnxarray/_stand_in.py` sets for the duration of a trace.

use std::cell::RefCell;
use std::collections::HashMap;

use pyo3::IntoPyObjectExt;

use crate::prelude::*;

thread_local! {
    static HOOK: RefCell<Option<Py<PyAny>>> = const { RefCell::new(None) };
}

/// Sets what this thread calls with an array and an axis in place of an unknown size, and returns
/// the hook that it had.
#[pyfunction]
fn replace_hook(hook: Option<Py<PyAny>>) -> Option<Py<PyAny>> {
    HOOK.replace(hook)
}

/// The size of an axis as Python is told it.
pub(crate) fn reported<'py>(
    py: Python<'py>,
    x: &Array,
    axis: usize,
) -> PyResult<Bound<'py, PyAny>> {
    let size = x.shape()[axis].known();
    if size.is_none()
        && let Some(hook) = HOOK.with_borrow(|hook| Some(hook.as_ref()?.bind(py).clone()))
    {
        return hook.call1((x.clone(), axis));
    }
    size.into_bound_py_any(py)
}

/// The shape as `argument` takes it: numbers, names and `None`.
#[pyfunction]
fn symbolic_shape(py: Python<'_>, x: Array) -> PyResult<Tuple<Bound<'_, PyAny>>> {
    let size = |size: &ox::Dim| match size {
        ox::Dim::Named(name) => (&**name).into_bound_py_any(py),
        _ => size.known().into_bound_py_any(py),
    };
    x.shape().iter().map(size).collect::<PyResult<_>>().map(Tuple)
}

/// The sizes that an array has, given those of some names and, under `None`, that of all others.
#[pyfunction]
fn shape_given(x: Array, numbers: HashMap<Option<String>, usize>) -> Vec<usize> {
    let number = |name: Option<&str>| numbers.get(&name.map(Into::into)).copied();
    x.shape_given(|name| number(name).or_else(|| number(None)).unwrap_or_default())
}

exports!(replace_hook, shape_given, symbolic_shape);
