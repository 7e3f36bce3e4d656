//! Eigenvalues and eigenvectors.

use super::derivatives::{self, derived};
use super::formula::{Axis, Term, by_size};
use super::methods::eigenvectors::{self, Conjugates};
use super::methods::{balance, householder, jacobi, schur, tridiagonal};
use super::stack::{SQUARED, Stack, UNSQUARED, excess, floating, nan_unless, real_dtype, square};
use crate::array::{Array, DType, call};
use crate::error::Result;
use crate::functions::tril;

/// Up to this order Jacobi's method is worth its time: its graph is a third of a reduction's, and it
/// keeps the digits of the small eigenvalues of a graded matrix.
const MOST_ROTATED: usize = 16;

/// The eigenvalues of each matrix, and an eigenvector for each of those.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Eigen {
    /// A vector for each matrix.
    pub eigenvalues: Array,
    /// Columns of length 1, in the order of the eigenvalues.
    pub eigenvectors: Array,
}

/// The real eigenvalues, ascending, and orthonormal eigenvectors of each Hermitian matrix, by
/// divide and conquer, or by Jacobi's method if it is small. Only the lower triangle is read.
///
/// Both are NaN for a matrix that is not finite. Fails if the matrices are not square.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let eigen = linalg::eigh(&asarray([[5.0, 0.0], [0.0, 2.0]])?)?;
/// assert_eq!(eigen.eigenvalues.to_vec::<f64>()?, [2.0, 5.0]);
/// assert_eq!(eigen.eigenvectors.to_vec::<f64>()?, [0.0, 1.0, 1.0, 0.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn eigh(x: &Array) -> Result<Eigen> {
    let [eigenvalues, eigenvectors] = call("linalg.eigh", &[x], || {
        derived(&square(x)?, derivatives::eigh, |x| {
            let (values, vectors, dtype) = hermitian(x, true)?;
            Ok([values.to_dtype(&real_dtype(&dtype))?, vectors.to_dtype(&dtype)?])
        })
    })?;
    Ok(Eigen { eigenvalues, eigenvectors })
}

/// The eigenvalues that [`eigh`] gives, in less time.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let values = linalg::eigvalsh(&asarray([[2.0_f32, 1.0], [1.0, 2.0]])?)?;
/// assert_eq!(values.to_vec::<f32>()?, [1.0, 3.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn eigvalsh(x: &Array) -> Result<Array> {
    call("linalg.eigvalsh", &[x], || {
        let [values] = derived(&square(x)?, derivatives::eigvalsh, |x| {
            let (values, _, dtype) = hermitian(x, false)?;
            Ok([values.to_dtype(&real_dtype(&dtype))?])
        })?;
        Ok(values)
    })
}

fn hermitian(x: &Array, has_vectors: bool) -> Result<(Term, Term, DType)> {
    let x = x.cast(&floating(&x.dtype())?)?;
    let stack = Stack::new(&tril(&x, 0)?, SQUARED)?;
    let (n, lower) = (&stack.rows, &stack.matrices);
    let below = lower.only(n.down.greater(&n.across));
    let a = &below + below.adjoint() + lower.re() * n.eye(n);
    let basis = if has_vectors { n.eye(n) } else { Term::absent() };
    let by_rotations = || {
        let [values, basis] = jacobi::diagonalize(&a, basis, n)?;
        let order = values.order(false);
        Ok([values.rows_by(&order), basis.rows_by(&order).adjoint()])
    };
    let [values, vectors] =
        by_size(&[n], MOST_ROTATED, by_rotations, || by_reduction(&a, n, has_vectors))?;
    let values = stack.finish_scaled(&values.shaped_as(&n.down.for_each_of(&a))).without_last(1);
    Ok((values, stack.finish(&vectors.shaped_as(&a)), stack.dtype))
}

