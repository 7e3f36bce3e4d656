//! Logarithms and powers, in float64.

use super::Parts;
use super::arithmetic::{multiply, tamed};
use super::exponential::exp;
use crate::term::Term;

/// `log |z|`, which loses its relative accuracy near the unit circle.
pub(super) fn log_modulus(z: &Parts) -> Term {
    let (z, factor) = tamed(z);
    z.re.hypot(&z.im).log() - factor.log()
}

/// `start + x² + y²`. Veltkamp's split makes every product exact, since the sum may cancel.
fn plus_squares(start: &Term, x: &Term, y: &Term) -> Term {
    let [(x_high, x_low), (y_high, y_low)] = [x, y].map(|whole| {
        let scaled = whole * f64::from((1 << 27) + 1);
        let high = &scaled - (&scaled - whole);
        let low = whole - &high;
        (high, low)
    });
    let leading = start + x_high.square() + y_high.square();
    leading + x_high * &x_low * 2.0 + y_high * &y_low * 2.0 + x_low.square() + y_low.square()
}

/// The logarithm of `z`, given `|z|² - 1` for use near the unit circle.
fn log_with(z: &Parts, excess: &Term) -> Parts {
    let real = excess.abs().less(0.75).select(excess.log1p() * 0.5, log_modulus(z));
    Parts::new(real, z.im.atan2(&z.re))
}

pub(super) fn log(z: &Parts) -> Parts {
    let (a, b) = (z.re.abs(), z.im.abs());
    log_with(z, &plus_squares(&a.scalar(-1.0), &a.maximum(&b), &a.minimum(&b)))
}

pub(super) fn log1p(z: &Parts) -> Parts {
    let (a, b) = (&z.re, &z.im);
    log_with(&Parts::new(a + 1.0, b.clone()), &plus_squares(&(a * 2.0), b, a))
}

/// `exp(w log z)`, with the powers of zero and the zeroth powers that NumPy has.
pub(super) fn pow(z: &Parts, w: &Parts) -> Parts {
    let is_zero = |z: &Parts| z.re.equal(0.0) & z.im.equal(0.0);
    let power = exp(&multiply(w, &log(z)));
    let of_zero = w.re.greater(0.0).select(0.0, w.re.scalar(f64::NAN));
    let part =
        |of_one: f64, part: Term| is_zero(w).select(of_one, is_zero(z).select(&of_zero, part));
    Parts::new(part(1.0, power.re), part(0.0, power.im))
}
