//! The items of primitive arrays, to and from NumPy. All else is in `onnxarray/_convert.py`.

use numpy::{IntoPyArray, PyArray1, PyArrayMethods};
use pyo3::exceptions::{PyMemoryError, PyTypeError};
use pyo3::types::{PyList, PyString};

use crate::prelude::*;

/// An item of one of the package's Python modules.
pub(crate) fn python<'py>(
    py: Python<'py>,
    module: &str,
    name: &str,
) -> PyResult<Bound<'py, PyAny>> {
    py.import(format!("onnxarray.{module}"))?.getattr(name)
}

/// Runs a block once for each type of item that NumPy stores as Rust does.
macro_rules! for_each_item_type {
    ($item:ident => $body:block) => {
        for_each_item_type!($item => $body: f64, f32, i64, bool, i32, i16, i8, u64, u32, u16, u8, ox::f16, ox::bf16)
    };
    ($item:ident => $body:block: $($rust:ty),+) => {{ $({ type $item = $rust; $body })+ }};
}

/// Makes a value from a contiguous NumPy vector or a list of strings.
#[pyfunction]
fn from_items(items: &Bound<'_, PyAny>, shape: Vec<usize>) -> PyResult<Array> {
    let shaped = |vector: ox::Result<ox::Array>| {
        vector.and_then(|vector| ox::reshape(&vector, &shape[..])).map(Array).or_raise()
    };
    for_each_item_type!(T => {
        if let Ok(vector) = items.cast::<PyArray1<T>>() {
            return shaped(ox::asarray(vector.try_readonly()?.as_array()));
        }
    });
    let list = items.cast::<PyList>()?.as_sequence().to_tuple()?;
    let mut texts = Vec::new();
    texts
        .try_reserve_exact(list.len())
        .map_err(|cause| PyMemoryError::new_err(cause.to_string()))?;
    for text in list.iter_borrowed() {
        texts.push(text.extract::<&str>()?);
    }
    shaped(ox::asarray(&texts[..]))
}

/// Copies a value's items to a NumPy vector or a list of strings.
#[pyfunction]
fn to_items(py: Python<'_>, x: Array) -> PyResult<Bound<'_, PyAny>> {
    let dtype = x.dtype();
    for_each_item_type!(T => {
        if dtype == <T as ox::Element>::dtype() {
            let items = crate::gil::run(&[&x], || x.to_vec::<T>())?;
            return Ok(items.into_pyarray(py).into_any());
        }
    });
    if dtype != ox::DType::UTF8 {
        return Err(PyTypeError::new_err(format!("{dtype} has no counterpart in NumPy")));
    }
    // PyO3's own conversion panics where Python has no memory left.
    let list = PyList::empty(py);
    for text in x.to_vec::<String>().or_raise()? {
        list.append(PyString::from_bytes(py, text.as_bytes())?)?;
    }
    Ok(list.into_any())
}

/// One array for each field of the dtype.
#[pyfunction]
fn fields(x: Array) -> Vec<Array> {
    x.fields().into_iter().map(Array).collect()
}

/// Assembles an array from one array for each field of the dtype.
#[pyfunction]
fn from_fields(dtype: DType, fields: Vec<Array>) -> PyResult<Array> {
    compute(&[&fields], || ox::Array::from_fields(dtype.0, &Array::all(&fields)))
}

exports!(from_items, to_items, fields, from_fields);
