//! The incomplete gamma and beta functions, by their classic continued fractions.

use std::f64::consts::TAU;

use super::gamma::stirling_error;
use super::logarithms::log_ratio;
use super::{in_float64, slopes};
use crate::array::{Array, Operand};
use crate::error::Result;
use crate::functions::{asarray, clip, ones_like, r#where, while_loop, zeros_like};

/// A fraction takes up to about `8 √a` steps for a parameter `a`. After this many it gives NaN.
const MOST_STEPS: f64 = 100_000.0;

/// `first + a₁ / (b₁ + a₂ / (b₂ + …))` by Lentz's method, for the items that are wanted.
///
/// `terms` gives the next pairs `(a, b)` for each step from 1. An item stops changing once it has
/// converged, so it does not depend on the others.
fn continued_fraction<const N: usize>(
    first: Array,
    is_wanted: Array,
    terms: impl FnOnce(&Array) -> Result<[(Array, Array); N]>,
) -> Result<Array> {
    let initial =
        [asarray(1.0)?, is_wanted, first.clone(), first.clone(), zeros_like(&first, None)?];
    let goes_on = |[step, is_open, ..]: &[Array; 5]| Ok(is_open.any(..)? & step.less(MOST_STEPS)?);
    let advance = |[step, is_open, value, mut upper, mut lower]: [Array; 5]| {
        let mut factor = ones_like(&value, None)?;
        for (a, b) in terms(&step)? {
            (upper, lower) = (&b + &a / upper, 1.0 / (b + a * lower));
            factor *= &upper * &lower;
        }
        let value = r#where(&is_open, &value * &factor, value)?;
        let is_open = is_open & (factor - 1.0).abs()?.greater(2.0 * N as f64 * f64::EPSILON)?;
        Ok([step + 1.0, is_open, value, upper, lower])
    };
    let [_, is_open, value, ..] = while_loop(goes_on, advance, initial)?;
    r#where(&is_open, f64::NAN, value)
}

/// `log(xᵃ exp(-x) / Γ(a)) - log(a / 2π) / 2`, without the large terms that would cancel.
fn log_density(a: &Array, x: &Array) -> Result<Array> {
    Ok((a - x) - a * log_ratio(a, x)? - stirling_error(a)?)
}

/// The regularized integral up to `x`, and that from `x` on.
fn gamma_parts(a: &Array, x: &Array) -> Result<[Array; 2]> {
    let is_none = x.equal(0.0)? | a.equal(f64::INFINITY)?;
    let is_all = a.equal(0.0)? | x.equal(f64::INFINITY)?;
    let is_valid = a.greater_equal(0.0)? & x.greater_equal(0.0)? & !(&is_none & &is_all);
    let is_limit = is_none | &is_all;

    // Euler's form of the power series gives the lower part, and Legendre's fraction the upper.
    let is_lower = (x - a).less(1.0)?;
    let first = r#where(&is_lower, a, x - a + 1.0)?;
    let fraction = continued_fraction(first, &is_valid & !&is_limit, |n| {
        let numerator = r#where(&is_lower, -x * (a + (n - 1.0)), n * (a - n))?;
        Ok([(numerator, r#where(&is_lower, a + n + x, x - a + (n * 2.0 + 1.0))?)])
    })?;
    let part = log_density(a, x)?.exp()? * (a.sqrt()? / TAU.sqrt() / fraction);

    let limit = is_all.cast(&x.dtype())?;
    let finished = |is_direct: Array, limit: Array| {
        let regular = r#where(&is_direct, &part, 1.0 - &part)?;
        r#where(&is_valid, r#where(&is_limit, limit, clip(&regular, 0.0, 1.0)?)?, f64::NAN)
    };
    Ok([finished(is_lower.clone(), limit.clone())?, finished(!is_lower, 1.0 - limit)?])
}

/// The regularized lower incomplete gamma function, which is NaN if an operand is negative.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(format!("{:.9}", special::gammainc(1, asarray(1.0)?)?), "0.632120559");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn gammainc(a: impl Into<Operand>, x: impl Into<Operand>) -> Result<Array> {
    in_float64("gammainc", [a.into(), x.into()], slopes::gammainc, |[a, x]| {
        gamma_parts(a, x).map(|[lower, _]| lower)
    })
}

/// `1 - gammainc(a, x)`, accurate for large `x`.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(format!("{:.9}", special::gammaincc(1, asarray(100.0)?)?.log()?), "-100.000000000");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn gammaincc(a: impl Into<Operand>, x: impl Into<Operand>) -> Result<Array> {
    in_float64("gammaincc", [a.into(), x.into()], slopes::gammaincc, |[a, x]| {
        gamma_parts(a, x).map(|[_, upper]| upper)
    })
}

/// The regularized integral up to `x`, where `y = 1 - x`. It converges quickly below the mean.
fn beta_tail([a, b]: [Array; 2], [x, y]: [Array; 2], is_wanted: Array) -> Result<Array> {
    let (one, sum) = (ones_like(&x, None)?, &a + &b);
    let fraction = continued_fraction(one.clone(), is_wanted, |n| {
        let (m, top) = (n - 1.0, &a + n * 2.0);
        let odd = -(&a + &m) / (&a + &m * 2.0) * (&sum + m) / (&top - 1.0) * &x;
        let even = n / (&top - 1.0) * (&b - n) / top * &x;
        Ok([(odd, one.clone()), (even, one)])
    })?;
    let logarithm =
        log_density(&a, &(&sum * x))? + log_density(&b, &(&sum * y))? + stirling_error(&sum)?;
    Ok(logarithm.exp()? * (b / sum / TAU).sqrt()? / a.sqrt()? / fraction)
}

/// The regularized incomplete beta function, which is NaN outside `0..=1` or if `a` or `b` is negative.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(format!("{:.9}", special::betainc(2, 1, asarray(0.5)?)?), "0.250000000");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn betainc(
    a: impl Into<Operand>,
    b: impl Into<Operand>,
    x: impl Into<Operand>,
) -> Result<Array> {
    in_float64("betainc", [a.into(), b.into(), x.into()], slopes::betainc, |[a, b, x]| {
        // In a limit of the parameters, all the mass is at one end.
        let is_at_zero = a.equal(0.0)? | b.equal(f64::INFINITY)?;
        let is_at_one = b.equal(0.0)? | a.equal(f64::INFINITY)?;
        let is_valid = a.greater_equal(0.0)? & b.greater_equal(0.0)? & !(&is_at_zero & &is_at_one);
        let is_valid = is_valid & x.greater_equal(0.0)? & x.less_equal(1.0)?;
        let is_end = x.equal(0.0)? | x.equal(1.0)?;
        let limit = r#where(&is_end, x, is_at_zero.cast(&x.dtype())?)?;
        let is_limit = is_end | is_at_zero | is_at_one;

        let is_lower = x.less((a + 1.0) / (a + b + 2.0))?;
        let ordered = |p: &Array, q: &Array| -> Result<_> {
            Ok([r#where(&is_lower, p, q)?, r#where(&is_lower, q, p)?])
        };
        let tail = beta_tail(ordered(a, b)?, ordered(x, &(1.0 - x))?, &is_valid & !&is_limit)?;
        let regular = clip(&r#where(&is_lower, &tail, 1.0 - &tail)?, 0.0, 1.0)?;
        r#where(&is_valid, r#where(&is_limit, limit, regular)?, f64::NAN)
    })
}
