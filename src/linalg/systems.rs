//! Linear systems and determinants, by LU factorization with partial pivoting.

use std::f64::consts::LN_2;

use super::derivatives::{self, derived};
use super::formula::Term;
use super::methods::elimination::Lu;
use super::stack::{Stack, UNSQUARED, floating, nan_unless, real_dtype, square};
use crate::array::{Array, call, common_dtype};
use crate::error::{Result, ensure};

/// The `x` for which `a @ x` is `b`. A `b` of rank 1 is one vector; any other is a stack of
/// matrices that broadcasts against the stack `a`.
///
/// It is NaN where `a` is singular or not finite, and a column of `b` that is not finite spoils only
/// its own. Fails if `a` is not square or `b` does not fit it.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = linalg::solve(&asarray([[0.0, 2.0], [4.0, 0.0]])?, &asarray([6.0, 4.0])?)?;
/// assert_eq!(x.to_vec::<f64>()?, [1.0, 3.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn solve(a: &Array, b: &Array) -> Result<Array> {
    call("linalg.solve", &[a, b], || {
        // Beside a lazy `b`, a model stores the matrix alone, and nothing that is derived from it.
        let a = square(&if b.is_lazy() { a.lazy() } else { a.clone() })?;
        floating(&b.dtype())?;
        let dtype = floating(&common_dtype(&a.dtype(), &b.dtype())?)?;
        ensure!(b.ndim() > 0, Shape, "the right side has rank 0");
        let (order, rows) = (&a.shape()[a.ndim() - 1], &b.shape()[b.ndim().saturating_sub(2)]);
        ensure!(
            order.unify(rows).is_some(),
            Shape,
            "the matrix has {order} rows, but the right side has {rows}"
        );
        let is_vector = b.ndim() == 1;
        let b = if is_vector { b.with_unit_axes(&[1])? } else { b.clone() };

        let x = derivatives::solved([a, b], |a, b| {
            let stack = Stack::new(a, UNSQUARED)?;
            let lu = Lu::new(&stack.matrices, &stack.rows)?;
            let x = lu.solve(&Term::from(b).float().shifted(&-&stack.exponent))?;
            nan_unless(&lu.is_regular(), &x).to_dtype(&dtype)
        })?;
        if is_vector { x.without_unit_axes(&[x.ndim() - 1]) } else { Ok(x) }
    })
}

/// The inverse of each matrix, which is NaN if that is singular or not finite.
///
/// Fails if the matrices are not square.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let inverse = linalg::inv(&asarray([[1.0, 2.0], [0.0, 4.0]])?)?;
/// assert_eq!(inverse.to_vec::<f64>()?, [1.0, -0.5, 0.0, 0.25]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn inv(x: &Array) -> Result<Array> {
    call("linalg.inv", &[x], || {
        let [inverse] = derived(&square(x)?, derivatives::inv, |x| {
            let stack = Stack::new(x, UNSQUARED)?;
            let lu = Lu::new(&stack.matrices, &stack.rows)?;
            let inverse = lu.inverse()?.shifted(&-&stack.exponent);
            Ok([nan_unless(&lu.is_regular(), &inverse).to_dtype(&stack.dtype)?])
        })?;
        Ok(inverse)
    })
}

/// The stack, and the mantissa and exponent of each determinant.
fn determinant(x: &Array) -> Result<(Stack, Term, Term)> {
    let stack = Stack::new(x, UNSQUARED)?;
    let [mantissa, exponent] = Lu::new(&stack.matrices, &stack.rows)?.determinant()?;
    let exponent = exponent + &stack.exponent * stack.rows.count.float();
    let mantissa = stack.finish(&mantissa);
    Ok((stack, mantissa, exponent))
}

/// The determinant of each matrix: 1 if that is empty, and NaN if it is not finite.
///
/// It overflows or underflows only if the result does. Fails if the matrices are not square.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(linalg::det(&asarray([[1.0, 2.0], [4.0, 3.0]])?)?.item::<f64>()?, -5.0);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn det(x: &Array) -> Result<Array> {
    call("linalg.det", &[x], || {
        let [det] = derived(&square(x)?, derivatives::det, |x| {
            let (stack, mantissa, exponent) = determinant(x)?;
            Ok([mantissa.shifted(&exponent).without_last(2).to_dtype(&stack.dtype)?])
        })?;
        Ok(det)
    })
}

/// A determinant as `sign * exp(logabsdet)`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SignedLogDet {
    /// A number of magnitude 1, or 0 for a singular matrix.
    pub sign: Array,
    /// The natural logarithm of the magnitude, which is real, and -∞ for a singular matrix.
    pub logabsdet: Array,
}

/// The determinant of each matrix, in a form that stays in range. Both parts are NaN for a matrix
/// that is not finite.
///
/// Fails if the matrices are not square.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let huge = linalg::slogdet(&asarray([[1e200, 0.0], [0.0, -1e200]])?)?;
/// assert_eq!(huge.sign.item::<f64>()?, -1.0);
/// assert_eq!(huge.logabsdet.item::<f64>()?.round(), 921.0);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn slogdet(x: &Array) -> Result<SignedLogDet> {
    let [sign, logabsdet] = call("linalg.slogdet", &[x], || {
        derived(&square(x)?, derivatives::slogdet, |x| {
            let (stack, mantissa, exponent) = determinant(x)?;
            let modulus = mantissa.modulus();
            Ok([
                (mantissa / modulus.or_one()).without_last(2).to_dtype(&stack.dtype)?,
                (modulus.log() + exponent * LN_2)
                    .without_last(2)
                    .to_dtype(&real_dtype(&stack.dtype))?,
            ])
        })
    })?;
    Ok(SignedLogDet { sign, logabsdet })
}
