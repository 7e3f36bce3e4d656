//! The functions that the standard lacks.

use onnxarray::extra::{Outside, Overlap, Padding, Top};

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

/// Replaces NaN and the infinities, by default with 0 and the nearest finite numbers.
#[pyfunction]
#[pyo3(signature = (x, /, *, nan=Operand::Scalar(0.0.into()), posinf=None, neginf=None))]
#[pyo3(text_signature = "(x, /, *, nan=0.0, posinf=None, neginf=None)")]
fn nan_to_num(
    x: Array,
    nan: Operand,
    posinf: Option<Operand>,
    neginf: Option<Operand>,
) -> PyResult<Array> {
    let [posinf, neginf] = [posinf, neginf].map(|value| value.as_ref().map(Operand::clamped));
    compute(&[&x], || ox::extra::nan_to_num(&x, nan.clamped(), posinf, neginf))
}

/// For each item, the choice of the first condition that holds, or else the default.
#[pyfunction]
#[pyo3(signature = (condlist, choicelist, default=Operand::Scalar(0.into())))]
#[pyo3(text_signature = "(condlist, choicelist, default=0)")]
fn select(condlist: Vec<Array>, choicelist: Vec<Data>, default: Operand) -> PyResult<Array> {
    let choices: Vec<_> = choicelist.iter().map(|choice| choice.0.clamped()).collect();
    compute(&[&condlist], || ox::extra::select(&Array::all(&condlist), &choices, default.clamped()))
}

/// The line through the points `(xp, fp)` at `x`.
#[pyfunction]
#[pyo3(signature = (x, /, xp, fp, left=None, right=None, period=None))]
fn interp(
    x: Data,
    xp: Data,
    fp: Data,
    left: Option<Operand>,
    right: Option<Operand>,
    period: Option<f64>,
) -> PyResult<Array> {
    let (x, xp, fp) = (x.0.into_array()?, xp.0.into_array()?, fp.0.into_array()?);
    let [left, right] = [left, right].map(|value| value.as_ref().map(Operand::clamped).into());
    let outside = period.map_or(Outside::Constant(left, right), Outside::Periodic);
    compute(&[&x, &xp], || ox::extra::interp(&x, &xp, &fp, outside))
}

/// A polynomial at `x`. Its coefficients `p` run from the highest power down.
#[pyfunction]
#[pyo3(signature = (p, x, /))]
fn polyval(p: Data, x: Data) -> PyResult<Array> {
    let (p, x) = (p.0.into_array()?, x.0.into_array()?);
    compute(&[&p, &x], || ox::extra::polyval(&p, &x))
}

/// The discrete convolution of two vectors.
#[pyfunction]
#[pyo3(signature = (a, v, /, mode="full"))]
fn convolve(a: Data, v: Data, mode: &str) -> PyResult<Array> {
    let modes = [("full", Overlap::Full), ("same", Overlap::Same), ("valid", Overlap::Valid)];
    let (a, v, overlap) = (a.0.into_array()?, v.0.into_array()?, choice("mode", mode, &modes)?);
    compute(&[&a, &v], || ox::extra::convolve(&a, &v, overlap))
}

/// Every window of a shape along axes. The axes of a window come last.
#[pyfunction]
#[pyo3(signature = (x, /, window_shape, axis=None))]
fn sliding_window_view(x: Array, window_shape: Sizes, axis: Option<Axes>) -> PyResult<Array> {
    compute(&[&x], || ox::extra::sliding_window_view(&x, window_shape.get(), Axes::or_all(axis)))
}

/// `x` with updates added at indices along an axis. Those of a repeated index add up.
#[pyfunction]
#[pyo3(signature = (x, /, indices, updates, *, axis=0))]
fn scatter_add(x: Array, indices: Data, updates: Data, axis: isize) -> PyResult<Array> {
    let (indices, updates) =
        (indices.0.into_array()?, updates.0.beside(Some(x.dtype())).or_raise()?);
    compute(&[&x, &indices], || ox::extra::scatter_add(&x, &indices, updates, axis))
}

exports!(
    convolve,
    einsum,
    erf,
    interp,
    log_softmax,
    logsumexp,
    nan_to_num,
    one_hot,
    pad,
    polyval,
    scatter_add,
    select,
    sigmoid,
    sliding_window_view,
    softmax,
    top_k,
);
