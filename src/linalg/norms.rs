//! Norms of vectors and of matrices.

use super::formula::{Term, largest, smallest};
use super::singular_values::svdvals;
use super::stack::{check_matrices, floating, real_dtype};
use crate::array::{Array, DType, call};
use crate::error::{Result, ensure, error};
use crate::functions::Reduce;

/// The norm of order `ord` of the vectors along some axes: `sum(abs(x) ** ord) ** (1 / ord)`.
///
/// Order ∞ is the greatest magnitude, -∞ the least, and 0 the number of items that are not zero.
/// The powers are scaled, so they overflow only if the norm does. No items have norm 0, or ∞ if the
/// order is negative. Fails on a bad axis, or if the order is NaN.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = asarray([[3e200, 4e200], [0.0, -1.0]])?;
/// assert_eq!(linalg::vector_norm(&x, 1, 0.0)?.to_vec::<f64>()?, [2.0, 1.0]);
/// assert!((linalg::vector_norm(&x, .., 2.0)?.item::<f64>()? / 5e200 - 1.0).abs() < 1e-15);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn vector_norm(x: &Array, axes: impl Into<Reduce>, ord: f64) -> Result<Array> {
    let Reduce { axes, keepdims } = axes.into();
    call("linalg.vector_norm", &[x], || {
        ensure!(!ord.is_nan(), Value, "the order is NaN");
        let dtype = real_dtype(&floating(&x.dtype())?);
        let axes = axes.ascending(x.ndim())?;
        let is_narrow = dtype != DType::FLOAT64;
        let norms = norm(&Term::from(x).float(), &axes, ord, is_narrow).to_dtype(&dtype)?;
        if keepdims { Ok(norms) } else { norms.without_unit_axes(&axes) }
    })
}

/// The axes stay with size 1. Numbers that were narrower than float64 can be squared as they are.
fn norm(x: &Term, axes: &[usize], ord: f64, is_narrow: bool) -> Term {
    let sum = |x: Term| x.map(|x| x.sum(Reduce::over(axes).keepdims(true)));
    let extreme = |x: &Term| {
        x.map(|x| if ord > 0.0 { largest(x, axes, true) } else { smallest(x, axes, true) })
    };
    match ord {
        0.0 => sum(x.size().not_equal(0.0).float()),
        1.0 => sum(x.modulus()),
        2.0 if is_narrow && x.im().is_none() => sum(x.norm_squared()).sqrt(),
        2.0 => {
            let moduli = x.modulus();
            let unit = extreme(&moduli).exponent().clamp(-1022.0, 1022.0).exp2();
            sum((moduli / &unit).norm_squared()).sqrt() * unit
        }
        _ if ord.is_infinite() => extreme(&x.modulus()),
        _ => {
            // The item that dominates becomes 1, unless it is 0 or ∞ and so decides the norm.
            let moduli = x.modulus();
            let unit = extreme(&moduli);
            let unit = unit.isfinite().select(unit.or_one(), 1.0);
            let powers = if ord.abs() < 1.0 {
                moduli.pow(ord) / unit.pow(ord)
            } else {
                (moduli / &unit).pow(ord)
            };
            sum(powers).pow(ord.recip()) * unit
        }
    }
}

/// The norms that [`matrix_norm`] computes. It converts from an order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum MatrixNorm {
    /// The root of the sum of the squared magnitudes.
    #[default]
    Frobenius,
    /// The sum of the singular values.
    Nuclear,
    /// The greatest of the columns' sums of magnitudes (1), of the rows' (∞), or of the singular
    /// values (2). A negative order takes the least instead.
    Order(f64),
}

impl From<f64> for MatrixNorm {
    fn from(ord: f64) -> Self {
        Self::Order(ord)
    }
}

/// A norm of each matrix. With `keepdims`, the matrix axes stay with size 1.
///
/// The greatest of no numbers is 0, and the least is ∞. Norms made of singular values are NaN for
/// a matrix that is not finite. Fails below rank 2, or on an order other than ±1, ±2 and ±∞.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = asarray([[1.0, -2.0], [2.0, 4.0]])?;
/// assert_eq!(linalg::matrix_norm(&x, linalg::MatrixNorm::Frobenius, false)?.item::<f64>()?, 5.0);
/// assert_eq!(linalg::matrix_norm(&x, 1.0, false)?.item::<f64>()?, 6.0);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn matrix_norm(x: &Array, ord: impl Into<MatrixNorm>, keepdims: bool) -> Result<Array> {
    call("linalg.matrix_norm", &[x], || {
        check_matrices(x)?;
        let dtype = real_dtype(&floating(&x.dtype())?);
        let (rows, columns, wide) = (x.ndim() - 2, x.ndim() - 1, Term::from(x).float());
        let along = |x: &Term, axis: usize, ord: f64| norm(x, &[axis], ord, false);
        let singular_values = || {
            let dtype = if wide.im().is_some() { DType::COMPLEX128 } else { DType::FLOAT64 };
            svdvals(&x.cast(&dtype)?)?.with_unit_axes(&[columns])
        };
        let norms = match ord.into() {
            MatrixNorm::Frobenius => norm(&wide, &[rows, columns], 2.0, dtype != DType::FLOAT64),
            MatrixNorm::Nuclear => along(&singular_values().into(), rows, 1.0),
            MatrixNorm::Order(ord) => {
                let (lines, axis) = match ord.abs() {
                    1.0 => (along(&wide, rows, 1.0), columns),
                    2.0 => (singular_values().into(), rows),
                    f64::INFINITY => (along(&wide, columns, 1.0), rows),
                    _ => return Err(error!(Value, "the order is ±1, ±2 or ±inf, not {ord}")),
                };
                along(&lines, axis, f64::INFINITY.copysign(ord))
            }
        };
        norms.without_last(if keepdims { 0 } else { 2 }).to_dtype(&dtype)
    })
}
