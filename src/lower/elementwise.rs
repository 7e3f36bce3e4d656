//! Routes each elementwise primitive to an operator or a recipe.

use super::{angle, exponential, float, integer, text};
use crate::element::ElementType::{Bool, U8, Utf8};
use crate::graph::{Binary, Unary};
use crate::program::Wire;

pub(super) fn unary(op: Unary, x: Wire<'_>) -> Wire<'_> {
    match op {
        Unary::Abs => x.abs(),
        Unary::Acos => x.map("Acos"),
        Unary::Acosh => x.map("Acosh"),
        Unary::Asin => x.map("Asin"),
        Unary::Asinh => x.map("Asinh"),
        Unary::Atan => x.map("Atan"),
        Unary::Atanh => x.map("Atanh"),
        Unary::Ceil => x.map("Ceil"),
        Unary::Cos => x.map("Cos"),
        Unary::Cosh => x.map("Cosh"),
        Unary::Erf => x.map("Erf"),
        Unary::Exp => x.map("Exp"),
        Unary::Expm1 => exponential::expm1(x),
        Unary::Floor => x.map("Floor"),
        Unary::IsFinite => x.abs().less(f64::INFINITY),
        Unary::IsInf => x.test("IsInf"),
        Unary::IsNan => x.test("IsNaN"),
        Unary::Log => x.map("Log"),
        Unary::Log10 => exponential::log10(x),
        Unary::Log1p => exponential::log1p(x),
        Unary::Log2 => exponential::log2(x),
        Unary::Negative => -x,
        Unary::Not => !x,
        Unary::Reciprocal => x.map("Reciprocal"),
        Unary::Round => x.map("Round"),
        Unary::Sigmoid => x.map("Sigmoid"),
        Unary::Sign => x.map("Sign"),
        Unary::SignBit => x.sign_bit(),
        Unary::Sin => x.map("Sin"),
        Unary::Sinh => x.map("Sinh"),
        Unary::Sqrt => x.sqrt(),
        Unary::Tan => x.map("Tan"),
        Unary::Tanh => x.map("Tanh"),
        Unary::Trunc => x.greater(0.0).choose(x.map("Floor"), x.map("Ceil")),
    }
}

/// With `trusts_divisor`, an integer divisor is taken to be neither 0 nor a cause of overflow.
pub(super) fn binary<'b>(op: Binary, x: Wire<'b>, y: Wire<'b>, trusts_divisor: bool) -> Wire<'b> {
    let (is_integer, is_bool) = (x.element().is_integer(), x.element() == Bool);
    let is_text = x.element() == Utf8;
    match op {
        Binary::Add => x + y,
        Binary::And => x & y,
        Binary::Atan2 => angle::atan2(x, y),
        Binary::CopySign => x.copy_sign(y),
        Binary::Divide => x / y,
        Binary::Equal => x.equal(y),
        Binary::FloorDivide if is_integer => integer::floor_divide(x, y, trusts_divisor),
        Binary::FloorDivide => float::floor_divide(x, y),
        Binary::Greater => order("Greater", x, y),
        Binary::GreaterEqual => order("GreaterOrEqual", x, y),
        Binary::Hypot => float::hypot(x, y),
        Binary::Less => order("Less", x, y),
        Binary::LessEqual => order("LessOrEqual", x, y),
        Binary::LogAddExp => exponential::log_add_exp(x, y),
        Binary::Maximum if is_bool => x | y,
        Binary::Maximum if is_text => order("Greater", x, y).select(x, y),
        Binary::Maximum => rectified(x, y).unwrap_or_else(|| x.maximum(y)),
        Binary::Minimum if is_bool => x & y,
        Binary::Minimum if is_text => order("Less", x, y).select(x, y),
        Binary::Minimum => x.minimum(y),
        Binary::Multiply => x * y,
        Binary::NextAfter => float::next_after(x, y),
        Binary::NotEqual if is_bool => x ^ y,
        Binary::NotEqual => !x.equal(y),
        Binary::Or => x | y,
        Binary::Pow if is_integer => integer::pow(x, y),
        Binary::Pow if y.scalar() == Some(2.0) => x * x,
        Binary::Pow => x.zip("Pow", y),
        Binary::Remainder if is_integer => integer::remainder(x, y, trusts_divisor),
        Binary::Remainder => float::remainder(x, y),
        Binary::ShiftLeft => integer::shift_left(x, y),
        Binary::ShiftRight => integer::shift_right(x, y),
        Binary::Subtract => x - y,
        Binary::Xor => x ^ y,
    }
}

/// ONNX orders numbers alone.
fn order<'b>(operator: &'static str, x: Wire<'b>, y: Wire<'b>) -> Wire<'b> {
    let [x, y] = match x.element() {
        Utf8 => text::joint_ranks(x, y),
        Bool => [x.cast(U8), y.cast(U8)],
        _ => [x, y],
    };
    x.compare(operator, y)
}

/// The maximum with zero as Relu, which ONNX does not define for NaN.
fn rectified<'b>(x: Wire<'b>, y: Wire<'b>) -> Option<Wire<'b>> {
    let (other, _) = [(x, y), (y, x)].into_iter().find(|(_, floor)| floor.scalar() == Some(0.0))?;
    (x.builder.is_fast() && x.element().is_float()).then(|| other.map("Relu"))
}
