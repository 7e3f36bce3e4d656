//! The CPU provider of ONNX Runtime, from 1.22 to 1.32.
//!
//! Comments name the versions that need a workaround. One that names none is needed by all.

mod activation;
mod fourier;
mod hyperbolic;
mod integers;
mod kernels;
mod matmul;
mod movement;
mod optimizer;
mod pooling;
mod quantized;
mod select;
mod substitutes;
mod trigonometric;
mod unsupported;
mod widening;

use crate::error::Result;
use crate::program::{Program, Wire};

/// Each sweep may add what a later one has to mend, and nothing that an earlier one would.
pub(super) fn legalize(program: Program) -> Result<Program> {
    unsupported::check(&program)?;
    let program = quantized::make_fusable(program.sweep(substitutes::substitute));
    Ok(optimizer::guard(program.sweep(widening::widen)))
}

/// The formula that stands in for a float64 kernel or an activation, for a runtime with the same gap.
pub(super) fn formula(y: Wire<'_>) -> Option<Wire<'_>> {
    match y.operator() {
        "Softmax" | "LogSoftmax" => Some(activation::softmax(y)),
        "Sigmoid" => Some(activation::sigmoid(y.inputs()[0])),
        _ => substitutes::substitute(y)?.pop(),
    }
}
