//! Functions that skip or replace NaN. On a dtype without it, each is the plain function.

use super::checks::provided;
use crate::array::{Array, DType, Kind, Operand, OptionalOperand, call, common_dtype};
use crate::error::Result;
use crate::functions::{
    Accumulate, Cumulative, Reduce, Spread, any, argmax, argmin, conj, count_nonzero,
    cumulative_prod, cumulative_sum, divide, finfo, isnan, logical_not, max, mean, min, multiply,
    prod, real, sqrt, subtract, sum, var, r#where,
};

fn has_nan(x: &Array) -> bool {
    let dtype = x.present_dtype();
    dtype.is(Kind::RealFloating) || dtype.is(Kind::ComplexFloating)
}

fn is_number(x: &Array) -> Result<Array> {
    logical_not(&isnan(x)?)
}

fn replaced(x: &Array, neutral: f64) -> Result<Array> {
    if has_nan(x) { r#where(&isnan(x)?, neutral, x) } else { Ok(x.clone()) }
}

/// Float16 is too narrow for a count or a sum.
fn widened(x: &Array) -> Result<Array> {
    x.cast_present(&common_dtype(&x.present_dtype(), &DType::FLOAT32)?)
}

/// [`sum`] with NaN as 0.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(extra::nansum(&asarray([2.0, f64::NAN, 3.0])?, ..)?.item::<f64>()?, 5.0);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn nansum(x: &Array, options: impl Into<Accumulate>) -> Result<Array> {
    call("nansum", &[x], || sum(&replaced(x, 0.0)?, options))
}

/// [`prod`] with NaN as 1.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(extra::nanprod(&asarray([2.0, f64::NAN, 3.0])?, ..)?.item::<f64>()?, 6.0);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn nanprod(x: &Array, options: impl Into<Accumulate>) -> Result<Array> {
    call("nanprod", &[x], || prod(&replaced(x, 1.0)?, options))
}

fn lines(x: &Array, options: &Cumulative) -> Result<Array> {
    if options.axis.listed().is_some() { Ok(x.clone()) } else { x.flattened() }
}

/// [`cumulative_sum`] with NaN as 0; `..` flattens the array first.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let totals = extra::nancumsum(&asarray([2.0, f64::NAN, 3.0])?, ..)?;
/// assert_eq!(totals.to_vec::<f64>()?, [2.0, 2.0, 5.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn nancumsum(x: &Array, options: impl Into<Cumulative>) -> Result<Array> {
    let options = options.into();
    call("nancumsum", &[x], || cumulative_sum(&replaced(&lines(x, &options)?, 0.0)?, options))
}

/// [`cumulative_prod`] with NaN as 1; `..` flattens the array first.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let totals = extra::nancumprod(&asarray([2.0, f64::NAN, 3.0])?, ..)?;
/// assert_eq!(totals.to_vec::<f64>()?, [2.0, 2.0, 6.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn nancumprod(x: &Array, options: impl Into<Cumulative>) -> Result<Array> {
    let options = options.into();
    call("nancumprod", &[x], || cumulative_prod(&replaced(&lines(x, &options)?, 1.0)?, options))
}

/// [`mean`] of the items that are not NaN, which is NaN if there is none.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(extra::nanmean(&asarray([2.0, f64::NAN, 3.0])?, ..)?.item::<f64>()?, 2.5);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn nanmean(x: &Array, axes: impl Into<Reduce>) -> Result<Array> {
    let axes = axes.into();
    call("nanmean", &[x], || {
        if !has_nan(x) {
            return mean(x, axes);
        }
        let total = nansum(&widened(x)?, axes.clone())?;
        divide(total, count_nonzero(&is_number(x)?, axes)?)?.cast_present(&x.present_dtype())
    })
}

/// [`var`] of the items that are not NaN, which is NaN unless they outnumber the correction.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(extra::nanvar(&asarray([1.0, f64::NAN, 5.0])?, ..)?.item::<f64>()?, 4.0);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn nanvar(x: &Array, options: impl Into<Spread>) -> Result<Array> {
    let options = options.into();
    call("nanvar", &[x], || {
        if !has_nan(x) {
            return var(x, options);
        }
        let (Spread { reduce, correction }, wide, counts) = (options, widened(x)?, is_number(x)?);
        let centre = nanmean(&wide, reduce.clone().keepdims(true))?;
        let deviations = r#where(&counts, subtract(wide, centre)?, 0)?;
        let squares = sum(&real(&multiply(&deviations, conj(&deviations)?)?)?, reduce.clone())?;
        let freedom = subtract(count_nonzero(&counts, reduce)?, correction)?;
        r#where(&freedom.greater(0)?, divide(squares, &freedom)?, f64::NAN)?
            .cast_present(&real(x)?.present_dtype())
    })
}

