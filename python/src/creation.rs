//! The standard's creation functions, but for `asarray` and `from_dlpack`, which convert data.
#![expect(unused_variables, reason = "reading `device` checks it, and there is only one")]

use crate::parameters::{choice, diagonal_number};
use crate::prelude::*;

macro_rules! fills {
    ($($name:ident $like:ident $items:literal;)+) => {$(
        #[doc = concat!("An array of ", $items, ".")]
        #[pyfunction]
        #[pyo3(signature = (shape, *, dtype=None, device=None))]
        fn $name(shape: Sizes, dtype: Option<DType>, device: Option<Device>) -> PyResult<Array> {
            compute(&[&shape], || ox::$name(shape.get(), DType::optional(dtype)))
        }

        #[doc = concat!("An array of ", $items, ", in the shape of `x`.")]
        #[pyfunction]
        #[pyo3(signature = (x, /, *, dtype=None, device=None))]
        fn $like(x: Array, dtype: Option<DType>, device: Option<Device>) -> PyResult<Array> {
            compute(&[&x], || ox::$like(&x, DType::optional(dtype)))
        }
    )+};
}

fills! {
    empty empty_like "unspecified items";
    ones ones_like "ones";
    zeros zeros_like "zeros";
}

/// An array whose items are all `fill_value`.
#[pyfunction]
#[pyo3(signature = (shape, fill_value, *, dtype=None, device=None))]
fn full(
    shape: Sizes,
    fill_value: Operand,
    dtype: Option<DType>,
    device: Option<Device>,
) -> PyResult<Array> {
    let dtype = DType::optional(dtype);
    compute(&[&shape, &fill_value], || {
        ox::full(shape.get(), fill_value.beside(dtype.clone())?, dtype)
    })
}

/// An array whose items are all `fill_value`, in the shape of `x`.
#[pyfunction]
#[pyo3(signature = (x, /, fill_value, *, dtype=None, device=None))]
fn full_like(
    x: Array,
    fill_value: Operand,
    dtype: Option<DType>,
    device: Option<Device>,
) -> PyResult<Array> {
    let dtype = dtype.map_or_else(|| x.dtype(), |dtype| dtype.0);
    compute(&[&x], || ox::full_like(&x, fill_value.beside(Some(dtype.clone()))?, dtype))
}

/// The numbers from `start` up to but without `stop`, `step` apart.
#[pyfunction]
#[pyo3(
    signature = (start, /, stop=None, step=Operand::Scalar(1.into()), *, dtype=None, device=None),
    text_signature = "(start, /, stop=None, step=1, *, dtype=None, device=None)"
)]
fn arange(
    start: Operand,
    stop: Option<Operand>,
    step: Operand,
    dtype: Option<DType>,
    device: Option<Device>,
) -> PyResult<Array> {
    let dtype = DType::optional(dtype);
    let (start, stop) = match stop {
        Some(stop) => (start, stop),
        None => (Operand::Scalar(0.into()), start),
    };
    let [start, stop, step] = [start, stop, step].map(|number| number.beside(dtype.clone()));
    detached(|| ox::arange(start?, stop?, step?, dtype)).map(Array)
}

/// `num` evenly spaced numbers from `start` to `stop`.
#[pyfunction]
#[pyo3(signature = (start, stop, /, num, *, dtype=None, device=None, endpoint=true))]
fn linspace(
    start: Operand,
    stop: Operand,
    num: Operand,
    dtype: Option<DType>,
    device: Option<Device>,
    endpoint: bool,
) -> PyResult<Array> {
    let [start, stop] = [start, stop].map(|end| end.beside(Some(ox::DType::FLOAT64)));
    detached(|| ox::linspace(start?, stop?, num.clamped(), endpoint, DType::optional(dtype)))
        .map(Array)
}

/// A matrix with ones on diagonal `k` and zeros elsewhere.
#[pyfunction]
#[pyo3(signature = (n_rows, n_cols=None, /, *, k=0, dtype=None, device=None))]
fn eye(
    n_rows: Operand,
    n_cols: Option<Operand>,
    #[pyo3(from_py_with = diagonal_number)] k: i64,
    dtype: Option<DType>,
    device: Option<Device>,
) -> PyResult<Array> {
    let columns = n_cols.as_ref().unwrap_or(&n_rows).clamped();
    detached(|| ox::eye(n_rows.clamped(), columns, k, DType::optional(dtype))).map(Array)
}

/// Each matrix with zeros above diagonal `k`.
#[pyfunction]
#[pyo3(signature = (x, /, *, k=0))]
fn tril(x: Array, #[pyo3(from_py_with = diagonal_number)] k: i64) -> PyResult<Array> {
    compute(&[&x], || ox::tril(&x, k))
}

/// Each matrix with zeros below diagonal `k`.
#[pyfunction]
#[pyo3(signature = (x, /, *, k=0))]
fn triu(x: Array, #[pyo3(from_py_with = diagonal_number)] k: i64) -> PyResult<Array> {
    compute(&[&x], || ox::triu(&x, k))
}

/// The coordinates of the grid that vectors span.
#[pyfunction]
#[pyo3(signature = (*arrays, indexing="xy"))]
fn meshgrid(arrays: Vec<Array>, indexing: &str) -> PyResult<Tuple<Array>> {
    let indexing =
        choice("indexing", indexing, &[("xy", ox::Indexing::Xy), ("ij", ox::Indexing::Ij)])?;
    compute(&[&arrays], || ox::meshgrid(&Array::all(&arrays), indexing))
}

exports!(
    arange, empty, empty_like, eye, full, full_like, linspace, meshgrid, ones, ones_like, tril,
    triu, zeros, zeros_like
);
