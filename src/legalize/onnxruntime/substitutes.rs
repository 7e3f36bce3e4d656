//! The first sweep: formulas in place of kernels that are missing, inexact, or wrong on some input.

use std::f64::consts::LN_2;

use super::{
    activation, fourier, hyperbolic, integers, kernels, matmul, movement, pooling, trigonometric,
};
use crate::element::ElementType::{F16, F32, F64, Utf8};
use crate::program::{Hint, Wire, Wires, repeat};
use crate::tensor::Tensor;

pub(super) fn substitute(y: Wire<'_>) -> Option<Wires<'_>> {
    let (operator, x) = (y.operator(), *y.inputs().first()?);
    let (element, is_exact) = (x.element(), !y.builder.is_fast());
    let substitute = match operator {
        "TopK" => return movement::top_with_spare_rows(y),
        "MatMul" => matmul::product_of_any_sizes(y)?,
        "AveragePool" => pooling::padded_average(y)?,
        "DFT" => fourier::dft(y)?,
        "Gather" if element == Utf8 => movement::gather_text(y)?,
        "Cast" if (element, y.element()) == (F64, F16) => rounded_to_half(x).cast(F32).cast(F16),
        "Identity" if y.has_hint(Hint::Deferred) => unfoldable(x),
        "Softmax" | "LogSoftmax" if is_exact => activation::softmax(y),
        "Sigmoid" if is_exact => activation::sigmoid(x),
        // It has a kernel in the one opset that brought it.
        "Swish" if y.builder.target.opset > 24 => x * x.map("Sigmoid"),
        // The kernel is off by 100 ULP near the smallest normal numbers.
        "Tanh" if is_exact && element == F32 => x.cast(F64).map("Tanh").cast(F32),
        "Erf" if element == F32 => activation::erf_keeping_nan(y)?,
        "LayerNormalization" if y.has_hint(Hint::Composite) => return None,
        "LayerNormalization" => activation::layer_norm(y)?,
        _ if kernels::has(operator, element) => return None,
        "Sin" => trigonometric::sin(x),
        "Cos" => trigonometric::cos(x),
        "Tan" => trigonometric::sin(x) / trigonometric::cos(x),
        "Asin" => trigonometric::asin(x),
        "Acos" => trigonometric::acos(x),
        "Atan" if y.has_hint(Hint::UnitRange) => trigonometric::atan_of_ratio(x),
        "Atan" => trigonometric::atan(x),
        "Sinh" => hyperbolic::sinh(x),
        "Cosh" => hyperbolic::cosh(x),
        "Asinh" => hyperbolic::asinh(x),
        "Acosh" => hyperbolic::acosh(x),
        "Atanh" => hyperbolic::atanh(x),
        "Erf" => activation::erf(x),
        "Relu" => x.maximum(0.0),
        "ReduceSum" | "ReduceProd" | "ReduceMax" | "ReduceMin" => integers::reduction(y)?,
        "Pad" if element == Utf8 => movement::pad_text(y),
        _ => return None,
    };
    Some(substitute.into())
}

/// The nearest float16 value, still as float64. The kernel's own cast rounds twice.
fn rounded_to_half(x: Wire<'_>) -> Wire<'_> {
    let exponent = (x.abs().map("Log") / LN_2).map("Floor").clamp(-14.0, 16.0);
    let spacing = x.like(2.0).zip("Pow", exponent - 10.0);
    (x / spacing).map("Round") * spacing
}

/// The same items, unknown while the model loads: the optimizer folds no Loop. It would otherwise
/// run an operator on constants even in a branch that is never taken, and fail the load.
pub(super) fn unfoldable(x: Wire<'_>) -> Wire<'_> {
    let [same] = repeat(1, [x], |state| (x.builder.literal(Tensor::scalar(true)), state));
    same
}
