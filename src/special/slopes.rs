//! The partial derivatives of the special functions, from the operands and the result.

use std::f64::consts::{FRAC_2_SQRT_PI, PI, TAU};

use super::{gammaln, polynomial, xlog1py, xlogy};
use crate::array::Array;
use crate::error::Result;
use crate::extra::sigmoid;
use crate::functions::{log1p, pow, round, tan, r#where};

/// One for each operand, or `None` where there is no closed form.
pub(super) type Slopes<const N: usize> = Result<[Option<Array>; N]>;

pub(super) fn erfc([x]: &[Array; 1], _: &Array) -> Slopes<1> {
    Ok([Some((-(x * x)).exp()? * -FRAC_2_SQRT_PI)])
}

pub(super) fn erfinv(_: &[Array; 1], y: &Array) -> Slopes<1> {
    Ok([Some((y * y).exp()? / FRAC_2_SQRT_PI)])
}

pub(super) fn ndtr([x]: &[Array; 1], _: &Array) -> Slopes<1> {
    Ok([Some((x * x * -0.5).exp()? / TAU.sqrt())])
}

pub(super) fn log_ndtr([x]: &[Array; 1], y: &Array) -> Slopes<1> {
    // Far to the left the exponent cancels, and the asymptotic series of Mills' ratio takes over.
    const SERIES: [f64; 6] = [-945.0, 105.0, -15.0, 3.0, -1.0, 1.0];
    let is_far = x.less(-40.0)?;
    let (far, exponent) = (r#where(&is_far, x, -40.0)?, r#where(&is_far, 0.0, x * x * -0.5 - y)?);
    let tail = -&far / polynomial(&(1.0 / (&far * &far)), &SERIES)?;
    Ok([Some(r#where(&is_far, tail, exponent.exp()? / TAU.sqrt())?)])
}

pub(super) fn ndtri(_: &[Array; 1], y: &Array) -> Slopes<1> {
    Ok([Some((y * y * 0.5).exp()? * TAU.sqrt())])
}

pub(super) fn log_expit([x]: &[Array; 1], _: &Array) -> Slopes<1> {
    Ok([Some(sigmoid(&-x)?)])
}

pub(super) fn logit([p]: &[Array; 1], _: &Array) -> Slopes<1> {
    Ok([Some(1.0 / (p * (1.0 - p)))])
}

/// `x / y`, and 0 where both are.
fn ratio(x: &Array, y: &Array) -> Result<Array> {
    Ok(x / r#where(&(x.equal(0.0)? & y.equal(0.0)?), 1.0, y)?)
}

pub(super) fn of_xlogy([x, y]: &[Array; 2], _: &Array) -> Slopes<2> {
    Ok([Some(y.log()?), Some(ratio(x, y)?)])
}

pub(super) fn of_xlog1py([x, y]: &[Array; 2], _: &Array) -> Slopes<2> {
    Ok([Some(log1p(y)?), Some(ratio(x, &(y + 1.0))?)])
}

pub(super) fn entr([x]: &[Array; 1], _: &Array) -> Slopes<1> {
    Ok([Some(-1.0 - x.log()?)])
}

pub(super) fn rel_entr([x, y]: &[Array; 2], _: &Array) -> Slopes<2> {
    Ok([Some(x.log()? - y.log()? + 1.0), Some(-ratio(x, y)?)])
}

/// The digamma function: ten steps of its recurrence, and then its asymptotic series.
pub(super) fn of_gammaln([x]: &[Array; 1], _: &Array) -> Slopes<1> {
    const SERIES: [f64; 8] = [
        1.0 / 12.0,
        -691.0 / 32760.0,
        1.0 / 132.0,
        -1.0 / 240.0,
        1.0 / 252.0,
        -1.0 / 120.0,
        1.0 / 12.0,
        0.0,
    ];
    let is_reflected = x.less(0.0)?;
    let z = r#where(&is_reflected, 1.0 - x, x)?;
    let far = &z + 10.0;
    let at_far = far.log()? - 0.5 / &far - polynomial(&(1.0 / (&far * &far)), &SERIES)?;
    let direct = (0..10).fold(at_far, |sum, step| sum - 1.0 / (&z + step));
    let angle = r#where(&is_reflected, x - round(x)?, 0.25)? * PI;
    Ok([Some(r#where(&is_reflected, &direct - PI / tan(&angle)?, direct)?)])
}

pub(super) fn gammainc([a, x]: &[Array; 2], _: &Array) -> Slopes<2> {
    Ok([None, Some((xlogy(a - 1.0, x)? - x - gammaln(a)?).exp()?)])
}

pub(super) fn gammaincc(operands: &[Array; 2], y: &Array) -> Slopes<2> {
    Ok(gammainc(operands, y)?.map(|slope| Some(-slope?)))
}

pub(super) fn betainc([a, b, x]: &[Array; 3], _: &Array) -> Slopes<3> {
    let log_beta = gammaln(a)? + gammaln(b)? - gammaln(&(a + b))?;
    Ok([None, None, Some((xlogy(a - 1.0, x)? + xlog1py(b - 1.0, -x)? - log_beta).exp()?)])
}

pub(super) fn boxcox([x, lambda]: &[Array; 2], _: &Array) -> Slopes<2> {
    of_power(x, &x.log()?, lambda)
}

pub(super) fn boxcox1p([x, lambda]: &[Array; 2], _: &Array) -> Slopes<2> {
    of_power(&(x + 1.0), &log1p(x)?, lambda)
}

fn of_power(base: &Array, logarithm: &Array, lambda: &Array) -> Slopes<2> {
    // The derivative of expm1(u) / u, whose closed form cancels near 0.
    let u = lambda * logarithm;
    let is_small = u.abs()?.less(0.5)?;
    let term = |k: u32| f64::from(k + 1) / (1..=k + 2).map(f64::from).product::<f64>();
    let series = polynomial(&u, &Vec::from_iter((0..15).rev().map(term)))?;
    let u = r#where(&is_small, 1.0, u)?;
    let slope = r#where(&is_small, series, ((&u - 1.0) * u.exp()? + 1.0) / (&u * &u))?;
    Ok([Some(pow(base, lambda - 1.0)?), Some(slope * logarithm * logarithm)])
}