fn by_reduction(a: &Term, n: &Axis, has_vectors: bool) -> Result<[Term; 2]> {
    let (t, q) = householder::tridiagonal(a, n)?;
    let below = t.pick(&(&n.down - 1).for_each_of(&t)).only(n.down.greater(0));
    let [values, vectors] = tridiagonal::diagonalize(&n.diagonal(&t), &below, n)?;
    Ok([values, if has_vectors { q.times(&vectors.transpose())? } else { Term::absent() }])
}

/// The complex eigenvalues and eigenvectors of each matrix, in no particular order, by balancing
/// and the shifted QR iteration.
///
/// The largest item of each eigenvector is real. Those of a defective matrix are nearly dependent.
/// All is NaN for a matrix that is not finite, or on which the iteration does not converge. Fails
/// if the matrices are not square.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let a = asarray([[0.0, -1.0], [1.0, 0.0]])?;
/// let linalg::Eigen { eigenvalues, eigenvectors, .. } = linalg::eig(&a)?;
/// let residual = a.matmul(&eigenvectors)? - &eigenvectors * eigenvalues;
/// assert!(residual.abs()?.max(..)?.item::<f64>()? < 1e-15);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn eig(x: &Array) -> Result<Eigen> {
    let [eigenvalues, eigenvectors] = call("linalg.eig", &[x], || {
        derived(&square(x)?, derivatives::eig, |x| {
            let (values, vectors, dtype) = general(x, true)?;
            Ok([values.to_dtype(&dtype)?, vectors.to_dtype(&dtype)?])
        })
    })?;
    Ok(Eigen { eigenvalues, eigenvectors })
}

/// The eigenvalues that [`eig`] gives, without the cost of the eigenvectors.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let values = linalg::eigvals(&asarray([[1.0, 7.0], [0.0, 3.0]])?)?;
/// assert_eq!(real(&values)?.to_vec::<f64>()?, [1.0, 3.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn eigvals(x: &Array) -> Result<Array> {
    call("linalg.eigvals", &[x], || {
        let [values] = derived(&square(x)?, derivatives::eigvals, |x| {
            let (values, _, dtype) = general(x, false)?;
            Ok([values.to_dtype(&dtype)?])
        })?;
        Ok(values)
    })
}

fn general(x: &Array, has_vectors: bool) -> Result<(Term, Term, DType)> {
    let stack = Stack::new(x, UNSQUARED)?;
    let n = &stack.rows;
    let permutation = balance::isolating_permutation(&stack.matrices, n)?;
    let a = permutation.dot(&stack.matrices).dot(&permutation.transpose());
    let [a, scales] = balance::equilibrate(&a, n)?;
    let exponent = excess(&a.peak([-2, -1]), SQUARED);

    let basis = if has_vectors { n.eye(n) } else { Term::absent() };
    let [h, basis] = householder::hessenberg(&a.shifted(&-&exponent), &basis, n)?;
    let [t, basis, has_converged] = schur::schur(&h, &basis, n)?;
    let mut values = n.diagonal(&t);
    let conjugates = a.im().is_none().then(|| Conjugates::new(&values, n));
    let mut rows = Term::absent();
    if has_vectors {
        let balanced = basis.dot(&eigenvectors::of_triangular(&t, n)?);
        rows = eigenvectors::normalized(&(balanced * scales).transpose().dot(&permutation), n);
    }
    if let Some(conjugates) = conjugates {
        values = conjugates.values(&values);
        rows = if has_vectors { conjugates.vectors(&rows) } else { rows };
    }

    let is_valid = &stack.is_finite & has_converged;
    let values = values.shifted(&(exponent + &stack.exponent));
    let is_double = real_dtype(&stack.dtype) == DType::FLOAT64;
    Ok((
        nan_unless(&is_valid, &values).without_last(1),
        nan_unless(&is_valid, &rows.transpose()),
        if is_double { DType::COMPLEX128 } else { DType::COMPLEX64 },
    ))
}
