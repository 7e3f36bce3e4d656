//! The singular value decomposition, and what is read from it.

use super::derivatives::{self, derived};
use super::formula::{Axis, Term};
use super::methods::householder::Qr;
use super::methods::jacobi;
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

/// The singular value decomposition of each matrix, by QR factorization and one-sided Jacobi.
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
            let stack = Stack::new(x, SQUARED)?;
            let inner = stack.rows.shorter(&stack.columns)?;
            let decomposition = Decomposition::new(&stack, &inner, true)?;
            let [u, v] = decomposition.vectors(full_matrices)?;
            Ok([
                stack.finish(&u).to_dtype(&stack.dtype)?,
                decomposition.unscaled_values().to_dtype(&real_dtype(&stack.dtype))?,
                stack.finish(&v.adjoint()).to_dtype(&stack.dtype)?,
            ])
        })
    })?;
    Ok(Svd { u, s, vh })
}

/// The singular values that [`svd`] gives, without the cost of the vectors.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(linalg::svdvals(&asarray([[3.0, 4.0]])?)?.to_vec::<f64>()?, [5.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn svdvals(x: &Array) -> Result<Array> {
    call("linalg.svdvals", &[x], || {
        let [values] = derived(x, derivatives::svdvals, |x| {
            let stack = Stack::new(x, SQUARED)?;
            let inner = stack.rows.shorter(&stack.columns)?;
            let values = Decomposition::new(&stack, &inner, false)?.unscaled_values();
            Ok([values.to_dtype(&real_dtype(&stack.dtype))?])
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
        let stack = Stack::new(&x.stopped()?, SQUARED)?;
        let inner = stack.rows.shorter(&stack.columns)?;
        let counts = Decomposition::new(&stack, &inner, false)?.counts(rtol.into())?;
        inner.sum(&counts.transpose()).without_last(2).to_dtype(&DType::INT64)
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
            let stack = Stack::new(x, SQUARED)?;
            let inner = stack.rows.shorter(&stack.columns)?;
            let decomposition = Decomposition::new(&stack, &inner, true)?;
            let reciprocals = decomposition.counts(rtol.into())? / decomposition.values.or_one();
            let [u, v] = decomposition.vectors(false)?;
            let inverse = v.dot(&(reciprocals * u.adjoint()));
            Ok([stack.finish(&inverse.shifted(&-&stack.exponent)).to_dtype(&stack.dtype)?])
        })?;
        Ok(inverse)
    })
}

/// `A = Q R` and `W R = S Vᴴ`, so that `U = Q Wᴴ`.
///
/// `R` has no more rows than columns whatever the shape of `A`, so symbolic sizes need no branch.
struct Decomposition<'a> {
    stack: &'a Stack,
    inner: &'a Axis,
    qr: Qr<'a>,
    w: Term,
    /// `S Vᴴ`.
    rows: Term,
    /// The singular values of the scaled matrices, as a column.
    values: Term,
}

impl<'a> Decomposition<'a> {
    fn new(stack: &'a Stack, inner: &'a Axis, has_vectors: bool) -> Result<Self> {
        let qr = Qr::new(&stack.matrices, &stack.rows, inner, has_vectors)?;
        let basis = if has_vectors { inner.eye(inner) } else { Term::absent() };
        let r = qr.r(inner, &stack.columns);
        let [rows, w] = jacobi::orthogonalize(&r, basis, inner, &stack.columns)?;
        let lengths = stack.columns.length(&rows);
        let order = lengths.order(true);
        let [w, rows, values] = [w, rows, lengths].map(|term| term.rows_by(&order));
        Ok(Self { stack, inner, qr, w, rows, values })
    }

    fn unscaled_values(&self) -> Term {
        self.stack.finish_scaled(&self.values).without_last(1)
    }

    /// `U` and `V`.
    fn vectors(&self, is_full: bool) -> Result<[Term; 2]> {
        let (inner, Stack { rows: m, columns: n, .. }) = (self.inner, self.stack);
        // A square matrix in the corner of the identity.
        let embedded = |corner: Term, side: &Axis| {
            let tall = side.eye(inner).dot(&corner);
            if !is_full {
                return tall;
            }
            tall.dot(&inner.eye(side))
                + side.eye(side).only(side.across.greater_equal(&inner.count))
        };
        // Dividing the rows by their lengths would leave no vectors for the lengths that are zero.
        let right = Qr::new(&self.rows.adjoint(), n, inner, true)?;
        let signs = inner.diagonal(&right.r(inner, inner).re()).side();
        Ok([
            self.qr.q_times(&embedded(self.w.adjoint(), m))?,
            right.q_times(&embedded(signs * inner.eye(inner), n))?,
        ])
    }

    /// A column of 1 for each singular value above the tolerance, and 0 for the others.
    fn counts(&self, rtol: OptionalOperand) -> Result<Term> {
        let Stack { rows, columns, dtype, .. } = self.stack;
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
