//! The standard's functions for searching, sorting and sets.

use crate::data::python;
use crate::parameters::choice;
use crate::prelude::*;

/// The items of `x1` where the condition holds, and those of `x2` elsewhere.
#[pyfunction]
#[pyo3(signature = (condition, x1, x2, /))]
fn r#where(condition: Array, x1: Operand, x2: Operand) -> PyResult<Array> {
    compute(&[&condition, &x1, &x2], || {
        let (x1, x2) = Operand::pair(&x1, &x2)?;
        ox::r#where(&condition, x1, x2)
    })
}

/// The positions of the items that are not zero, as a vector for each axis.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn nonzero(x: Array) -> PyResult<Tuple<Array>> {
    compute(&[&x], || ox::nonzero(&x))
}

/// The positions at which the items of `x2` would enter the sorted vector `x1`.
#[pyfunction]
#[pyo3(signature = (x1, x2, /, *, side="left", sorter=None))]
fn searchsorted(x1: Array, x2: Operand, side: &str, sorter: Option<Array>) -> PyResult<Array> {
    let side = choice("side", side, &[("left", ox::Side::Left), ("right", ox::Side::Right)])?;
    compute(&[&x1, &x2], || {
        ox::searchsorted(&x1, x2.beside(Some(x1.dtype()))?, side, sorter.as_deref())
    })
}

macro_rules! sorts {
    ($($(#[$doc:meta])+ $name:ident;)+) => {$(
        $(#[$doc])+
        #[pyfunction]
        #[pyo3(
            signature = (x, /, *, axis=-1, descending=false, stable=true),
            text_signature = "(x, /, *, axis=-1, descending=False, stable=True)"
        )]
        fn $name(x: Array, axis: isize, descending: bool, stable: bool) -> PyResult<Array> {
            let _always = stable;
            compute(&[&x], || ox::$name(&x, ox::Order::along(axis).descending(descending)))
        }
    )+};
}

sorts! {
    /// The positions that sort the items along an axis. The order is always stable.
    argsort;
    /// The items sorted along an axis. The order is always stable.
    sort;
}

/// Whether each item of `x1` is among those of `x2`.
#[pyfunction]
#[pyo3(signature = (x1, x2, /, *, invert=false))]
fn isin(x1: Operand, x2: Operand, invert: bool) -> PyResult<Array> {
    compute(&[&x1, &x2], || Operand::pair(&x1, &x2).and_then(|(x1, x2)| ox::isin(x1, x2, invert)))
}

/// The distinct items in ascending order.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn unique_values(x: Array) -> PyResult<Array> {
    compute(&[&x], || ox::unique_values(&x))
}

/// The distinct items, and how often each occurs.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn unique_counts(py: Python<'_>, x: Array) -> PyResult<Bound<'_, PyAny>> {
    python(py, "_results", "UniqueCounts")?.call1(compute(&[&x], || ox::unique_counts(&x))?)
}

/// The distinct items, and the position of each item among them.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn unique_inverse(py: Python<'_>, x: Array) -> PyResult<Bound<'_, PyAny>> {
    python(py, "_results", "UniqueInverse")?.call1(compute(&[&x], || ox::unique_inverse(&x))?)
}

/// The distinct items, where each first occurs, the position of each item among them, and counts.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn unique_all(py: Python<'_>, x: Array) -> PyResult<Bound<'_, PyAny>> {
    let parts = compute(&[&x], || {
        let all = ox::unique_all(&x)?;
        Ok(vec![all.values, all.indices, all.inverse_indices, all.counts])
    })?;
    python(py, "_results", "UniqueAll")?.call1(parts.into_pyobject(py)?)
}

exports!(
    argsort,
    isin,
    nonzero,
    searchsorted,
    sort,
    unique_all,
    unique_counts,
    unique_inverse,
    unique_values,
    r#where
);
