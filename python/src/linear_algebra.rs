//! The linear algebra of the standard's main namespace.

use crate::prelude::*;

/// The matrix product.
#[pyfunction]
#[pyo3(signature = (x1, x2, /))]
pub(crate) fn matmul(x1: Array, x2: Array) -> PyResult<Array> {
    compute(&[&x1, &x2], || ox::matmul(&x1, &x2))
}

/// The array with its last two axes swapped.
#[pyfunction]
#[pyo3(signature = (x, /))]
pub(crate) fn matrix_transpose(x: Array) -> PyResult<Array> {
    compute(&[&x], || ox::matrix_transpose(&x))
}

#[derive(FromPyObject)]
enum Contraction {
    Count(usize),
    Pairs([Axes; 2]),
}

/// The sums of products over pairs of axes.
#[pyfunction]
#[pyo3(signature = (x1, x2, /, *, axes=Contraction::Count(2)), text_signature = "(x1, x2, /, *, axes=2)")]
fn tensordot(x1: Array, x2: Array, axes: Contraction) -> PyResult<Array> {
    compute(&[&x1, &x2], || match axes {
        Contraction::Count(count) => ox::tensordot(&x1, &x2, count),
        Contraction::Pairs([left, right]) => ox::tensordot(&x1, &x2, (left.0, right.0)),
    })
}

/// The dot products of the vectors along an axis.
#[pyfunction]
#[pyo3(signature = (x1, x2, /, *, axis=-1), text_signature = "(x1, x2, /, *, axis=-1)")]
fn vecdot(x1: Array, x2: Array, axis: isize) -> PyResult<Array> {
    compute(&[&x1, &x2], || ox::vecdot(&x1, &x2, axis))
}

exports!(matmul, matrix_transpose, tensordot, vecdot);
