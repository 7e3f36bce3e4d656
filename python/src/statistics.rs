//! The standard's reductions, running totals and differences.

use crate::prelude::*;

macro_rules! reductions {
    ($($(#[$doc:meta])+ $name:ident;)+) => {$(
        $(#[$doc])+
        #[pyfunction]
        #[pyo3(signature = (x, /, *, axis=None, keepdims=false))]
        fn $name(x: Array, axis: Option<Axes>, keepdims: bool) -> PyResult<Array> {
            compute(&[&x], || ox::$name(&x, Axes::reduce(axis, keepdims)))
        }
    )+};
}

reductions! {
    /// Whether all items along axes are true.
    all;
    /// Whether any item along axes is true.
    any;
    /// The first position of the greatest item along an axis.
    argmax;
    /// The first position of the least item along an axis.
    argmin;
    /// The number of items along axes that are not zero.
    count_nonzero;
    /// The greatest item along axes.
    max;
    /// The mean along axes.
    mean;
    /// The least item along axes.
    min;
}

macro_rules! totals {
    ($($name:ident $running:ident $total:literal;)+) => {$(
        #[doc = concat!("The ", $total, " along axes.")]
        #[pyfunction]
        #[pyo3(signature = (x, /, *, axis=None, dtype=None, keepdims=false))]
        fn $name(x: Array, axis: Option<Axes>, dtype: Option<DType>, keepdims: bool) -> PyResult<Array> {
            let options = Axes::reduce(axis, keepdims).dtype(DType::optional(dtype));
            compute(&[&x], || ox::$name(&x, options))
        }

        #[doc = concat!("The running ", $total, " along an axis.")]
        #[pyfunction]
        #[pyo3(signature = (x, /, *, axis=None, dtype=None, include_initial=false))]
        fn $running(x: Array, axis: Option<Axes>, dtype: Option<DType>, include_initial: bool) -> PyResult<Array> {
            let options = ox::Cumulative::along(Axes::or_all(axis)).dtype(DType::optional(dtype));
            compute(&[&x], || ox::$running(&x, options.include_initial(include_initial)))
        }
    )+};
}

totals! {
    prod cumulative_prod "product";
    sum cumulative_sum "sum";
}

/// The standard deviation along axes.
#[pyfunction(name = "std")]
#[pyo3(signature = (x, /, *, axis=None, correction=0.0, keepdims=false))]
fn deviation(x: Array, axis: Option<Axes>, correction: f64, keepdims: bool) -> PyResult<Array> {
    compute(&[&x], || ox::std(&x, Axes::reduce(axis, keepdims).correction(correction)))
}

/// The variance along axes.
#[pyfunction]
#[pyo3(signature = (x, /, *, axis=None, correction=0.0, keepdims=false))]
fn var(x: Array, axis: Option<Axes>, correction: f64, keepdims: bool) -> PyResult<Array> {
    compute(&[&x], || ox::var(&x, Axes::reduce(axis, keepdims).correction(correction)))
}

/// The `n`-th differences of neighbours along an axis.
#[pyfunction]
#[pyo3(
    signature = (x, /, *, axis=-1, n=1, prepend=None, append=None),
    text_signature = "(x, /, *, axis=-1, n=1, prepend=None, append=None)"
)]
fn diff(
    x: Array,
    axis: isize,
    n: usize,
    prepend: Option<Array>,
    append: Option<Array>,
) -> PyResult<Array> {
    let [front, back] = [prepend, append].map(|end| end.map(|end| end.0));
    compute(&[&x], || {
        ox::diff(&x, ox::Difference::along(axis).order(n).prepend(front).append(back))
    })
}

exports!(
    all,
    any,
    argmax,
    argmin,
    count_nonzero,
    cumulative_prod,
    cumulative_sum,
    deviation,
    diff,
    max,
    mean,
    min,
    prod,
    sum,
    var
);
