//! The standard's linear algebra extension.

use ox::linalg::{self, MatrixNorm, QrMode, Triangle};

use crate::data::python;
use crate::gil::run;
use crate::parameters::{choice, diagonal_number};
use crate::prelude::*;

/// One of the named tuples of `_results`.
fn named<'py, const N: usize>(
    py: Python<'py>,
    class: &str,
    fields: [ox::Array; N],
) -> PyResult<Bound<'py, PyAny>> {
    python(py, "_results", class)?.call1(Tuple(fields.map(Array).into()).into_pyobject(py)?)
}

macro_rules! of_matrices {
    ($($(#[$doc:meta])+ $name:ident;)+) => {$(
        $(#[$doc])+
        #[pyfunction]
        #[pyo3(signature = (x, /))]
        fn $name(x: Array) -> PyResult<Array> {
            compute(&[&x], || linalg::$name(&x))
        }
    )+};
}

of_matrices! {
    /// The determinant of each matrix.
    det;
    /// The complex eigenvalues of each matrix, in no particular order.
    eigvals;
    /// The eigenvalues of each Hermitian matrix, ascending. Only the lower triangle is read.
    eigvalsh;
    /// The inverse of each matrix, which is NaN if that is singular.
    inv;
    /// The singular values of each matrix, descending.
    svdvals;
}

macro_rules! with_tolerance {
    ($($(#[$doc:meta])+ $name:ident;)+) => {$(
        $(#[$doc])+
        ///
        /// Singular values up to `rtol` times the largest count as zero. By default `rtol` is the
        /// longer side times the dtype's epsilon.
        #[pyfunction]
        #[pyo3(signature = (x, /, *, rtol=None))]
        fn $name(x: Array, rtol: Option<Operand>) -> PyResult<Array> {
            compute(&[&x], || linalg::$name(&x, rtol.map(|rtol| rtol.clamped())))
        }
    )+};
}

with_tolerance! {
    /// The rank of each matrix.
    matrix_rank;
    /// The Moore-Penrose inverse of each matrix.
    pinv;
}

/// The Cholesky factor of each matrix, whose triangle is NaN if that is not positive definite.
#[pyfunction]
#[pyo3(signature = (x, /, *, upper=false))]
fn cholesky(x: Array, upper: bool) -> PyResult<Array> {
    compute(&[&x], || linalg::cholesky(&x, if upper { Triangle::Upper } else { Triangle::Lower }))
}

/// The cross products of the vectors of length 3 along an axis.
#[pyfunction]
#[pyo3(signature = (x1, x2, /, *, axis=-1), text_signature = "(x1, x2, /, *, axis=-1)")]
fn cross(x1: Array, x2: Array, axis: isize) -> PyResult<Array> {
    compute(&[&x1, &x2], || linalg::cross(&x1, &x2, axis))
}

/// The diagonal of each matrix that lies `offset` places above the main one.
#[pyfunction]
#[pyo3(signature = (x, /, *, offset=0))]
fn diagonal(x: Array, #[pyo3(from_py_with = diagonal_number)] offset: i64) -> PyResult<Array> {
    compute(&[&x], || linalg::diagonal(&x, offset))
}

/// The complex eigenvalues of each matrix, in no particular order, and eigenvectors as columns.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn eig(py: Python<'_>, x: Array) -> PyResult<Bound<'_, PyAny>> {
    let eigen = run(&[&x], || linalg::eig(&x))?;
    named(py, "Eigen", [eigen.eigenvalues, eigen.eigenvectors])
}

/// The eigenvalues of each Hermitian matrix, ascending, and orthonormal eigenvectors as columns.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn eigh(py: Python<'_>, x: Array) -> PyResult<Bound<'_, PyAny>> {
    let eigen = run(&[&x], || linalg::eigh(&x))?;
    named(py, "Eigen", [eigen.eigenvalues, eigen.eigenvectors])
}

#[derive(FromPyObject)]
enum Order {
    Number(f64),
    Name(String),
}

/// A norm of each matrix: `"fro"`, `"nuc"`, or that of order ±1, ±2 or ±inf.
#[pyfunction]
#[pyo3(
    signature = (x, /, *, keepdims=false, ord=None),
    text_signature = "(x, /, *, keepdims=False, ord='fro')"
)]
fn matrix_norm(x: Array, keepdims: bool, ord: Option<Order>) -> PyResult<Array> {
    let ord = match ord {
        None => MatrixNorm::Frobenius,
        Some(Order::Number(ord)) => ord.into(),
        Some(Order::Name(name)) => {
            choice("ord", &name, &[("fro", MatrixNorm::Frobenius), ("nuc", MatrixNorm::Nuclear)])?
        }
    };
    compute(&[&x], || linalg::matrix_norm(&x, ord, keepdims))
}

