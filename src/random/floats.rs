//! Uniform floats, and the distributions that are functions of them.

use std::f64::consts::SQRT_2;

use super::integers::{bits, unsigned};
use super::threefry::drop_low_bits;
use super::{checked, confined};
use crate::array::{Array, DType, Kind, Operand, Sizes, call};
use crate::error::{Result, ensure};
use crate::functions::{FloatInfo, finfo, maximum, multiply, subtract, r#where};
use crate::special::erfinv;
use crate::term::Term;

pub(super) fn limits(dtype: &DType) -> Result<FloatInfo> {
    ensure!(dtype.is(Kind::RealFloating), DType, "it needs real floats, not {dtype}");
    finfo(dtype)
}

/// The multiples of the dtype's epsilon in `0..1`, all equally likely.
pub(super) fn fractions(key: &Array, sizes: &Array, limits: &FloatInfo) -> Result<Array> {
    let digits = -limits.eps.log2().round() as u32;
    // JAX takes a short fraction from one byte.
    let width = if digits < 8 { 8 } else { limits.bits };
    let numerators = drop_low_bits(&bits(key, sizes, unsigned(width))?, width - digits)?;
    multiply(numerators.cast(&limits.dtype)?, limits.eps)
}

/// `fraction * span + start`. Float32 and float64 are rounded once, as in JAX on a processor with a
/// fused multiply-add.
fn scaled(fraction: &Array, span: &Array, start: &Array) -> Result<Array> {
    let dtype = span.dtype();
    let is_power_of_two = |span: f64| span.to_bits() << 12 == 0;
    let is_exact = span.cast(&DType::FLOAT64)?.item().is_ok_and(is_power_of_two);
    let [fraction, span, start] = [fraction, span, start].map(Term::from);
    match finfo(&dtype)?.bits {
        32 if !is_exact => (fraction.float() * span.float() + start.float()).to_dtype(&dtype),
        64 if !is_exact => fused(&fraction, &span, &start).array(),
        _ => (fraction * span + start).array(),
    }
}

/// `a * b + c` in float64 for `|a| ≤ 1`, with what each step has rounded off added back.
fn fused(a: &Term, b: &Term, c: &Term) -> Term {
    // Halves of 26 bits, whose products are exact.
    let halves = |x: &Term| {
        let raised = x * f64::from((1 << 27) + 1);
        let head = &raised - (&raised - x);
        (x - &head, head)
    };
    let ((a_tail, a_head), (b_tail, b_head)) = (halves(a), halves(b));
    let product = a * b;
    let lost_in_product =
        &a_head * &b_head - &product + a_head * &b_tail + &a_tail * b_head + a_tail * b_tail;
    let sum = &product + c;
    let share_of_c = &sum - &product;
    let lost_in_sum = (product - (&sum - &share_of_c)) + (c - share_of_c);
    // The halves of a larger number overflow.
    let lost = b.abs().less(1e300).select(lost_in_product + lost_in_sum, 0.0);
    sum + lost.map(Array::stopped)
}

/// Floats spread evenly from `minval` up to `maxval`, by default float64. Only rounding can give
/// `maxval` itself, and an empty range gives `minval`.
///
/// Fails if the dtype is not a real float, a bound is not a real number, a size is negative, or a
/// bound does not broadcast to the shape.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = random::uniform(&random::key(0)?, [2], DType::FLOAT32, 0.0, 1.0)?;
/// assert_eq!(x.to_vec::<f32>()?, [0.947667, 0.9785799]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn uniform(
    key: &Array,
    shape: impl Into<Sizes>,
    dtype: impl Into<Option<DType>>,
    minval: impl Into<Operand>,
    maxval: impl Into<Operand>,
) -> Result<Array> {
    let (minval, maxval) = (minval.into(), maxval.into());
    let dtype = dtype.into().unwrap_or(DType::FLOAT64);
    call("uniform", &[key, &minval, &maxval], || {
        let (sizes, limits) = (checked(shape)?, limits(&dtype)?);
        let rounded = |bound: &Operand| {
            let is_real = bound.dtype().element().is_some_and(|own| own.is_number());
            ensure!(is_real, DType, "a bound is a real number, not {}", bound.dtype());
            bound.to_dtype(&dtype)
        };
        let start = rounded(&minval)?;
        let span = subtract(rounded(&maxval)?, &start)?;
        let span = r#where(&span.less(0.0)?, 0.0, &span)?;
        confined(&scaled(&fractions(key, &sizes, &limits)?, &span, &start)?, &sizes)
    })
}

/// Floats from the standard normal distribution, by default float64.
///
/// Fails if the dtype is not a real float or a size is negative.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = random::normal(&random::key(0)?, [2], DType::FLOAT32)?;
/// assert_eq!(format!("{x:.4}"), "[1.6226, 2.0253]");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn normal(
    key: &Array,
    shape: impl Into<Sizes>,
    dtype: impl Into<Option<DType>>,
) -> Result<Array> {
    call("normal", &[key], || {
        let limits = limits(&dtype.into().unwrap_or(DType::FLOAT64))?;
        // It starts at the float above -1, so that no result is infinite.
        let signed = Term::from(fractions(key, &checked(shape)?, &limits)) * 2.0;
        multiply(erfinv(&(signed + (limits.eps / 2.0 - 1.0)).array()?)?, SQRT_2)
    })
}

/// Finite floats from the standard Gumbel distribution.
pub(super) fn gumbel(key: &Array, sizes: &Array, limits: &FloatInfo) -> Result<Array> {
    let positive = Term::from(maximum(fractions(key, sizes, limits)?, limits.smallest_normal));
    (-(-positive.log()).log()).array()
}
