//! Special functions of real numbers, with SciPy's names and its results at poles and outside domains.
//!
//! Floats keep their dtype, and other real numbers give float64. A function fails on any other
//! dtype, or if its operands do not broadcast. The incomplete gamma and beta functions have a
//! derivative in `x` alone, and all others in each operand.

mod box_cox;
mod fits;
mod gamma;
mod incomplete;
mod logarithms;
mod normal;
mod slopes;

pub use box_cox::{boxcox, boxcox1p};
pub use gamma::gammaln;
pub use incomplete::{betainc, gammainc, gammaincc};
pub use logarithms::{entr, expit, log_expit, logit, rel_entr, xlog1py, xlogy};
pub use normal::{erf, erfc, erfinv, log_ndtr, ndtr, ndtri};

use crate::array::{Array, DType, Operand, call, with_derivative};
use crate::error::{Result, error};
use crate::extra::checks::real_floats;
use crate::functions::{multiply, result_type};

/// Computes a formula in float64, and rounds once. Its operands have one dtype and one shape, so
/// that operators on them cannot fail.
fn in_float64<const N: usize>(
    name: &'static str,
    operands: [Operand; N],
    slopes: fn(&[Array; N], &Array) -> slopes::Slopes<N>,
    formula: impl FnOnce(&[Array; N]) -> Result<Array>,
) -> Result<Array> {
    call(name, &operands.each_ref().map(|operand| operand as _), || {
        let alone = operands.iter().map(|operand| real_floats(&operand.alone()?));
        let wide = alone.map(|x| x?.cast(&DType::FLOAT64)).collect::<Result<Vec<_>>>()?;
        let has_array = operands.iter().any(|operand| operand.array().is_some());
        let common = if has_array { result_type(&[], &operands)? } else { DType::FLOAT64 };
        let dtype = real_floats(&Array::zero(common)?)?.dtype();
        let spread = |x: &[Array]| {
            Array::broadcast_all(x).map(|x| std::array::from_fn(|position| x[position].clone()))
        };
        let tangent = move |x: &[Array], y: &[Array], dx: &[Option<Array>]| {
            let mut sum = None;
            for (position, (slope, t)) in slopes(&spread(x)?, &y[0])?.iter().zip(dx).enumerate() {
                let Some(t) = t else { continue };
                let missing = || error!(Value, "{name} has no derivative in operand {position}");
                let term = t * slope.as_ref().ok_or_else(missing)?;
                sum = Some(sum.map_or(term.clone(), |sum| term + sum));
            }
            Ok(vec![sum])
        };
        with_derivative(name, &wide, |x| Ok(vec![formula(&spread(x)?)?]), tangent)?[0].cast(&dtype)
    })
}

/// Horner's rule, for at least two coefficients.
fn polynomial(x: &Array, coefficients: &[f64]) -> Result<Array> {
    let start = multiply(x, coefficients[0])? + coefficients[1];
    Ok(coefficients[2..].iter().fold(start, |sum, &next| sum * x + next))
}
