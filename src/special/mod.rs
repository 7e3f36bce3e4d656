//! Special functions of real numbers, with SciPy's names and its results at poles and outside domains.
//!
//! Floats keep their dtype, and other real numbers give float64. A function fails on any other
//! dtype, or if its operands do not broadcast.

mod box_cox;
mod fits;
mod gamma;
mod incomplete;
mod logarithms;
mod normal;

pub use box_cox::{boxcox, boxcox1p};
pub use gamma::gammaln;
pub use incomplete::{betainc, gammainc, gammaincc};
pub use logarithms::{entr, expit, log_expit, logit, rel_entr, xlog1py, xlogy};
pub use normal::{erf, erfc, erfinv, log_ndtr, ndtr, ndtri};

use crate::array::{Array, DType, Operand, call};
use crate::error::Result;
use crate::extra::checks::real_floats;
use crate::functions::{multiply, result_type};

/// Computes a formula in float64, and rounds once. Its operands have one dtype and one shape, so
/// that operators on them cannot fail.
fn in_float64<const N: usize>(
    name: &'static str,
    operands: [Operand; N],
    formula: impl FnOnce(&[Array; N]) -> Result<Array>,
) -> Result<Array> {
    call(name, &operands.each_ref().map(|operand| operand as _), || {
        let alone = operands.iter().map(|operand| real_floats(&operand.alone()?));
        let wide = alone.map(|x| x?.cast(&DType::FLOAT64)).collect::<Result<Vec<_>>>()?;
        let has_array = operands.iter().any(|operand| operand.array().is_some());
        let common = if has_array { result_type(&[], &operands)? } else { DType::FLOAT64 };
        let dtype = real_floats(&Array::zero(common)?)?.dtype();
        let wide = Array::broadcast_all(&wide)?;
        formula(&std::array::from_fn(|position| wide[position].clone()))?.cast(&dtype)
    })
}

/// Horner's rule, for at least two coefficients.
fn polynomial(x: &Array, coefficients: &[f64]) -> Result<Array> {
    let start = multiply(x, coefficients[0])? + coefficients[1];
    Ok(coefficients[2..].iter().fold(start, |sum, &next| sum * x + next))
}
