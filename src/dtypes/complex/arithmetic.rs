//! Products, quotients and roots, which overflow and underflow only where their result does.

use super::Parts;
use crate::array::Array;
use crate::term::Term;

pub(super) fn each(z: &Parts, function: impl Fn(&Term) -> Term) -> Parts {
    Parts::new(function(&z.re), function(&z.im))
}

/// `i * conj(z)`. Around an odd function, it turns the hyperbolic one into the circular and back.
pub(super) fn swapped(z: &Parts) -> Parts {
    Parts::new(z.im.clone(), z.re.clone())
}

pub(super) fn product(z: &Parts, w: &Parts, times: fn(&Term, &Term) -> Term) -> Parts {
    Parts::new(times(&z.re, &w.re) - times(&z.im, &w.im), times(&z.re, &w.im) + times(&z.im, &w.re))
}

pub(super) fn multiply(z: &Parts, w: &Parts) -> Parts {
    product(z, w, |a, b| a * b)
}

/// `z` times a power of four, and that factor. The parts can then be added without overflow, and
/// the greater one is far from the subnormal numbers.
pub(super) fn tamed(z: &Parts) -> (Parts, Term) {
    // The factor cancels, so a quotient stays linear in a tangent that is its dividend.
    let fixed = each(z, |part| part.map(Array::stopped).abs());
    let (size, limits) = (fixed.re.maximum(&fixed.im), z.re.limits());
    let lift = 4.0 / (limits.eps * limits.eps);
    let factor = size.less(limits.smallest_normal / limits.eps).select(lift, size.scalar(1.0));
    let factor = size.greater(limits.max / 4.0).select(0.25, factor);
    (each(z, |part| part * &factor), factor)
}

/// Smith's method, which squares nothing.
pub(super) fn divide(z: &Parts, w: &Parts) -> Parts {
    let ((z, above), (w, below)) = (tamed(z), tamed(w));
    let is_steep = w.re.abs().less(w.im.abs());
    let (long, short) = (is_steep.select(&w.im, &w.re), is_steep.select(&w.re, &w.im));
    // A zero divisor has no slope, and gives infinities as it does among real numbers.
    let slope = short / long.equal(0.0).select(1.0, &long);
    let (c, d) = (is_steep.select(&slope, 1.0), is_steep.select(1.0, &slope));
    let (divisor, factor) = (&w.re * &c + &w.im * &d, below / above);
    let dividend = Parts::new(&z.re * &c + &z.im * &d, &z.im * &c - &z.re * &d);
    each(&dividend, |part| part / &divisor * &factor)
}

pub(super) fn reciprocal(z: &Parts) -> Parts {
    divide(&Parts::new(z.re.scalar(1.0), z.re.scalar(0.0)), z)
}

/// Squares and multiplies, so that powers of Gaussian integers are exact. The exponent is not zero.
pub(super) fn whole_power(z: &Parts, exponent: i32) -> Parts {
    if exponent < 0 {
        return whole_power(&reciprocal(z), -exponent);
    }
    (0..exponent.ilog2()).rev().fold(z.clone(), |power, bit| {
        let square = multiply(&power, &power);
        if (exponent >> bit) & 1 == 1 { multiply(&square, z) } else { square }
    })
}

pub(super) fn sign(z: &Parts) -> Parts {
    let (z, _) = tamed(z);
    let modulus = z.re.hypot(&z.im);
    let is_defined = (z.re.isfinite() | z.im.isfinite()) & !(z.re.isnan() | z.im.isnan());
    each(&z, |part| {
        let quotient = part.isinf().select(part.sign(), part / &modulus);
        modulus.equal(0.0).select(0.0, is_defined.select(quotient, f64::NAN))
    })
}

/// Finds the greater part of the root first, where nothing cancels, and the other by dividing.
pub(super) fn sqrt(z: &Parts) -> Parts {
    let (w, factor) = tamed(z);
    let long = ((w.re.abs() + w.re.hypot(&w.im)) * 0.5).sqrt() / factor.sqrt();
    let short = long.equal(0.0).select(0.0, z.im.abs() / (&long * 2.0));
    let [long, short] = [long, short].map(|part| z.im.isinf().select(f64::INFINITY, part));
    let is_left = z.re.less(0.0);
    Parts::new(is_left.select(&short, &long), is_left.select(&long, &short).copysign(&z.im))
}
