//! The power transform of Box and Cox.

use super::{in_float64, slopes};
use crate::array::{Array, Operand};
use crate::error::Result;
use crate::functions::{expm1, log1p, pow, r#where};

fn transformed(base: &Array, logarithm: Array, lambda: &Array) -> Result<Array> {
    let exponent = lambda * &logarithm;
    let size = exponent.abs()?;
    // `exp` would magnify the rounding of a large exponent. The whole power may overflow.
    let root = pow(base, lambda * 0.5)?;
    let large = &root * (&root / lambda) - 1.0 / lambda;
    let regular = r#where(&size.greater(1.0)?, large, expm1(&exponent)? / lambda)?;
    r#where(&(lambda.equal(0.0)? | size.less(1e-17)?), logarithm, regular)
}

/// `(x^λ - 1) / λ`, which is `log(x)` where `λ` is 0, and NaN for a negative `x`.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(special::boxcox(asarray([1.0, 4.0])?, 2)?.to_vec::<f64>()?, [0.0, 7.5]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn boxcox(x: impl Into<Operand>, lambda: impl Into<Operand>) -> Result<Array> {
    in_float64("boxcox", [x.into(), lambda.into()], slopes::boxcox, |[x, lambda]| {
        transformed(x, x.log()?, lambda)
    })
}

/// [`boxcox`] of `1 + x`, accurate for small `x`.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(special::boxcox1p(asarray(1e-30)?, 2)?.item::<f64>()?, 1e-30);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn boxcox1p(x: impl Into<Operand>, lambda: impl Into<Operand>) -> Result<Array> {
    in_float64("boxcox1p", [x.into(), lambda.into()], slopes::boxcox1p, |[x, lambda]| {
        transformed(&(x + 1.0), log1p(x)?, lambda)
    })
}
