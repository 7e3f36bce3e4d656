//! Float functions of signs, remainders and neighbours, which ONNX has no operators for.

use crate::element::ElementType::{self, BF16, Bool, F16, F32, F64, I32, I64};
use crate::program::{Facts, Wire};

impl Wire<'_> {
    /// Before opset 26 no operator shows the sign of a NaN, which then counts as positive.
    pub(crate) fn sign_bit(self) -> Self {
        if self.builder.target.defines("BitCast", self.element()) && !self.builder.is_fast() {
            let bits = if self.element() == F32 { I32 } else { I64 };
            return self
                .elementwise("BitCast", [])
                .int("to", bits.code())
                .typed(bits)
                .emit()
                .less(0.0);
        }
        if self.may_be(Facts::NEGATIVE_ZERO) { self + 1.0 / self } else { self }.less(0.0)
    }

    pub(crate) fn copy_sign(self, sign: Self) -> Self {
        let magnitude = self.abs();
        match sign.scalar() {
            Some(sign) if sign.is_sign_negative() => -magnitude,
            Some(_) => magnitude,
            None => (!sign.sign_bit()).choose(magnitude, -magnitude),
        }
    }

    /// Like [`copy_sign`](Self::copy_sign), for a magnitude that is NaN wherever `sign` is.
    pub(crate) fn signed_as(self, sign: Self) -> Self {
        match sign.scalar() {
            Some(sign) if sign.is_sign_negative() => -self,
            Some(_) => self,
            None if self.builder.is_fast() => sign.less(0.0).choose(-self, self),
            // The reciprocal of a zero is an infinity of its sign.
            None => self * (sign + 1.0 / sign).map("Sign"),
        }
    }
}

/// C's remainder, which has the sign of `x`, and where it differs from the floored one.
fn truncated_remainder<'b>(x: Wire<'b>, y: Wire<'b>) -> (Wire<'b>, Wire<'b>) {
    let remainder = x.elementwise("Mod", [y]).int("fmod", 1).emit();
    (remainder, (remainder * y.map("Sign")).less(0.0))
}

pub(super) fn remainder<'b>(x: Wire<'b>, y: Wire<'b>) -> Wire<'b> {
    let (remainder, differs) = truncated_remainder(x, y);
    differs.choose(remainder + y, remainder).abs().signed_as(y)
}

/// Divides what the remainder leaves, since `x / y` may round up to the next integer.
pub(super) fn floor_divide<'b>(x: Wire<'b>, y: Wire<'b>) -> Wire<'b> {
    let (remainder, differs) = truncated_remainder(x, y);
    let nearly_whole = (x - remainder) / y - differs.cast(x.element());
    let floor = nearly_whole.map("Floor");
    let whole = floor + (nearly_whole - floor).greater(0.5).cast(x.element());
    if x.builder.is_fast() {
        return whole;
    }
    let quotient = x / y;
    (remainder.test("IsNaN") | y.test("IsInf")).choose(quotient, whole).abs().signed_as(quotient)
}

pub(super) fn hypot<'b>(x: Wire<'b>, y: Wire<'b>) -> Wire<'b> {
    let length = if x.element() == F32 {
        let [x, y] = [x, y].map(|side| side.cast(F64));
        (x * x + y * y).sqrt().cast(F32)
    } else {
        let (long, short) = (x.abs().maximum(y.abs()), x.abs().minimum(y.abs()));
        let ratio = short / long;
        long.equal(0.0).choose(0.0, long * (ratio * ratio + 1.0).sqrt())
    };
    if !x.may_be(Facts::INFINITE) && !y.may_be(Facts::INFINITE) {
        return length;
    }
    (x.test("IsInf") | y.test("IsInf")).choose(f64::INFINITY, length)
}

/// The smallest normal and the largest finite number of a float type.
fn limits(format: ElementType) -> (f64, f64) {
    match format {
        F16 => (half::f16::MIN_POSITIVE.into(), half::f16::MAX.into()),
        BF16 => (half::bf16::MIN_POSITIVE.into(), half::bf16::MAX.into()),
        F32 => (f32::MIN_POSITIVE.into(), f32::MAX.into()),
        _ => (f64::MIN_POSITIVE, f64::MAX),
    }
}

/// Adds a little over half of the spacing at `x`, and lets rounding do the rest.
pub(super) fn next_after<'b>(x: Wire<'b>, toward: Wire<'b>) -> Wire<'b> {
    let format = x.element();
    let [x, toward] =
        [x, toward].map(|operand| if format.is_half() { operand.cast(F32) } else { operand });
    let (scale, (normal, largest)) = ((1_u64 << format.digits()) as f64, limits(format));
    let direction = toward.greater(x).choose(1.0, x.like(-1.0));
    let step = |x: Wire<'b>| x + direction * (x.abs() * ((1.0 + 2.0 / scale) / scale));

    // The increment of a small number would underflow, so that is stepped at a larger scale.
    let next = x.abs().less(2.0 * normal * scale).choose(step(x * scale) / scale, step(x));
    let next = x.abs().less(2.0 * normal).choose(x + direction * (2.0 * normal / scale), next);
    let next = x.test("IsInf").choose(x.map("Sign") * largest, next);
    let next = next.cast(Bool).choose(next, x * 0.0);
    (x.equal(toward) | toward.test("IsNaN")).select(toward, next).cast(format)
}
