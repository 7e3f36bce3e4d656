//! Random numbers, with JAX's signatures.

use crate::gil::released;
use crate::prelude::*;

/// The key of an integer seed, which may be lazy: a uint32 array of shape `(2,)`.
#[pyfunction]
fn key(seed: Operand) -> PyResult<Array> {
    compute(&[&seed], || ox::random::key(seed.beside(None)?))
}

/// New keys, in an array of shape `(*num, 2)`.
#[pyfunction]
#[pyo3(signature = (key, num=None), text_signature = "(key, num=2)")]
fn split(key: Array, num: Option<Sizes>) -> PyResult<Array> {
    released(|| ox::random::split(&key, num.map_or(2.into(), |num| num.get())))
}

/// A new key for an integer, such as the number of a step.
#[pyfunction]
fn fold_in(key: Array, data: Operand) -> PyResult<Array> {
    compute(&[&key, &data], || ox::random::fold_in(&key, data.beside(None)?))
}

fn or_scalar(shape: Option<Sizes>) -> ox::Sizes {
    shape.map(|shape| shape.get()).unwrap_or_default()
}

/// Unsigned integers whose bits are all random, by default uint64.
#[pyfunction]
#[pyo3(signature = (key, shape=None, dtype=None), text_signature = "(key, shape=(), dtype=None)")]
fn bits(key: Array, shape: Option<Sizes>, dtype: Option<DType>) -> PyResult<Array> {
    released(|| ox::random::bits(&key, or_scalar(shape), DType::optional(dtype)))
}

/// Floats spread evenly from `minval` up to `maxval`, by default float64.
#[pyfunction]
#[pyo3(
    signature = (
        key, shape=None, dtype=None,
        minval=Operand::Scalar(0.0.into()), maxval=Operand::Scalar(1.0.into()),
    ),
    text_signature = "(key, shape=(), dtype=None, minval=0.0, maxval=1.0)"
)]
fn uniform(
    key: Array,
    shape: Option<Sizes>,
    dtype: Option<DType>,
    minval: Operand,
    maxval: Operand,
) -> PyResult<Array> {
    let [minval, maxval] = [minval, maxval].map(|bound| bound.beside(Some(ox::DType::FLOAT64)));
    released(|| {
        ox::random::uniform(&key, or_scalar(shape), DType::optional(dtype), minval?, maxval?)
    })
}

/// Floats from the standard normal distribution, by default float64.
#[pyfunction]
#[pyo3(signature = (key, shape=None, dtype=None), text_signature = "(key, shape=(), dtype=None)")]
fn normal(key: Array, shape: Option<Sizes>, dtype: Option<DType>) -> PyResult<Array> {
    released(|| ox::random::normal(&key, or_scalar(shape), DType::optional(dtype)))
}

/// Integers from `minval` up to and without `maxval`, by default int64.
#[pyfunction]
#[pyo3(signature = (key, shape, minval, maxval, dtype=None))]
fn randint(
    key: Array,
    shape: Sizes,
    minval: Operand,
    maxval: Operand,
    dtype: Option<DType>,
) -> PyResult<Array> {
    let (minval, maxval) = (minval.clamped(), maxval.clamped());
    released(|| ox::random::randint(&key, shape.get(), minval, maxval, DType::optional(dtype)))
}

/// Booleans that are true with probability `p`, by default in the shape of `p`.
#[pyfunction]
#[pyo3(
    signature = (key, p=Operand::Scalar(0.5.into()), shape=None),
    text_signature = "(key, p=0.5, shape=None)"
)]
fn bernoulli(key: Array, p: Operand, shape: Option<Sizes>) -> PyResult<Array> {
    released(|| ox::random::bernoulli(&key, p.clamped(), shape.map(|shape| shape.get())))
}

/// Positions along `axis`, with the probabilities `softmax(logits)`.
///
/// `shape` is by default that of the other axes. Axes in front of those hold more draws, which all
/// differ unless `replace`.
#[pyfunction]
#[pyo3(
    signature = (key, logits, axis=-1, shape=None, replace=true),
    text_signature = "(key, logits, axis=-1, shape=None, replace=True)"
)]
fn categorical(
    key: Array,
    logits: Array,
    axis: isize,
    shape: Option<Sizes>,
    replace: bool,
) -> PyResult<Array> {
    released(|| {
        ox::random::categorical(&key, &logits, axis, shape.map(|shape| shape.get()), replace)
    })
}

/// The slices of `x` along an axis in a random order, or for an integer, `arange(x)` in one.
///
/// If `independent`, each line along the axis gets an order of its own.
#[pyfunction]
#[pyo3(signature = (key, x, axis=0, independent=false))]
fn permutation(key: Array, x: Operand, axis: isize, independent: bool) -> PyResult<Array> {
    released(|| ox::random::permutation(&key, x.clamped(), axis, independent))
}

exports!(bernoulli, bits, categorical, fold_in, key, normal, permutation, randint, split, uniform);
