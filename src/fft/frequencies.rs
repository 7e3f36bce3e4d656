//! The frequency at each position of a spectrum, and moving zero to its middle.

use super::pairs::half_length;
use crate::array::{Array, DType, Kind, Operand, call};
use crate::error::{Result, ensure};
use crate::functions::{
    Axes, arange, divide, floor_divide, isdtype, less, multiply, roll, subtract, r#where,
};

/// Whole numbers of cycles in `n` samples, as cycles per unit of `spacing`.
fn frequencies(
    name: &'static str,
    [n, spacing]: [Operand; 2],
    dtype: Option<DType>,
    cycles: impl FnOnce(&Array) -> Result<Array>,
) -> Result<Array> {
    call(name, &[&n, &spacing], || {
        let dtype = dtype.unwrap_or(DType::FLOAT64);
        ensure!(
            isdtype(&dtype, Kind::RealFloating),
            DType,
            "frequencies are real floats, not {dtype}"
        );
        ensure!(n.integer().is_none_or(|n| n >= 1), Value, "the length has to be at least 1");
        let n = n.to_size()?;
        divide(cycles(&n)?, multiply(&n, spacing.to_dtype(&DType::FLOAT64)?)?)?.cast(&dtype)
    })
}

/// The frequencies of [`fft`](super::fft()) for `n` samples that are `spacing` apart.
///
/// Fails if `n` is less than 1, or if `dtype`, by default `float64`, is not a real float.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(fft::fftfreq(4, 0.5, None)?.to_vec::<f64>()?, [0.0, 0.5, -1.0, -0.5]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn fftfreq(
    n: impl Into<Operand>,
    spacing: impl Into<Operand>,
    dtype: impl Into<Option<DType>>,
) -> Result<Array> {
    frequencies("fftfreq", [n.into(), spacing.into()], dtype.into(), |n| {
        let positions = arange(0, n, 1, None)?;
        r#where(&less(multiply(&positions, 2)?, n)?, &positions, subtract(&positions, n)?)
    })
}

/// The frequencies of [`rfft`](super::rfft). Arguments and failures are those of [`fftfreq`].
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(fft::rfftfreq(4, 0.5, None)?.to_vec::<f64>()?, [0.0, 0.5, 1.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn rfftfreq(
    n: impl Into<Operand>,
    spacing: impl Into<Operand>,
    dtype: impl Into<Option<DType>>,
) -> Result<Array> {
    frequencies("rfftfreq", [n.into(), spacing.into()], dtype.into(), |n| {
        arange(0, half_length(n)?, 1, None)
    })
}

fn shifted(x: &Array, axes: &Axes, direction: i64) -> Result<Array> {
    axes.resolve(x.ndim())?.into_iter().try_fold(x.clone(), |x, axis| {
        roll(&x, multiply(floor_divide(x.length(axis)?, 2)?, direction)?, axis)
    })
}

/// Moves the zero frequency to the middle of some axes. Fails if one is out of range or repeated.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(fft::fftshift(&asarray([0, 1, -1])?, ..)?.to_vec::<i32>()?, [-1, 0, 1]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn fftshift(x: &Array, axes: impl Into<Axes>) -> Result<Array> {
    call("fftshift", &[x], || shifted(x, &axes.into(), 1))
}

/// The inverse of [`fftshift`], which fails as that does.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(fft::ifftshift(&asarray([-1, 0, 1])?, ..)?.to_vec::<i32>()?, [0, 1, -1]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn ifftshift(x: &Array, axes: impl Into<Axes>) -> Result<Array> {
    call("ifftshift", &[x], || shifted(x, &axes.into(), -1))
}
