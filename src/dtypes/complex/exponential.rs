//! The exponential and the hyperbolic functions, from which the circular ones follow.

use super::Parts;
use crate::term::Term;

/// Beyond this, `tanh` is ±1 in every precision.
const SATURATED: f64 = 22.0;

/// The largest whole number whose exponential is finite in the precision of `x`.
fn ceiling(x: &Term) -> f64 {
    x.limits().max.ln().floor()
}

/// How far `x` is above a bound, or zero.
fn excess(x: &Term, bound: f64) -> Term {
    (x - bound).maximum(0.0)
}

/// `bounded * wave * growth`, in the order that overflows last. The first two are finite or NaN,
/// and a zero among them wins even over NaN and infinite growth.
fn grown(bounded: &Term, wave: &Term, growth: &Term) -> Term {
    let number = |x: &Term| x.isnan().select(1.0, x);
    let vanishes = bounded.equal(0.0) | wave.equal(0.0);
    vanishes.select(number(bounded) * number(wave), bounded * wave * growth)
}

/// The cosine of the imaginary part. An infinite modulus stays infinite even without an angle.
fn cosine(z: &Parts) -> Term {
    (z.re.isinf() & !z.im.isfinite()).select(1.0, z.im.cos())
}

pub(super) fn exp(z: &Parts) -> Parts {
    let (a, b, ceiling) = (&z.re, &z.im, ceiling(&z.re));
    let (modulus, growth) = (a.minimum(ceiling).exp(), excess(a, ceiling).exp());
    let sine = (a.equal(f64::NEG_INFINITY) & !b.isfinite()).select(0.0, b.sin());
    Parts::new(&modulus * cosine(z) * &growth, b.equal(0.0).select(b, modulus * sine * growth))
}

pub(super) fn expm1(z: &Parts) -> Parts {
    let (a, b, power) = (&z.re, &z.im, exp(z));
    // Adding zero drops the sign of a zero, as the standard asks.
    let near = a.expm1() * b.cos() - (b * 0.5).sin().square() * 2.0 + 0.0;
    Parts::new(a.abs().less(1.0).select(near, power.re - 1.0), power.im)
}

/// `sinh x` and `cosh x` as far as they are finite, and the factor that both still lack.
fn hyperbolic(x: &Term) -> [Term; 3] {
    let ceiling = ceiling(x);
    let bounded = x.maximum(-ceiling).minimum(ceiling);
    [bounded.sinh(), bounded.cosh(), excess(&x.abs(), ceiling).exp()]
}

pub(super) fn sinh(z: &Parts) -> Parts {
    let [sinh, cosh, growth] = hyperbolic(&z.re);
    Parts::new(grown(&sinh, &cosine(z), &growth), grown(&cosh, &z.im.sin(), &growth))
}

pub(super) fn cosh(z: &Parts) -> Parts {
    let [sinh, cosh, growth] = hyperbolic(&z.re);
    Parts::new(cosh * cosine(z) * &growth, grown(&sinh, &z.im.sin(), &growth))
}

/// `(sinh a cosh a + i sin b cos b) / (sinh² a + cos² b)`, in which nothing cancels.
pub(super) fn tanh(z: &Parts) -> Parts {
    let (a, b) = (&z.re, &z.im);
    let (sinh, cos) = (a.maximum(-SATURATED).minimum(SATURATED).sinh(), b.cos());
    let divisor = sinh.square() + cos.square();
    let real = &sinh * (sinh.square() + 1.0).sqrt() / &divisor;
    let imag = b.sin() * cos / divisor * (excess(&a.abs(), SATURATED) * -2.0).exp();
    Parts::new(
        a.equal(0.0).select(a, a.isinf().select(a.sign(), real)),
        (b.equal(0.0) | a.isinf()).select(b.scalar(0.0).copysign(b), imag),
    )
}
