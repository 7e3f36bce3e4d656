//! Linear systems and determinants, by LU factorization with partial pivoting.

use std::f64::consts::LN_2;

use super::derivatives::{self, derived};
use super::formula::{Axis, Term, largest};
use super::methods::lu::{self, Elimination};
use super::methods::small;
use super::stack::{UNSQUARED, excess, floating, nan_unless, real_dtype, square};
use crate::array::{Array, DType, call, common_dtype};
use crate::error::{Result, ensure};
use crate::functions::add;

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
            System::new(a)?.solve(&Term::from(b).float())?.to_dtype(&dtype)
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
            let system = System::new(x)?;
            Ok([system.solve(&system.n.eye(&system.n))?.to_dtype(&system.dtype)?])
        })?;
        Ok(inverse)
    })
}

/// The determinant of each matrix: 1 if that is empty, and NaN if it is not finite.
///
/// The product of the pivots overflows or underflows only if the result does. Fails if the matrices
/// are not square.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(linalg::det(&asarray([[1.0, 2.0], [4.0, 3.0]])?)?.item::<f64>()?, -5.0);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn det(x: &Array) -> Result<Array> {
    call("linalg.det", &[x], || {
        let [det] = derived(&square(x)?, derivatives::det, |x| {
            let system = System::new(x)?;
            let [mantissa, exponent] = system.determinant()?;
            Ok([mantissa.shifted(&exponent).to_dtype(&system.dtype)?])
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
            let system = System::new(x)?;
            let [mantissa, exponent] = system.determinant()?;
            let modulus = mantissa.modulus();
            Ok([
                (mantissa / modulus.or_one()).to_dtype(&system.dtype)?,
                (modulus.log() + exponent * LN_2).to_dtype(&real_dtype(&system.dtype))?,
            ])
        })
    })?;
    Ok(SignedLogDet { sign, logabsdet })
}

/// Square matrices in float64, each of which is eliminated at a scale of its own.
///
/// Its numbers for each matrix have no matrix axes, since the runtime is slow on those.
struct System {
    a: Term,
    n: Axis,
    /// The power of two that each is divided by.
    exponent: Term,
    /// Elimination takes the same steps whatever the items, so those that are not finite can stay.
    is_finite: Term,
    dtype: DType,
}

impl System {
    fn new(x: &Array) -> Result<Self> {
        let (dtype, a) = (floating(&x.dtype())?, Term::from(x).float());
        let peak = a.abs().merge(|re, im| re.maximum(im));
        let peak = peak.map(|x| largest(x, &[x.ndim() - 2, x.ndim() - 1], false));
        // With this bound one factor does, and still makes every subnormal number a normal one.
        let exponent = excess(&peak, UNSQUARED).maximum(-1022.0);
        Ok(Self { a, n: Axis::of(x, x.ndim() - 1)?, exponent, is_finite: peak.isfinite(), dtype })
    }

    fn eliminate(&self, b: &Term) -> Result<Elimination> {
        let factor = (-&self.exponent).exp2().with_matrix_axes();
        let (a, b) = (&self.a * &factor, b * factor);
        match small::order(&self.n) {
            Some(order) => small::eliminate(&a, &b, order),
            None => lu::eliminate(&a, &b, &self.n),
        }
    }

    fn solve(&self, b: &Term) -> Result<Term> {
        let found = self.eliminate(b)?;
        let mark = (&self.is_finite & found.is_regular).select(0.0, f64::NAN);
        Ok(found.solution.with(mark.with_matrix_axes(), |x, mark| add(x, mark)))
    }

    /// The mantissa and the exponent of each determinant.
    fn determinant(&self) -> Result<[Term; 2]> {
        let found = self.eliminate(&Term::absent())?.determinant(&self.n)?;
        let [mantissa, exponent] = found.map(|x| x.without_last(2));
        let exponent = exponent + &self.exponent * self.n.count.float();
        Ok([nan_unless(&self.is_finite, &mantissa), exponent])
    }
}
