//! Formulas in place of kernels that are missing or inexact.

use crate::element::ElementType::{Bool, F16, F32, F64};
use crate::legalize::onnxruntime;
use crate::program::{Hint, Wire};

pub(super) fn substitute(y: Wire<'_>) -> Option<Wire<'_>> {
    let (inputs, x) = (y.inputs(), *y.inputs().first()?);
    let (is_double, is_exact) = (x.element() == F64, !y.builder.is_fast());
    match y.operator() {
        // It takes the logarithm of a Softmax, which underflows.
        "LogSoftmax" => onnxruntime::formula(y),
        "Softmax" | "Sigmoid" if is_double || is_exact => onnxruntime::formula(y),
        "Erf" | "Asinh" | "Acosh" | "Atanh" | "LayerNormalization" if is_double => {
            onnxruntime::formula(y)
        }
        // It rounds twice.
        "Cast" if is_double && y.element() == F16 => onnxruntime::formula(y),
        "Equal" if x.element() == Bool => Some(!(x ^ inputs[1])),
        // A product of empty matrices is mended as a MatMul.
        "Gemm" if !y.has_hint(Hint::Composite) => {
            let product = x.node("MatMul").with([inputs[1]]).shaped(y.try_dims()).emit();
            Some(inputs.get(2).map_or(product, |&bias| product + bias))
        }
        "DequantizeLinear" => Some(dequantized(y, x, inputs[1])),
        _ => None,
    }
}

/// It has no scales for blocks. It folds this formula if the codes are constant.
fn dequantized<'b>(y: Wire<'b>, codes: Wire<'b>, scales: Wire<'b>) -> Wire<'b> {
    let axis = y.int("axis") as usize;
    let blocks = match y.try_dims().and_then(|dims| dims[axis].known()) {
        Some(length) => y.builder.numbers(0..length as i64),
        None => codes.read_size(axis).squeeze(&[0]).positions(),
    };
    codes.cast(F32) * scales.gathered(blocks / y.int("block_size") as f64, axis)
}
