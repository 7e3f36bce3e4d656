//! Integer division, powers and shifts that wrap as NumPy's do and never trap.

use crate::element::ElementType::{F32, U64};
use crate::program::{Attribute, Facts, Wire, repeat};

/// Where a divisor is 0 or -1. ONNX defines neither `x / 0` nor `MIN / -1`, and both may trap.
/// One that `is_trusted` is taken to be harmless, unless it is known.
fn trapping(y: Wire<'_>, is_trusted: bool) -> Option<Wire<'_>> {
    if y.is_always(|y| y != 0.0 && y != -1.0) || (is_trusted && y.tensor().is_none()) {
        return None;
    }
    let zero = y.may_be(Facts::ZERO).then(|| y.equal(0.0));
    let minus_one = y.may_be(Facts::NEGATIVE).then(|| y.equal(-1.0));
    zero.into_iter().chain(minus_one).reduce(|a, b| a | b)
}

pub(super) fn remainder<'b>(x: Wire<'b>, y: Wire<'b>, is_trusted: bool) -> Wire<'b> {
    x.zip("Mod", trapping(y, is_trusted).map_or(y, |traps| traps.choose(1.0, y)))
}

pub(super) fn floor_divide<'b>(x: Wire<'b>, y: Wire<'b>, is_trusted: bool) -> Wire<'b> {
    let traps = trapping(y, is_trusted);
    let divisor = traps.map_or(y, |traps| traps.choose(1.0, y));
    let truncated = x / divisor;
    let rounded_up = if divisor.may_be(Facts::NEGATIVE) {
        Some(!(x - truncated * divisor).equal(x.zip("Mod", divisor)))
    } else {
        x.may_be(Facts::NEGATIVE).then(|| (truncated * divisor).greater(x))
    };
    let floored =
        rounded_up.map_or(truncated, |rounded_up| truncated - rounded_up.cast(x.element()));
    // Dividing by 0 or -1 gives what multiplying does.
    traps.map_or(floored, |traps| traps.choose(x * y, floored))
}

/// Squares and multiplies, since ONNX does not say that Pow wraps. A negative exponent gives
/// the real power truncated toward zero.
pub(super) fn pow<'b>(x: Wire<'b>, y: Wire<'b>) -> Wire<'b> {
    if let Some(exponent) = y.scalar().filter(|exponent| (0.0..=1024.0).contains(exponent)) {
        return pow_by(x, exponent as u32);
    }
    let base = if y.may_be(Facts::NEGATIVE) {
        (y.less(0.0) & !x.abs().equal(1.0)).choose(0.0, x)
    } else {
        x
    };
    let one = x.like(1.0);
    let [power, ..] = repeat(8 * x.element().width(), [one, base, y], |[power, square, bits]| {
        let rest = bits / 2.0;
        let any_left = rest.cast(F32).node("ReduceL1").int("keepdims", 0).emit().greater(0.0);
        (any_left, [power * ((bits & 1.0) * (square - 1.0) + 1.0), square * square, rest])
    });
    power
}

fn pow_by(x: Wire<'_>, exponent: u32) -> Wire<'_> {
    match exponent {
        0 => x * 0.0 + 1.0,
        1 => x,
        _ if exponent % 2 == 1 => pow_by(x, exponent - 1) * x,
        _ => pow_by(x * x, exponent / 2),
    }
}

pub(super) fn shift_left<'b>(x: Wire<'b>, count: Wire<'b>) -> Wire<'b> {
    match count.scalar().filter(|count| (0.0..f64::from(x.element().digits())).contains(count)) {
        Some(count) => x * (1_u64 << count as u32) as f64,
        None => shift(x, count, "LEFT"),
    }
}

pub(super) fn shift_right<'b>(x: Wire<'b>, count: Wire<'b>) -> Wire<'b> {
    if !x.may_be(Facts::NEGATIVE) {
        return shift(x, count, "RIGHT");
    }
    // Inverting a negative number before and after makes the zeros that come in ones.
    let inversion = -x.less(0.0).cast(x.element());
    shift(x ^ inversion, count, "RIGHT") ^ inversion
}

/// BitShift takes unsigned types only, and leaves a count that reaches their width open.
fn shift<'b>(x: Wire<'b>, count: Wire<'b>, direction: &'static str) -> Wire<'b> {
    let count = count.cast(U64);
    let shifted = x
        .cast(U64)
        .elementwise("BitShift", [count])
        .attribute("direction", Attribute::Text(direction))
        .emit();
    if count.is_always(|count| count < 64.0) {
        shifted
    } else {
        shifted * count.less(64.0).cast(U64)
    }
    .cast(x.element())
}
