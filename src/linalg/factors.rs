//! The triangular factorizations.

use super::derivatives::{self, derived};
use super::formula::{Axis, Term};
use super::methods::{cholesky, householder, small};
use super::stack::{Stack, UNSQUARED, floating, nan_unless, square};
use crate::array::{Array, call};
use crate::error::Result;
use crate::functions::triu;

/// The triangle that [`cholesky`] reads and returns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Triangle {
    /// The `L` of `L Lᴴ`.
    #[default]
    Lower,
    /// The `U` of `Uᴴ U`.
    Upper,
}

/// The Cholesky factor of each Hermitian positive definite matrix, of which one triangle is read.
///
/// That triangle of the result is NaN for a matrix that is not positive definite or not finite.
/// Fails if the matrices are not square.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let lower = linalg::cholesky(&asarray([[4.0, 2.0], [2.0, 10.0]])?, linalg::Triangle::Lower)?;
/// assert_eq!(lower.to_vec::<f64>()?, [2.0, 0.0, 1.0, 3.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn cholesky(x: &Array, triangle: Triangle) -> Result<Array> {
    call("linalg.cholesky", &[x], || {
        let [factor] = derived(&square(x)?, derivatives::cholesky(triangle), |x| {
            let (n, dtype) = (Axis::of(x, x.ndim() - 1)?, floating(&x.dtype())?);
            let oriented = |x: Term| if triangle == Triangle::Lower { x.transpose() } else { x };
            let a = oriented(Term::from(x).float());
            let [upper, is_definite] = match small::order(&n) {
                Some(order) => small::cholesky(&a, order)?,
                None => cholesky::factor(&a, &n)?,
            };
            let upper = nan_unless(&is_definite, &upper).map(|x| triu(x, 0));
            Ok([oriented(upper).to_dtype(&dtype)?])
        })?;
        Ok(factor)
    })
}

/// The sizes of the factors that [`qr`] gives for `M` rows and `N` columns, with `K = min(M, N)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum QrMode {
    /// `(M, K)` and `(K, N)`.
    #[default]
    Reduced,
    /// `(M, M)` and `(M, N)`.
    Complete,
}

/// A matrix as `q @ r`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Qr {
    /// Orthonormal columns.
    pub q: Array,
    /// Upper triangular, with a real diagonal.
    pub r: Array,
}

/// The QR factorization of each matrix, of any rank, by Householder reflections with NumPy's signs.
///
/// `q` and the upper triangle of `r` are NaN for a matrix that is not finite. Fails below rank 2.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let factors = linalg::qr(&asarray([[3.0], [4.0]])?, linalg::QrMode::Reduced)?;
/// assert_eq!(format!("{:.1}", factors.q), "[[-0.6],\n [-0.8]]");
/// assert_eq!(format!("{:.1}", factors.r), "[[-5.0]]");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn qr(x: &Array, mode: QrMode) -> Result<Qr> {
    let [q, r] = call("linalg.qr", &[x], || {
        derived(x, derivatives::qr(mode == QrMode::Complete), |x| {
            let stack = Stack::new(x, UNSQUARED)?;
            let (rows, columns) = (&stack.rows, &stack.columns);
            let steps = rows.shorter(columns)?;
            let inner = if mode == QrMode::Complete { rows } else { &steps };
            let factors = householder::Qr::new(&stack.matrices, rows, &steps)?;
            let r = stack.finish_scaled(&factors.r(inner, columns));
            Ok([
                stack.finish(&factors.q.times(&rows.eye(inner))?).to_dtype(&stack.dtype)?,
                inner.down.less_equal(&columns.across).select(r, 0.0).to_dtype(&stack.dtype)?,
            ])
        })
    })?;
    Ok(Qr { q, r })
}
