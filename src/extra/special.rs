//! Special functions of real numbers. An integer becomes the narrowest float that holds it.

use crate::array::{Array, DType, call, common_dtype};
use crate::error::{Result, ensure};
use crate::functions::{Reduce, add, exp, isfinite, log, max, subtract, sum, r#where};
use crate::graph::{Op, Unary};
use crate::shape::resolve_axis;

fn to_floats(x: &Array) -> Result<Array> {
    let dtype = x.dtype();
    ensure!(
        dtype.element().is_some_and(|element| element.is_number()),
        DType,
        "it takes real numbers, not {dtype}"
    );
    if dtype == DType::BFLOAT16 {
        return Ok(x.clone());
    }
    x.cast(&common_dtype(&dtype, &DType::FLOAT16)?)
}

/// The logistic function, `1 / (1 + exp(-x))`, accurate in both tails. Fails unless `x` is real.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let y = extra::sigmoid(&asarray([f64::NEG_INFINITY, 0.0, 800.0])?)?;
/// assert_eq!(y.to_vec::<f64>()?, [0.0, 0.5, 1.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn sigmoid(x: &Array) -> Result<Array> {
    call("sigmoid", &[x], || Array::record(Op::Unary(Unary::Sigmoid), &[&to_floats(x)?]))
}

/// The error function. Fails unless `x` is real.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(format!("{:.12}", extra::erf(&asarray(0.5)?)?), "0.520499877813");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn erf(x: &Array) -> Result<Array> {
    call("erf", &[x], || Array::record(Op::Unary(Unary::Erf), &[&to_floats(x)?]))
}

fn normalized(x: &Array, axis: isize, log: bool) -> Result<Array> {
    Array::record(Op::Softmax { axis: resolve_axis(axis, x.ndim())?, log }, &[&to_floats(x)?])
}

/// `exp(x)` divided by its sum along an axis, without overflow.
///
/// Fails unless `x` is real and has that axis.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let y = extra::softmax(&asarray([1000.0, 1000.0, f64::NEG_INFINITY])?, -1)?;
/// assert_eq!(y.to_vec::<f64>()?, [0.5, 0.5, 0.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn softmax(x: &Array, axis: isize) -> Result<Array> {
    call("softmax", &[x], || normalized(x, axis, false))
}

/// The logarithm of [`softmax`], finite even where that underflows. It fails as that does.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let y = extra::log_softmax(&asarray([1000.0, 0.0])?, -1)?;
/// assert_eq!(y.to_vec::<f64>()?, [0.0, -1000.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn log_softmax(x: &Array, axis: isize) -> Result<Array> {
    call("log_softmax", &[x], || normalized(x, axis, true))
}

/// `log(sum(exp(x)))` over some axes, without overflow. Of no items it is `-inf`.
///
/// Fails unless `x` is real, or if an axis is out of range or repeated.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let y = extra::logsumexp(&asarray([1000.0, 1000.0])?, ..)?;
/// assert_eq!(format!("{y:.3}"), "1000.693");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn logsumexp(x: &Array, axes: impl Into<Reduce>) -> Result<Array> {
    let options = axes.into();
    call("logsumexp", &[x], || {
        let (x, axes) = (to_floats(x)?, options.axes.ascending(x.ndim())?);
        let wide = x.cast(&common_dtype(&x.dtype(), &DType::FLOAT32)?)?;
        let kept = options.clone().keepdims(true);
        let is_empty = axes.iter().any(|&axis| x.shape()[axis].is(0));
        let greatest = if is_empty { sum(&wide, kept.clone())? } else { max(&wide, kept.clone())? };
        // The result does not depend on the shift.
        let greatest = greatest.stopped()?;
        let shift = r#where(&isfinite(&greatest)?, &greatest, 0)?;
        let total = add(log(&sum(&exp(&subtract(wide, &shift)?)?, kept)?)?, shift)?;
        total.without_unit_axes(if options.keepdims { &[] } else { &axes })?.cast(&x.dtype())
    })
}
