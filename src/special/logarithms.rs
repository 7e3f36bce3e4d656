//! Odds and entropies.

use super::{in_float64, slopes};
use crate::array::{Array, Operand, call};
use crate::error::Result;
use crate::extra::{checks::real_floats, sigmoid};
use crate::functions::{isfinite, isnan, log1p, minimum, r#where};

/// The logistic function, `1 / (1 + exp(-x))`.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(special::expit(&asarray(0)?)?.item::<f64>()?, 0.5);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn expit(x: &Array) -> Result<Array> {
    call("expit", &[x], || sigmoid(&real_floats(x)?))
}

/// The logarithm of [`expit`], accurate in both tails.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(special::log_expit(&asarray(-1000.0)?)?.item::<f64>()?, -1000.0);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn log_expit(x: &Array) -> Result<Array> {
    in_float64("log_expit", [x.into()], slopes::log_expit, |[x]| {
        Ok(minimum(x, 0.0)? - log1p(&(-x.abs()?).exp()?)?)
    })
}

/// `log(p / (1 - p))`, the inverse of [`expit`]. It is NaN outside `0..=1`.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(special::logit(&asarray([0.5, 1.0])?)?.to_vec::<f64>()?, [0.0, f64::INFINITY]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn logit(p: &Array) -> Result<Array> {
    in_float64("logit", [p.into()], slopes::logit, |[p]| {
        let rest = 1.0 - p;
        r#where(&p.less(0.25)?, (p / &rest).log()?, log1p(&((p * 2.0 - 1.0) / rest))?)
    })
}

fn weighted(x: &Array, y: &Array, logarithm: Array) -> Result<Array> {
    r#where(&(x.equal(0.0)? & !isnan(y)?), 0.0, x * logarithm)
}

/// `x log(y)`, which is 0 where `x` is, unless `y` is NaN.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(special::xlogy(0, asarray(0.0)?)?.item::<f64>()?, 0.0);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn xlogy(x: impl Into<Operand>, y: impl Into<Operand>) -> Result<Array> {
    in_float64("xlogy", [x.into(), y.into()], slopes::of_xlogy, |[x, y]| weighted(x, y, y.log()?))
}

/// `x log(1 + y)`, which is 0 where `x` is, unless `y` is NaN.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(special::xlog1py(2, asarray(1e-30)?)?.item::<f64>()?, 2e-30);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn xlog1py(x: impl Into<Operand>, y: impl Into<Operand>) -> Result<Array> {
    in_float64("xlog1py", [x.into(), y.into()], slopes::of_xlog1py, |[x, y]| {
        weighted(x, y, log1p(y)?)
    })
}

/// `-x log(x)`, which is 0 at 0 and `-inf` below.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(special::entr(&asarray([0.0, -1.0])?)?.to_vec::<f64>()?, [0.0, f64::NEG_INFINITY]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn entr(x: &Array) -> Result<Array> {
    in_float64("entr", [x.into()], slopes::entr, |[x]| {
        r#where(&x.less(0.0)?, f64::NEG_INFINITY, weighted(&-x, x, x.log()?)?)
    })
}

/// `log(x / y)` for positive numbers, even where the quotient is near 1 or out of range.
pub(super) fn log_ratio(x: &Array, y: &Array) -> Result<Array> {
    let ratio = x / y;
    let is_normal = isfinite(&ratio)? & ratio.greater(f64::MIN_POSITIVE)?;
    let far = r#where(&is_normal, ratio.log()?, x.log()? - y.log()?)?;
    r#where(&(ratio.greater(0.5)? & ratio.less(2.0)?), log1p(&((x - y) / y))?, far)
}

/// `x log(x / y)` for positive numbers, 0 where `x` is 0 and `y` is not negative, and otherwise `inf`.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let y = special::rel_entr(asarray([0.0, 1.0])?, 0)?;
/// assert_eq!(y.to_vec::<f64>()?, [0.0, f64::INFINITY]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn rel_entr(x: impl Into<Operand>, y: impl Into<Operand>) -> Result<Array> {
    in_float64("rel_entr", [x.into(), y.into()], slopes::rel_entr, |[x, y]| {
        let by_formula = (x.greater(0.0)? & y.greater(0.0)?) | isnan(x)? | isnan(y)?;
        let vanishes = x.equal(0.0)? & y.greater_equal(0.0)?;
        r#where(&vanishes, 0.0, r#where(&by_formula, x * log_ratio(x, y)?, f64::INFINITY)?)
    })
}
