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
use crate::program::Program;

/// Each sweep may add what a later one has to mend, and nothing that an earlier one would.
pub(crate) fn legalize(program: Program) -> Result<Program> {
    unsupported::check(&program)?;
    let program = quantized::make_fusable(program.sweep(substitutes::substitute));
    Ok(optimizer::guard(program.sweep(widening::widen)))
}
