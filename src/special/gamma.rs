//! The logarithm of the gamma function.

use std::f64::consts::{PI, TAU};

use super::{fits, in_float64, polynomial, slopes};
use crate::array::Array;
use crate::error::Result;
use crate::functions::{isinf, maximum, round, sin, r#where};

/// From here on, Stirling's series is exact in float64.
const LARGE: f64 = 9.0;

/// `B(2k) / (2k (2k - 1))` for the Bernoulli numbers `B`, from `k = 8` down.
const STIRLING: [f64; 8] = [
    -3617.0 / 122400.0,
    1.0 / 156.0,
    -691.0 / 360360.0,
    1.0 / 1188.0,
    -1.0 / 1680.0,
    1.0 / 1260.0,
    -1.0 / 360.0,
    1.0 / 12.0,
];

fn stirling_formula(x: &Array) -> Result<Array> {
    Ok((x - 0.5) * (x.log()? - 1.0) + (TAU.ln() - 1.0) / 2.0)
}

fn stirling_series(x: &Array) -> Result<Array> {
    Ok(polynomial(&(1.0 / (x * x)), &STIRLING)? / x)
}

/// `gammaln(x)`, for `0 ≤ x ≤ LARGE`. Its zeros are factors, so it is accurate near them.
fn of_small(x: &Array) -> Result<Array> {
    let is_shifted = x.less(1.0)?;
    let shifted = r#where(&is_shifted, x + 1.0, x)?;
    let zeros = (x - 1.0) * r#where(&is_shifted, x, x - 2.0)?;
    let rest = polynomial(&((&shifted - 3.0) * 2.0 / (shifted + 3.0)), &fits::GAMMALN)?;
    Ok(zeros * rest + r#where(&is_shifted, -x.log()?, 0.0)?)
}

/// What Stirling's formula lacks of `gammaln(x)`, for `x > 0`.
pub(super) fn stirling_error(x: &Array) -> Result<Array> {
    r#where(&x.less(LARGE)?, of_small(x)? - stirling_formula(x)?, stirling_series(x)?)
}

/// The logarithm of the magnitude of the gamma function, which is `inf` at its poles.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let y = special::gammaln(&asarray([0.0, 1.0, 5.0])?)?;
/// assert_eq!(format!("{:.6}", y.exp()?), "[inf, 1.000000, 24.000000]");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn gammaln(x: &Array) -> Result<Array> {
    in_float64("gammaln", [x.into()], slopes::of_gammaln, |[x]| {
        let size = x.abs()?;
        let large = stirling_formula(&size)? + stirling_series(&size)?;
        let direct = r#where(&size.less(LARGE)?, of_small(&size)?, large)?;

        // Γ(-x) Γ(x) x sin(πx) = -π. The sine is taken as a multiple of its angle, which may be tiny.
        let offset = (&size - round(&size)?).abs()?;
        let angle = maximum(&offset, 1e-100)? * PI;
        let reflected = -(&direct + size.log()? + (sin(&angle)? / angle * &offset).log()?);
        let reflected = r#where(&offset.equal(0.0)?, f64::INFINITY, reflected)?;
        r#where(&isinf(x)?, x, r#where(&x.less(0.0)?, reflected, direct)?)
    })
}
