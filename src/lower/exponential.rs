//! The logarithms and exponentials that ONNX lacks, accurate over their whole range.

use std::f64::consts::{LN_2, LN_10};

use crate::element::ElementType::{Bool, F32, F64};
use crate::program::Wire;

/// The quotient cancels the error that rounding `1 + x` made.
pub(crate) fn log1p(x: Wire<'_>) -> Wire<'_> {
    // What `x + 1` rounds away cancels in the ratio. Where that is 0 / 0 or ∞ / ∞, it stands for 1.
    let sum = x + 1.0;
    let (log, rounded) = (sum.map("Log"), sum - 1.0);
    x * log.equal(rounded).choose(1.0, log / rounded)
}

pub(crate) fn expm1(x: Wire<'_>) -> Wire<'_> {
    let power = x.map("Exp");
    let rough = power - 1.0;
    rough.cast(Bool).choose(x.abs().greater(1.0).choose(rough, rough * (x / power.map("Log"))), x)
}

pub(super) fn log2(x: Wire<'_>) -> Wire<'_> {
    let rough = x.cast(F64).map("Log") / LN_2;
    if x.element() == F32 {
        return rough.cast(F32);
    }
    let exponent = rough.map("Round").clamp(-1074.0, 1023.0);
    exponent + (x / x.like(2.0).zip("Pow", exponent)).map("Log") / LN_2
}

/// It is exact on the powers of ten.
pub(super) fn log10(x: Wire<'_>) -> Wire<'_> {
    let rough = x.cast(F64).map("Log") / LN_10;
    if x.element() == F32 {
        return rough.cast(F32);
    }
    // Subnormal numbers are too sparse for the one nearest to a power to have its logarithm.
    let exponent = rough.map("Round").maximum(-307.0);
    x.like(10.0).zip("Pow", exponent).equal(x).choose(exponent, rough)
}

pub(super) fn log_add_exp<'b>(x: Wire<'b>, y: Wire<'b>) -> Wire<'b> {
    let (high, low) = (x.maximum(y), x.minimum(y));
    if x.builder.is_fast() {
        return high + log1p((low - high).map("Exp"));
    }
    // A small `high` would be rounded away in the difference, so it has an Exp of its own.
    let small = high.abs().less(1.0).choose(high, x.like(0.0));
    // Equal infinities have no difference.
    let gap = x.equal(y).choose(small, low - (high - small));
    high + log1p(gap.map("Exp") / small.map("Exp"))
}
