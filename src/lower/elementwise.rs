//! Routes each elementwise primitive to an operator or a recipe.

use super::wire::Wire;
use super::{activation, exponential, float, integer, kernels, trigonometric};
use crate::element::ElementType::{Bool, F32, F64};
use crate::graph::{Binary, Unary};

pub(super) fn unary(op: Unary, x: Wire<'_>) -> Wire<'_> {
    let kernel_or = |operator, recipe: fn(Wire<'_>) -> Wire<'_>| {
        if kernels::has(operator, x.element()) { x.map(operator) } else { recipe(x) }
    };
    match op {
        Unary::Abs => x.abs(),
        Unary::Acos => kernel_or("Acos", trigonometric::acos),
        Unary::Acosh => kernel_or("Acosh", exponential::acosh),
        Unary::Asin => kernel_or("Asin", trigonometric::asin),
        Unary::Asinh => kernel_or("Asinh", exponential::asinh),
        Unary::Atan => kernel_or("Atan", |x| trigonometric::atan2(x, x.like(1.0))),
        Unary::Atanh => kernel_or("Atanh", exponential::atanh),
        Unary::Ceil => x.map("Ceil"),
        Unary::Cos => kernel_or("Cos", trigonometric::cos),
        Unary::Cosh => kernel_or("Cosh", exponential::cosh),
        Unary::Erf => activation::erf(x),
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
        Unary::Sigmoid => activation::sigmoid(x),
        Unary::Sign => {
            kernel_or("Sign", |x| x.greater(0.0).cast(x.element()) - x.less(0.0).cast(x.element()))
        }
        Unary::SignBit => x.sign_bit(),
        Unary::Sin if x.element() == F32 => x.map("Sin"),
        Unary::Sin => trigonometric::sin(x),
        Unary::Sinh => kernel_or("Sinh", exponential::sinh),
        Unary::Sqrt => x.sqrt(),
        Unary::Tan => kernel_or("Tan", |x| trigonometric::sin(x) / trigonometric::cos(x)),
        Unary::Tanh if x.builder.is_fast() => x.map("Tanh"),
        // The float32 kernel is off by 100 ULP near the smallest normal numbers.
        Unary::Tanh => x.cast(F64).map("Tanh").cast(x.element()),
        Unary::Trunc => x.greater(0.0).choose(x.map("Floor"), x.map("Ceil")),
    }
}

pub(super) fn binary<'b>(op: Binary, x: Wire<'b>, y: Wire<'b>) -> Wire<'b> {
    let (is_integer, is_bool) = (x.element().is_integer(), x.element() == Bool);
    match op {
        Binary::Add => x + y,
        Binary::And => x & y,
        Binary::Atan2 => trigonometric::atan2(x, y),
        Binary::CopySign => x.copy_sign(y),
        Binary::Divide => x / y,
        Binary::Equal => x.equal(y),
        Binary::FloorDivide if is_integer => integer::floor_divide(x, y),
        Binary::FloorDivide => float::floor_divide(x, y),
        Binary::Greater => x.greater(y),
        Binary::GreaterEqual => x.compare("GreaterOrEqual", y),
        Binary::Hypot => float::hypot(x, y),
        Binary::Less => x.less(y),
        Binary::LessEqual => x.compare("LessOrEqual", y),
        Binary::LogAddExp => exponential::log_add_exp(x, y),
        Binary::Maximum if is_bool => x | y,
        Binary::Maximum => x.maximum(y),
        Binary::Minimum if is_bool => x & y,
        Binary::Minimum => x.minimum(y),
        Binary::Multiply => x * y,
        Binary::NextAfter => float::next_after(x, y),
        Binary::NotEqual if is_bool => x ^ y,
        Binary::NotEqual => !x.equal(y),
        Binary::Or => x | y,
        Binary::Pow if is_integer => integer::pow(x, y),
        Binary::Pow if y.scalar() == Some(2.0) => x * x,
        Binary::Pow => x.zip("Pow", y),
        Binary::Remainder if is_integer => integer::remainder(x, y),
        Binary::Remainder => float::remainder(x, y),
        Binary::ShiftLeft => integer::shift_left(x, y),
        Binary::ShiftRight => integer::shift_right(x, y),
        Binary::Subtract => x - y,
        Binary::Xor => x ^ y,
    }
}
