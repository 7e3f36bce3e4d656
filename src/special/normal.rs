//! The error function and the normal distribution.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use super::{fits, in_float64, polynomial, slopes};
use crate::array::{Array, call};
use crate::error::Result;
use crate::extra::{self, checks::real_floats};
use crate::functions::{log1p, minimum, round, r#where};

/// `erfc(x) exp(x²)`, for `x ≥ 0`.
fn scaled_erfc(x: &Array) -> Result<Array> {
    let x = minimum(x, 1e300)?;
    let u = &x / (&x + 4.0);
    Ok((polynomial(&(&u * 2.0 - 1.0), &fits::ERFC)? * u + 1.0) / (x * 2.0 + 1.0))
}

/// `exp(-rate x²)`, for `x ≥ 0` and a power of two as the rate.
fn bell(x: &Array, rate: f64) -> Result<Array> {
    // `exp` would magnify the rounding of the square, so it gets one that is exact, and the rest apart.
    let x = minimum(x, 40.0)?;
    let head = round(&(&x * 65536.0))? / 65536.0;
    Ok((&head * &head * -rate).exp()? * ((&x - &head) * (x + head) * -rate).exp()?)
}

/// The probability that a standard normal variable exceeds `|x|`.
fn tail(x: &Array) -> Result<Array> {
    let x = x.abs()?;
    Ok(scaled_erfc(&(&x * FRAC_1_SQRT_2))? * 0.5 * bell(&x, 0.5)?)
}

/// `erfinv(y)`, given `1 - y²` too, which near the ends says more than `y` does.
fn inverse(y: &Array, complement: &Array) -> Result<Array> {
    let w = -complement.log()?;
    let centre = polynomial(&(&w / 3.0 - 1.0), &fits::ERFINV_CENTRE)?;
    let log_w = minimum(&w, 750.0)?.log()?;
    let near = polynomial(&(&log_w - 2.75), &fits::ERFINV_TAIL)?;
    let far = polynomial(&((log_w - 5.125) / 1.5), &fits::ERFINV_FAR_TAIL)?;
    let tail = r#where(&w.less(40.0)?, near, far)? * w.sqrt()?;
    Ok(y * r#where(&w.less(6.0)?, centre, tail)?)
}

/// The error function.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(format!("{:.12}", special::erf(&asarray(1)?)?), "0.842700792950");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn erf(x: &Array) -> Result<Array> {
    call("erf", &[x], || extra::erf(&real_floats(x)?))
}

/// `1 - erf(x)`, accurate where that is small.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(format!("{:.6e}", special::erfc(&asarray(10.0)?)?.item::<f64>()?), "2.088488e-45");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn erfc(x: &Array) -> Result<Array> {
    in_float64("erfc", [x.into()], slopes::erfc, |[x]| {
        let size = x.abs()?;
        let tail = scaled_erfc(&size)? * bell(&size, 1.0)?;
        r#where(&x.less(0.0)?, 2.0 - &tail, tail)
    })
}

/// The inverse of [`erf`], which is NaN outside `-1..=1`.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(format!("{:.12}", special::erfinv(&asarray(0.5)?)?), "0.476936276204");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn erfinv(y: &Array) -> Result<Array> {
    in_float64("erfinv", [y.into()], slopes::erfinv, |[y]| inverse(y, &((1.0 - y) * (1.0 + y))))
}

/// The distribution function of the standard normal distribution.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(format!("{:.6}", special::ndtr(&asarray([0.0, 1.0])?)?), "[0.500000, 0.841345]");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn ndtr(x: &Array) -> Result<Array> {
    in_float64("ndtr", [x.into()], slopes::ndtr, |[x]| {
        let tail = tail(x)?;
        r#where(&x.greater(0.0)?, 1.0 - &tail, tail)
    })
}

/// The logarithm of [`ndtr`], finite even where that underflows.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(format!("{:.4}", special::log_ndtr(&asarray(-100.0)?)?), "-5005.5242");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn log_ndtr(x: &Array) -> Result<Array> {
    in_float64("log_ndtr", [x.into()], slopes::log_ndtr, |[x]| {
        let below = (scaled_erfc(&(x.abs()? * FRAC_1_SQRT_2))? * 0.5).log()? - x * 0.5 * x;
        r#where(&x.greater(0.0)?, log1p(&-tail(x)?)?, below)
    })
}

/// The inverse of [`ndtr`], which is NaN outside `0..=1`.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(format!("{:.12}", special::ndtri(&asarray(0.975)?)?), "1.959963984540");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn ndtri(p: &Array) -> Result<Array> {
    in_float64("ndtri", [p.into()], slopes::ndtri, |[p]| {
        Ok(inverse(&(p * 2.0 - 1.0), &(p * 4.0 * (1.0 - p)))? * SQRT_2)
    })
}