/// The square root of [`nanvar`].
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(extra::nanstd(&asarray([1.0, f64::NAN, 5.0])?, ..)?.item::<f64>()?, 2.0);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn nanstd(x: &Array, options: impl Into<Spread>) -> Result<Array> {
    call("nanstd", &[x], || sqrt(&nanvar(x, options)?))
}

type Extreme = fn(&Array, Reduce) -> Result<Array>;

fn extreme(x: &Array, axes: Reduce, find: Extreme, neutral: f64) -> Result<Array> {
    if x.present_dtype().time_unit().is_some() {
        // NaT is the least count.
        let (is_time, last) = (is_number(x)?, if neutral > 0.0 { i64::MAX } else { i64::MIN });
        let found = find(&r#where(&is_time, x.cast_present(&DType::INT64)?, last)?, axes.clone())?;
        return r#where(&any(&is_time, axes)?, found, i64::MIN)?.cast_present(&x.present_dtype());
    }
    let found = find(&replaced(x, neutral)?, axes.clone())?;
    if has_nan(x) { r#where(&any(&is_number(x)?, axes)?, found, f64::NAN) } else { Ok(found) }
}

fn position(x: &Array, axis: Reduce, find: Extreme, neutral: f64) -> Result<Array> {
    let found = find(&replaced(x, neutral)?, axis.clone())?;
    if !has_nan(x) {
        return Ok(found);
    }
    provided(&found, &any(&is_number(x)?, axis)?, "all items of a slice are NaN")
}

/// [`max`] of the items that are not NaN or NaT, which is that if all are.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(extra::nanmax(&asarray([2.0, f64::NAN, 3.0])?, ..)?.item::<f64>()?, 3.0);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn nanmax(x: &Array, axes: impl Into<Reduce>) -> Result<Array> {
    call("nanmax", &[x], || extreme(x, axes.into(), max, f64::NEG_INFINITY))
}

/// [`min`] of the items that are not NaN or NaT, which is that if all are.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(extra::nanmin(&asarray([2.0, f64::NAN, 3.0])?, ..)?.item::<f64>()?, 2.0);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn nanmin(x: &Array, axes: impl Into<Reduce>) -> Result<Array> {
    call("nanmin", &[x], || extreme(x, axes.into(), min, f64::INFINITY))
}

/// [`argmax`] with NaN as `-inf`. It also fails if all items of a slice are NaN.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(extra::nanargmax(&asarray([2.0, f64::NAN, 3.0])?, ..)?.item::<i64>()?, 2);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn nanargmax(x: &Array, axis: impl Into<Reduce>) -> Result<Array> {
    call("nanargmax", &[x], || position(x, axis.into(), argmax, f64::NEG_INFINITY))
}

/// [`argmin`] with NaN as `inf`. It also fails if all items of a slice are NaN.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(extra::nanargmin(&asarray([f64::NAN, 2.0, 3.0])?, ..)?.item::<i64>()?, 1);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn nanargmin(x: &Array, axis: impl Into<Reduce>) -> Result<Array> {
    call("nanargmin", &[x], || position(x, axis.into(), argmin, f64::INFINITY))
}

/// Replaces NaN and the two infinities, in each part of a complex number.
///
/// An infinity becomes the nearest finite number by default. Fails if a replacement does not broadcast.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let y = extra::nan_to_num(&asarray([f64::NAN, f64::INFINITY, f64::NEG_INFINITY])?, 0, 9, None)?;
/// assert_eq!(y.to_vec::<f64>()?, [0.0, 9.0, f64::MIN]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn nan_to_num(
    x: &Array,
    nan: impl Into<Operand>,
    posinf: impl Into<OptionalOperand>,
    neginf: impl Into<OptionalOperand>,
) -> Result<Array> {
    let (nan, posinf, neginf) = (nan.into(), posinf.into().0, neginf.into().0);
    call("nan_to_num", &[x], || {
        if !has_nan(x) {
            return Ok(x.clone());
        }
        let limits = finfo(&x.present_dtype())?;
        let (high, low) =
            (posinf.unwrap_or(limits.max.into()), neginf.unwrap_or(limits.min.into()));
        let finite = |part: &Array| {
            let rules = [
                (isnan(part)?, &nan),
                (part.equal(f64::INFINITY)?, &high),
                (part.equal(f64::NEG_INFINITY)?, &low),
            ];
            rules.iter().try_fold(part.clone(), |part, (applies, value)| {
                r#where(applies, value.to_dtype(&limits.dtype)?, part)
            })
        };
        if !x.dtype().is(Kind::ComplexFloating) {
            return finite(x);
        }
        Array::from_fields(x.dtype(), &x.fields().iter().map(finite).collect::<Result<Vec<_>>>()?)
    })
}
