//! Hyperbolic functions in float64, for which there is no kernel.

use std::f64::consts::LN_2;

use crate::lower::{expm1, log1p};
use crate::program::Wire;

/// Above this, `x² ± 1` is `x²` in float64.
const LARGE: f64 = 1e8;
/// A little below where Exp overflows in float64.
const NEAR_OVERFLOW: f64 = 700.0;

/// `exp(a) / 2` where `exp(a)` itself may overflow, and `otherwise` below that.
fn half_exp_or<'b>(a: Wire<'b>, otherwise: Wire<'b>) -> Wire<'b> {
    let root = (a * 0.5).map("Exp");
    a.greater(NEAR_OVERFLOW).choose(root * 0.5 * root, otherwise)
}

pub(super) fn sinh(x: Wire<'_>) -> Wire<'_> {
    let t = expm1(x.abs());
    half_exp_or(x.abs(), (t + t / (t + 1.0)) * 0.5).signed_as(x)
}

pub(super) fn cosh(x: Wire<'_>) -> Wire<'_> {
    let power = x.abs().map("Exp");
    half_exp_or(x.abs(), power * 0.5 + 0.5 / power)
}

pub(super) fn asinh(x: Wire<'_>) -> Wire<'_> {
    let (a, square) = (x.abs(), x * x);
    let moderate = log1p(a + square / ((square + 1.0).sqrt() + 1.0));
    a.greater(LARGE).choose(a.map("Log") + LN_2, moderate).signed_as(x)
}

pub(super) fn acosh(x: Wire<'_>) -> Wire<'_> {
    let t = x - 1.0;
    // Two roots, so that every `x` below 1 gives NaN.
    x.greater(LARGE).choose(x.map("Log") + LN_2, log1p(t + t.sqrt() * (t + 2.0).sqrt()))
}

pub(super) fn atanh(x: Wire<'_>) -> Wire<'_> {
    let a = x.abs();
    (log1p(a / (1.0 - a) * 2.0) * 0.5).signed_as(x)
}
