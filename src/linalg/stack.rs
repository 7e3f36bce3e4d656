//! Checks an operand, and brings its matrices to the form that the methods need.

use std::ops::RangeInclusive;

use super::formula::{Axis, Term};
use crate::array::{Array, DType, Kind, Sizes};
use crate::error::{Result, ensure, error};

/// The exponents that a matrix's largest item may have in a method that squares nothing. Scaling
/// no further down than needed keeps the smallest items from underflowing.
pub(super) const UNSQUARED: RangeInclusive<f64> = 0.0..=1000.0;
/// The same for a method that adds up squares: as high as those allow.
pub(super) const SQUARED: RangeInclusive<f64> = 470.0..=470.0;

/// A stack of matrices that are finite, in float64, and scaled by a power of two each.
pub(super) struct Stack {
    pub(super) matrices: Term,
    /// The power of two that takes each back to its own scale.
    pub(super) exponent: Term,
    /// Whether each was finite. One that was not has become zero.
    pub(super) is_finite: Term,
    pub(super) rows: Axis,
    pub(super) columns: Axis,
    /// The dtype of results.
    pub(super) dtype: DType,
}

impl Stack {
    pub(super) fn new(x: &Array, range: RangeInclusive<f64>) -> Result<Self> {
        check_matrices(x)?;
        let dtype = floating(&x.dtype())?;
        let matrices = Term::from(x).float();
        let peak = matrices.peak([-2, -1]);
        let is_finite = peak.isfinite();
        let exponent = excess(&is_finite.select(peak, 0.0), range);
        Ok(Self {
            matrices: is_finite.select(matrices, 0.0).shifted(&-&exponent),
            exponent,
            is_finite,
            rows: Axis::of(x, x.ndim() - 2)?,
            columns: Axis::of(x, x.ndim() - 1)?,
            dtype,
        })
    }

    /// A result, with NaN throughout for each matrix that was not finite.
    pub(super) fn finish(&self, result: &Term) -> Term {
        nan_unless(&self.is_finite, result)
    }

    /// Like [`finish`](Self::finish), for a result that scales as the matrices do.
    pub(super) fn finish_scaled(&self, result: &Term) -> Term {
        self.finish(&result.shifted(&self.exponent))
    }
}

/// By how much the exponent of a magnitude lies outside a range.
pub(super) fn excess(magnitude: &Term, range: RangeInclusive<f64>) -> Term {
    let exponent = magnitude.exponent();
    &exponent - exponent.clamp(*range.start(), *range.end())
}

/// NaN in each part where a condition fails. Elsewhere the sum clears the sign that a mask gives to
/// a zero.
pub(super) fn nan_unless(is_valid: &Term, result: &Term) -> Term {
    result.with(is_valid.select(0.0, f64::NAN), |part, mark| crate::functions::add(part, mark))
}

pub(super) fn check_matrices(x: &Array) -> Result<()> {
    ensure!(x.ndim() >= 2, Shape, "it takes a matrix or a stack of them");
    Ok(())
}

/// The operand with one size on both matrix axes. Symbolic sizes that differ fail when the model runs.
pub(super) fn square(x: &Array) -> Result<Array> {
    check_matrices(x)?;
    let first = x.ndim() - 2;
    let (rows, columns) = (&x.dims()[first], &x.dims()[first + 1]);
    let size = rows.unify(columns);
    let size =
        size.ok_or_else(|| error!(Shape, "a matrix of {rows} by {columns} is not square"))?;
    if rows == columns {
        return Ok(x.clone());
    }
    let size = x.length(if size == *rows { first } else { first + 1 })?;
    x.reshape_as(&Sizes::from([x.sizes(0..first), size.clone(), size]).to_vector()?)
}

/// The dtype of the results for an operand.
pub(super) fn floating(dtype: &DType) -> Result<DType> {
    match dtype.element() {
        Some(element) if element.is_float() => Ok(dtype.clone()),
        Some(_) if dtype.is(Kind::Integral) || dtype.is(Kind::Bool) => Ok(DType::FLOAT64),
        _ if [DType::COMPLEX64, DType::COMPLEX128].contains(dtype) => Ok(dtype.clone()),
        _ => {
            Err(error!(DType, "it takes real or complex numbers, not {dtype}; convert them first"))
        }
    }
}

/// The real dtype of the same precision as a floating one.
pub(super) fn real_dtype(dtype: &DType) -> DType {
    DType::primitive(dtype.tensors()[0].1)
}