/// Each matrix to a whole power, which may be negative.
#[pyfunction]
#[pyo3(signature = (x, n, /))]
fn matrix_power(x: Array, n: i64) -> PyResult<Array> {
    compute(&[&x], || linalg::matrix_power(&x, n))
}

/// The matrix of the products of each item of one vector with each of another.
#[pyfunction]
#[pyo3(signature = (x1, x2, /))]
fn outer(x1: Array, x2: Array) -> PyResult<Array> {
    compute(&[&x1, &x2], || linalg::outer(&x1, &x2))
}

/// Each matrix as `Q @ R`, with orthonormal columns in `Q` and an upper triangular `R`.
#[pyfunction]
#[pyo3(signature = (x, /, *, mode="reduced"))]
fn qr<'py>(py: Python<'py>, x: Array, mode: &str) -> PyResult<Bound<'py, PyAny>> {
    let modes = [("reduced", QrMode::Reduced), ("complete", QrMode::Complete)];
    let mode = choice("mode", mode, &modes)?;
    let factors = run(&[&x], || linalg::qr(&x, mode))?;
    named(py, "QR", [factors.q, factors.r])
}

/// The determinant of each matrix as `sign * exp(logabsdet)`.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn slogdet(py: Python<'_>, x: Array) -> PyResult<Bound<'_, PyAny>> {
    let parts = run(&[&x], || linalg::slogdet(&x))?;
    named(py, "SignedLogDet", [parts.sign, parts.logabsdet])
}

/// The `x` for which `x1 @ x` is `x2`. It is NaN where `x1` is singular.
#[pyfunction]
#[pyo3(signature = (x1, x2, /))]
fn solve(x1: Array, x2: Array) -> PyResult<Array> {
    compute(&[&x1, &x2], || linalg::solve(&x1, &x2))
}

/// Each matrix as `U @ diag(S) @ Vh`, with the singular values `S` descending.
#[pyfunction]
#[pyo3(signature = (x, /, *, full_matrices=true))]
fn svd(py: Python<'_>, x: Array, full_matrices: bool) -> PyResult<Bound<'_, PyAny>> {
    let factors = run(&[&x], || linalg::svd(&x, full_matrices))?;
    named(py, "SVD", [factors.u, factors.s, factors.vh])
}

/// The sum of a diagonal of each matrix.
#[pyfunction]
#[pyo3(signature = (x, /, *, offset=0, dtype=None))]
fn trace(
    x: Array,
    #[pyo3(from_py_with = diagonal_number)] offset: i64,
    dtype: Option<DType>,
) -> PyResult<Array> {
    compute(&[&x], || linalg::trace(&x, offset, DType::optional(dtype)))
}

/// The norm of order `ord` of the vectors along axes.
#[pyfunction]
#[pyo3(
    signature = (x, /, *, axis=None, keepdims=false, ord=2.0),
    text_signature = "(x, /, *, axis=None, keepdims=False, ord=2)"
)]
fn vector_norm(x: Array, axis: Option<Axes>, keepdims: bool, ord: f64) -> PyResult<Array> {
    compute(&[&x], || linalg::vector_norm(&x, Axes::reduce(axis, keepdims), ord))
}

exports!(
    cholesky,
    cross,
    det,
    diagonal,
    eig,
    eigh,
    eigvals,
    eigvalsh,
    inv,
    matrix_norm,
    matrix_power,
    matrix_rank,
    outer,
    pinv,
    qr,
    slogdet,
    solve,
    svd,
    svdvals,
    trace,
    vector_norm
);
