//! Elementwise operators that lack a float64 kernel, and division.

use crate::element::ElementType::{F32, F64};
use crate::program::Wire;

pub(super) fn substitute(y: Wire<'_>) -> Option<Wire<'_>> {
    let x = *y.inputs().first()?;
    match (y.operator(), x.element()) {
        ("IsNaN", F64) => Some(!x.equal(x)),
        ("IsInf", F64) => Some(x.abs().equal(f64::INFINITY)),
        ("Round", F64) => Some(round(x)),
        ("Div", F32 | F64) if !y.builder.is_fast() => quotient(x, y.inputs()[1]),
        ("Mod", _) => remainder(y, x, y.inputs()[1]),
        _ => None,
    }
}

/// The optimizer takes Mod for commutative, and puts the operand with more items first.
fn remainder<'b>(y: Wire<'b>, a: Wire<'b>, b: Wire<'b>) -> Option<Wire<'b>> {
    let is_single = b.try_dims().is_some_and(|dims| dims.count() == Some(1));
    let is_whole = a.try_dims().is_some_and(|dims| Some(dims) == y.try_dims());
    (!is_single && !is_whole).then(|| y.again([b.equal(b).select(a, a), b]).emit())
}

/// From 2^52 on there are only whole numbers, so a sum with that rounds to one.
fn round(x: Wire<'_>) -> Wire<'_> {
    let (size, whole) = (x.abs(), 2_f64.powi(52));
    size.less(whole).select((size + whole) - whole, size).copy_sign(x)
}

/// tract multiplies by the reciprocal, so that `49 / 49` is less than 1.
fn quotient<'b>(a: Wire<'b>, b: Wire<'b>) -> Option<Wire<'b>> {
    let is_power_of_two = |b: f64| (b as f32).is_normal() && b.to_bits() << 12 == 0;
    if b.is_always(is_power_of_two) {
        return None;
    }
    if a.element() == F32 {
        // No quotient of two normal float32 is near enough to a tie for that error to show.
        return Some(a.cast(F64).zip("Div", b.cast(F64)).cast(F32));
    }
    // The reciprocal and the remainder must neither overflow nor lose bits.
    let (a_size, b_size, limit) = (a.abs(), b.abs(), 2_f64.powi(900));
    let is_large = a_size.greater(limit) | b_size.greater(limit);
    let is_small = a_size.less(1.0 / limit) | b_size.less(1.0 / limit);
    let scale = is_small.select(2_f64.powi(120), is_large.select(2_f64.powi(-120), a.like(1.0)));
    let (a, b) = (a * scale, b * scale);

    let reciprocal = 1.0 / b;
    let rough = a * reciprocal;
    let (product, error) = exact_product(rough, b);
    let correction = ((a - product) - error) * reciprocal;
    // There is none for zero or infinity, or where the quotient is too large to split.
    Some(correction.abs().less(rough.abs()).select(rough + correction, rough))
}

/// The rounded product, and what rounding took from it, by Dekker's method.
fn exact_product<'b>(a: Wire<'b>, b: Wire<'b>) -> (Wire<'b>, Wire<'b>) {
    let [(a_high, a_low), (b_high, b_low)] = [a, b].map(|x| {
        let spread = x * (2_f64.powi(27) + 1.0);
        let high = spread - (spread - x);
        (high, x - high)
    });
    let product = a * b;
    (product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low)
}
