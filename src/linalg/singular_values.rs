//! The singular value decomposition, and what is read from it.

use super::derivatives::{self, derived};
use super::formula::{Axis, Term};
use super::methods::svd::{self, Vectors};
use super::stack::{SQUARED, Stack, real_dtype};
use crate::array::{Array, DType, Kind, OptionalOperand, call};
use crate::error::{Result, ensure};
use crate::functions::finfo;
use crate::shape::Shape;

/// A matrix as `u @ diag(s) @ vh`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Svd {
    /// Orthonormal columns.
    pub u: Array,
    /// The singular values, which are real and descend.
    pub s: Array,
    /// Orthonormal rows.
    pub vh: Array,
}

/// The singular value decomposition of each matrix, by divide and conquer, or by one-sided Jacobi if
/// a side is short.
///
/// With `full_matrices`, `u` and `vh` are square; otherwise they have a vector for each singular
/// value. All is NaN for a matrix that is not finite. Fails below rank 2.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let factors = linalg::svd(&asarray([[0.0, 2.0, 0.0], [3.0, 0.0, 0.0]])?, false)?;
/// assert_eq!(factors.s.to_vec::<f64>()?, [3.0, 2.0]);
/// assert_eq!(factors.vh.shape(), &shape![2, 3]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn svd(x: &Array, full_matrices: bool) -> Result<Svd> {
    let [u, s, vh] = call("linalg.svd", &[x], || {
        derived(x, derivatives::svd(full_matrices), |x| {
            let wanted = if full_matrices { Vectors::Full } else { Vectors::Thin };
            let decomposition = Decomposition::new(x, wanted)?;
            let Decomposition { stack, u, v, .. } = &decomposition;
            Ok([
                stack.finish(u).to_dtype(&stack.dtype)?,
                decomposition.unscaled_values().to_dtype(&real_dtype(&stack.dtype))?,
                stack.finish(&v.adjoint()).to_dtype(&stack.dtype)?,
            ])
        })
    })?;
    Ok(Svd { u, s, vh })
}

/// The singular values that [`svd`] gives, in less time.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(linalg::svdvals(&asarray([[3.0, 4.0]])?)?.to_vec::<f64>()?, [5.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn svdvals(x: &Array) -> Result<Array> {
    call("linalg.svdvals", &[x], || {
        let [values] = derived(x, derivatives::svdvals, |x| {
            let decomposition = Decomposition::new(x, Vectors::None)?;
            Ok([decomposition
                .unscaled_values()
                .to_dtype(&real_dtype(&decomposition.stack.dtype))?])
        })?;
        Ok(values)
    })
}

/// The number of singular values of each matrix that exceed `rtol` times the largest, as int64.
///
/// `rtol` broadcasts against the stack, and is by default the longer side times the dtype's
/// epsilon. A matrix that is not finite has rank 0. Fails below rank 2, or if `rtol` is not real.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = asarray([[1.0, 0.0], [0.0, 1e-3]])?;
/// assert_eq!(linalg::matrix_rank(&x, None)?.item::<i64>()?, 2);
/// assert_eq!(linalg::matrix_rank(&x, 0.01)?.item::<i64>()?, 1);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn matrix_rank(x: &Array, rtol: impl Into<OptionalOperand>) -> Result<Array> {
    call("linalg.matrix_rank", &[x], || {
        let decomposition = Decomposition::new(&x.stopped()?, Vectors::None)?;
        let counts = decomposition.counts(rtol.into())?;
        decomposition.inner.sum(&counts.transpose()).without_last(2).to_dtype(&DType::INT64)
    })
}

/// The Moore-Penrose inverse of each matrix, from the singular values that [`matrix_rank`] counts.
///
/// It is NaN for a matrix that is not finite. Fails below rank 2, or if `rtol` is not real.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let inverse = linalg::pinv(&asarray([[2.0, 0.0], [0.0, 0.0]])?, None)?;
/// assert_eq!(inverse.to_vec::<f64>()?, [0.5, 0.0, 0.0, 0.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn pinv(x: &Array, rtol: impl Into<OptionalOperand>) -> Result<Array> {
    call("linalg.pinv", &[x], || {
        let [inverse] = derived(x, derivatives::pinv, |x| {
            let decomposition = Decomposition::new(x, Vectors::Thin)?;
            let Decomposition { stack, u, values, v, .. } = &decomposition;
            let reciprocals = decomposition.counts(rtol.into())? / values.or_one();
            let inverse = v.dot(&(reciprocals * u.adjoint()));
            Ok([stack.finish(&inverse.shifted(&-&stack.exponent)).to_dtype(&stack.dtype)?])
        })?;
        Ok(inverse)
    })
}

struct Decomposition {
    stack: Stack,
    /// The shorter axis.
    inner: Axis,
    u: Term,
    /// The singular values of the scaled matrices, as a column.
    values: Term,
    v: Term,
}

impl Decomposition {
    fn new(x: &Array, wanted: Vectors) -> Result<Self> {
        let stack = Stack::new(x, SQUARED)?;
        let inner = stack.rows.shorter(&stack.columns)?;
        let [u, values, v] =
            svd::decompose(&stack.matrices, [&stack.rows, &stack.columns, &inner], wanted)?;
        Ok(Self { stack, inner, u, values, v })
    }

    fn unscaled_values(&self) -> Term {
        self.stack.finish_scaled(&self.values).without_last(1)
    }

    /// A column of 1 for each singular value above the tolerance, and 0 for the others.
    fn counts(&self, rtol: OptionalOperand) -> Result<Term> {
        let Stack { rows, columns, dtype, .. } = &self.stack;
        let rtol = match rtol.0 {
            None => rows.count.maximum(&columns.count).float() * finfo(dtype)?.eps,
            Some(rtol) => {
                let given = rtol.dtype();
                let is_real = given.element().is_some() && given.is(Kind::Numeric);
                ensure!(is_real, DType, "rtol is a real number, not {given}");
                let rtol = rtol.to_dtype(&DType::FLOAT64)?;
                let (batch, rank) = (self.values.array()?.shape().clone(), rtol.ndim());
                Shape::from(batch[..batch.len() - 2].to_vec()).broadcast(rtol.shape())?;
                Term::from(rtol.with_unit_axes(&[rank, rank + 1])).maximum(0.0)
            }
        };
        Ok(self.values.greater(rtol * self.values.peak([-2])).float())
    }
}
