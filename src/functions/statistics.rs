//! Reductions and running totals. Integers are exact and wrap, and long sums of floats do not drift.

use super::{Accumulate, Cumulative, Reduce, Spread, full, sqrt};
use crate::array::{Array, DType, Operation, Reduction, call};
use crate::error::{Result, ensure};

pub(super) fn reduce(kind: Reduction, x: &Array, options: &Reduce) -> Result<Array> {
    let axes = options.axes.ascending(x.ndim())?.to_vec();
    Operation::Reduce { kind, axes, keepdims: options.keepdims }.dispatch(std::slice::from_ref(x))
}

/// Computes with the items and the result in a dtype, if one is given.
fn in_dtype(
    x: &Array,
    dtype: Option<&DType>,
    compute: impl FnOnce(&Array) -> Result<Array>,
) -> Result<Array> {
    match dtype {
        Some(dtype) => compute(&x.cast_present(dtype)?)?.cast_present(dtype),
        None => compute(x),
    }
}

/// The sum, which is 0 of no items. Integers and booleans add up as int64, or as uint64 if unsigned.
///
/// Fails on a bad axis.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(sum(&asarray([[1, 2], [3, 4]])?, 0)?.to_vec::<i64>()?, [4, 6]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn sum(x: &Array, options: impl Into<Accumulate>) -> Result<Array> {
    let options = options.into();
    call("sum", &[x], || {
        in_dtype(x, options.dtype.as_ref(), |x| reduce(Reduction::Sum, x, &options.reduce))
    })
}

/// The product, which is 1 of no items, in the dtype that [`sum`] has. Fails on a bad axis.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(prod(&asarray([2, 3, 7])?, ..)?.item::<i64>()?, 42);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn prod(x: &Array, options: impl Into<Accumulate>) -> Result<Array> {
    let options = options.into();
    call("prod", &[x], || {
        in_dtype(x, options.dtype.as_ref(), |x| reduce(Reduction::Prod, x, &options.reduce))
    })
}

/// The arithmetic mean, which is NaN of no items. Integers give float64. Fails on a bad axis.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(mean(&asarray([1, 2])?, ..)?.item::<f64>()?, 1.5);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn mean(x: &Array, axes: impl Into<Reduce>) -> Result<Array> {
    call("mean", &[x], || reduce(Reduction::Mean, x, &axes.into()))
}

/// The greatest item, or NaN if there is one.
///
/// Fails on a bad axis, or on one known to be empty. If an axis turns out empty when a model runs,
/// the result is unspecified.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(max(&asarray([[1, 4], [3, 2]])?, 1)?.to_vec::<i32>()?, [4, 3]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn max(x: &Array, axes: impl Into<Reduce>) -> Result<Array> {
    call("max", &[x], || reduce(Reduction::Max, x, &axes.into()))
}

/// Like [`max`], for the least item.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert!(min(&asarray([1.0, f64::NAN])?, ..)?.item::<f64>()?.is_nan());
/// # Ok::<(), ox::Error>(())
/// ```
pub fn min(x: &Array, axes: impl Into<Reduce>) -> Result<Array> {
    call("min", &[x], || reduce(Reduction::Min, x, &axes.into()))
}

/// The variance, which is NaN unless the items outnumber the correction. Fails on a bad axis.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(var(&asarray([1.0, 5.0])?, ..)?.item::<f64>()?, 4.0);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn var(x: &Array, options: impl Into<Spread>) -> Result<Array> {
    let options = options.into();
    call("var", &[x], || {
        reduce(Reduction::Var { correction: options.correction }, x, &options.reduce)
    })
}

/// The standard deviation: the square root of [`var`].
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(std(&asarray([1.0, 5.0])?, ..)?.item::<f64>()?, 2.0);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn std(x: &Array, options: impl Into<Spread>) -> Result<Array> {
    call("std", &[x], || sqrt(&var(x, options)?))
}

fn cumulative(
    x: &Array,
    options: &Cumulative,
    initial: i64,
    operation: fn(usize) -> Operation,
) -> Result<Array> {
    ensure!(
        options.axis.listed().is_some() || x.ndim() <= 1,
        Axis,
        "above rank 1 it needs an axis"
    );
    let (x, axis) = options.axis.one_of(x)?;
    let totals = in_dtype(&x, options.dtype.as_ref(), |x| {
        operation(axis).dispatch(::std::slice::from_ref(x))
    })?;
    if !options.include_initial {
        return Ok(totals);
    }
    Array::join(&[full(x.sizes_with(axis..axis + 1, 1)?, initial, totals.dtype())?, totals], axis)
}

/// The sum up to each item along an axis, in the dtype that [`sum`] has. Fails on a bad axis.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(cumulative_sum(&asarray([1, 2, 3])?, ..)?.to_vec::<i64>()?, [1, 3, 6]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn cumulative_sum(x: &Array, options: impl Into<Cumulative>) -> Result<Array> {
    call("cumulative_sum", &[x], || {
        cumulative(x, &options.into(), 0, |axis| Operation::CumulativeSum { axis })
    })
}

/// The product up to each item along an axis, in the dtype that [`sum`] has. Fails on a bad axis.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(cumulative_prod(&asarray([2, 3, 7])?, ..)?.to_vec::<i64>()?, [2, 6, 42]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn cumulative_prod(x: &Array, options: impl Into<Cumulative>) -> Result<Array> {
    call("cumulative_prod", &[x], || {
        cumulative(x, &options.into(), 1, |axis| Operation::CumulativeProd { axis })
    })
}
