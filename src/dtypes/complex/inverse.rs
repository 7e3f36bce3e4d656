//! The inverse circular and hyperbolic functions, in float64, after Kahan's "Branch Cuts for
//! Complex Elementary Functions". The sign of a zero chooses the side of a cut.

use std::f64::consts::{FRAC_PI_2, LN_2};

use super::Parts;
use super::arithmetic::sqrt;
use super::logarithm::log_modulus;
use crate::term::Term;

/// Where `log |z|` is above this, `1 - z²` is `-z²`.
const LOG_LARGE: f64 = 20.0;
/// Beyond this modulus, `atanh z` is `1 / z ± iπ/2`; below its reciprocal, a square is negligible.
const HUGE: f64 = 1e100;

/// What the inverse sine and cosine share: the real part of `sqrt(1 - z²)`, and the magnitude of
/// their imaginary parts.
fn leg_and_height(z: &Parts) -> (Term, Term) {
    let (a, b) = (&z.re, &z.im.abs());
    let (left, right) =
        (sqrt(&Parts::new(1.0 - a, b.clone())), sqrt(&Parts::new(a + 1.0, b.clone())));
    let leg = &left.re * &right.re + &left.im * &right.im;
    let height = (&left.re * &right.im + &left.im * &right.re).asinh();
    let log = log_modulus(z);
    let is_large = log.greater(LOG_LARGE);
    // On the imaginary axis the angle is known, even where the height is NaN.
    (a.equal(0.0).select(1.0, is_large.select(b, leg)), is_large.select(log + LN_2, height))
}

pub(super) fn asin(z: &Parts) -> Parts {
    let (leg, height) = leg_and_height(z);
    Parts::new(z.re.atan2(leg), height.copysign(&z.im))
}

pub(super) fn acos(z: &Parts) -> Parts {
    let (leg, height) = leg_and_height(z);
    Parts::new(leg.atan2(&z.re), -height.copysign(&z.im))
}

pub(super) fn acosh(z: &Parts) -> Parts {
    let (leg, height) = leg_and_height(z);
    Parts::new(height, leg.atan2(&z.re).copysign(&z.im))
}

pub(super) fn atanh(z: &Parts) -> Parts {
    let (a, b) = (&z.re.abs(), &z.im);
    let gap = 1.0 - a;
    let real = (a * 4.0 / (gap.square() + b.square())).log1p() * 0.25;
    let is_at_pole = a.equal(1.0) & b.abs().less(1.0 / HUGE);
    let real = is_at_pole.select((LN_2 - b.abs().log()) * 0.5, real);
    let imag = (b * 2.0).atan2(gap * (a + 1.0) - b.square()) * 0.5;

    let half = (a * 0.5).hypot(b * 0.5);
    let is_huge = half.greater(HUGE);
    let real = is_huge.select(a * 0.25 / &half / &half, real);
    Parts::new(
        (half.isinf() | a.equal(0.0)).select(0.0, real).copysign(&z.re),
        (is_huge & !b.isnan()).select(b.scalar(FRAC_PI_2).copysign(b), imag),
    )
}
