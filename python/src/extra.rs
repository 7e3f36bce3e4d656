//! The functions that the standard lacks.

use onnxarray::extra::{Padding, Top};

use crate::parameters::choice;
use crate::prelude::*;

/// Einstein summation, with NumPy's subscripts.
#[pyfunction]
#[pyo3(signature = (subscripts, /, *operands))]
fn einsum(subscripts: &str, operands: Vec<Array>) -> PyResult<Array> {
    let arrays: Vec<_> = operands.iter().map(|operand| operand.0.clone()).collect();
    compute(&[&operands], || ox::extra::einsum(subscripts, &arrays))
}

/// The error function.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn erf(x: Array) -> PyResult<Array> {
    compute(&[&x], || ox::extra::erf(&x))
}

/// The logistic function, `1 / (1 + exp(-x))`.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn sigmoid(x: Array) -> PyResult<Array> {
    compute(&[&x], || ox::extra::sigmoid(&x))
}

/// `exp(x)` divided by its sum along an axis, without overflow.
#[pyfunction]
#[pyo3(signature = (x, /, *, axis=-1), text_signature = "(x, /, *, axis=-1)")]
fn softmax(x: Array, axis: isize) -> PyResult<Array> {
    compute(&[&x], || ox::extra::softmax(&x, axis))
}

/// The logarithm of `softmax`, finite even where that underflows.
#[pyfunction]
#[pyo3(signature = (x, /, *, axis=-1), text_signature = "(x, /, *, axis=-1)")]
fn log_softmax(x: Array, axis: isize) -> PyResult<Array> {
    compute(&[&x], || ox::extra::log_softmax(&x, axis))
}

/// `log(sum(exp(x)))` along axes, without overflow.
#[pyfunction]
#[pyo3(signature = (x, /, *, axis=None, keepdims=false))]
fn logsumexp(x: Array, axis: Option<Axes>, keepdims: bool) -> PyResult<Array> {
    compute(&[&x], || ox::extra::logsumexp(&x, Axes::reduce(axis, keepdims)))
}

/// Indicators on a new axis: 1 at each index, and 0 elsewhere. An index out of range gives zeros.
#[pyfunction]
#[pyo3(signature = (x, /, num_classes, *, dtype=None, axis=-1))]
#[pyo3(text_signature = "(x, /, num_classes, *, dtype=None, axis=-1)")]
fn one_hot(x: Array, num_classes: Operand, dtype: Option<DType>, axis: isize) -> PyResult<Array> {
    compute(&[&x], || ox::extra::one_hot(&x, num_classes.clamped(), axis, DType::optional(dtype)))
}

/// The `k` largest or smallest items along an axis, in order, and their positions.
#[pyfunction]
#[pyo3(signature = (x, k, /, *, axis=-1, mode="largest"))]
#[pyo3(text_signature = "(x, k, /, *, axis=-1, mode='largest')")]
fn top_k(x: Array, k: Operand, axis: isize, mode: &str) -> PyResult<(Array, Array)> {
    let top = choice("mode", mode, &[("largest", Top::Largest), ("smallest", Top::Smallest)])?;
    compute(&[&x], || ox::extra::top_k(&x, k.clamped(), axis, top))
}

/// `onnxarray.extra.pad`, with the widths before and after apart.
#[pyfunction]
fn pad(
    x: Array,
    before: Sizes,
    after: Sizes,
    mode: &str,
    value: Option<Operand>,
) -> PyResult<Array> {
    let value = match value {
        Some(value) => value.beside(Some(x.dtype())),
        None => ox::zeros((), x.dtype()).map(Into::into),
    };
    let modes = [
        ("constant", &Padding::Constant(value.or_raise()?)),
        ("edge", &Padding::Edge),
        ("reflect", &Padding::Reflect),
        ("symmetric", &Padding::Symmetric),
        ("wrap", &Padding::Wrap),
    ];
    let padding = choice("mode", mode, &modes)?.clone();
    compute(&[&x], || ox::extra::pad(&x, before.get(), after.get(), padding))
}

exports!(einsum, erf, log_softmax, logsumexp, one_hot, pad, sigmoid, softmax, top_k);
