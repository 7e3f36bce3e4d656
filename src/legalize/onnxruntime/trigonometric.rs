//! Circular functions in float64, from a Sin that is poor near its zeros.

use std::f64::consts::PI;

use crate::element::ElementType::{F32, F64};
use crate::lower::acute_angle;
use crate::program::Wire;

/// Parts that add up to π. The first two are short enough for their multiples to be exact.
const PI_PARTS: [f64; 3] = [
    2.0 * 1.570_796_326_734_125_6,
    2.0 * 6.077_100_506_303_966e-11,
    2.0 * 2.022_266_248_795_950_6e-21,
];
/// Below this the parts of π reduce an angle accurately, and above it the kernel does.
const REDUCIBLE: f64 = 1e5;
/// Of the floats above 2^1023, the one with the least cosine. Its sine is -1.
const HIGHEST_ZERO: f64 = 1.647_276_057_306_007_8e308;
const COS_OF_HIGHEST_ZERO: f64 = 2.181_755_383_976_979e-16;

/// `sin(x - turns * π)`.
fn reduced_sin<'b>(x: Wire<'b>, turns: Wire<'b>) -> Wire<'b> {
    PI_PARTS.into_iter().fold(x, |rest, part| rest - turns * part).map("Sin")
}

fn alternating(k: Wire<'_>) -> Wire<'_> {
    k.like(-1.0).zip("Pow", k)
}

pub(super) fn sin(x: Wire<'_>) -> Wire<'_> {
    let k = (x / PI).map("Round");
    let sine = x.abs().less(REDUCIBLE).choose(alternating(k) * reduced_sin(x, k), x.map("Sin"));
    x.abs().greater(0.0).choose(sine, x)
}

pub(super) fn cos(x: Wire<'_>) -> Wire<'_> {
    let k = (x / PI).map("Ceil");
    let near = alternating(k) * reduced_sin(x, k - 0.5);
    x.abs().less(REDUCIBLE).choose(near, far_cos(x.abs()))
}

/// `sin 2a / (2 sin a)`, or for an angle too large to double, the sine of its exact distance from a
/// zero of the cosine.
fn far_cos(a: Wire<'_>) -> Wire<'_> {
    let can_double = a.less(f64::MAX / 2.0);
    let sine = a.map("Sin");
    let other = (a - can_double.choose(-a, a.like(HIGHEST_ZERO))).map("Sin");
    let cosine = can_double.choose(other / (sine * 2.0), other - sine * COS_OF_HIGHEST_ZERO);
    // Sines this small are too inexact to divide, but then the cosine is ±1.
    sine.abs().less(1e-8).choose(cosine.map("Round"), cosine)
}

/// The arctangent of a ratio from 0 to 1: float32's, and one step that corrects it.
pub(super) fn atan_of_ratio(ratio: Wire<'_>) -> Wire<'_> {
    let guess = ratio.cast(F32).map("Atan").cast(F64);
    let sine = guess.map("Sin");
    let cosine = (1.0 - sine * sine).sqrt();
    guess + (ratio * cosine - sine) / (cosine + ratio * sine)
}

pub(super) fn atan(x: Wire<'_>) -> Wire<'_> {
    acute_angle(x.abs(), x.like(1.0), atan_of_ratio).signed_as(x)
}

/// The other leg of a right triangle whose hypotenuse is 1.
fn other_leg(x: Wire<'_>) -> Wire<'_> {
    ((1.0 - x) * (x + 1.0)).sqrt()
}

pub(super) fn asin(x: Wire<'_>) -> Wire<'_> {
    acute_angle(x.abs(), other_leg(x), atan_of_ratio).signed_as(x)
}

pub(super) fn acos(x: Wire<'_>) -> Wire<'_> {
    let angle = acute_angle(other_leg(x), x.abs(), atan_of_ratio);
    x.less(0.0).choose(PI - angle, angle)
}
