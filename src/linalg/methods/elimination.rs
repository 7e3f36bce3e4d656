//! Gaussian elimination: LU with partial pivoting, and Cholesky's factor.

use crate::error::Result;
use crate::functions::Reduce;
use crate::linalg::formula::{Axis, Term, repeat};

/// `P A = L U`.
pub(in crate::linalg) struct Lu<'a> {
    n: &'a Axis,
    /// `U`, and below its diagonal the columns of `L`, each times its pivot.
    packed: Term,
    pivots: Term,
    /// Where each row of `A` went, as a column.
    places: Term,
    permutation: Term,
}

impl<'a> Lu<'a> {
    /// Rows are marked as used instead of swapped, and put in order once at the end.
    pub(in crate::linalg) fn new(a: &Term, n: &'a Axis) -> Result<Self> {
        let unused = n.ones.for_each_of(a);
        let state = [a.clone(), &unused * 0.0, unused];
        let [a, places, _] = repeat(&n.count, state, |k, [a, places, unused]| {
            let column = a.columns(k);
            let merit = column.size() * &unused + (&unused - 1.0);
            let best = merit.map(|merit| merit.argmax(Reduce::over(-2).keepdims(true)));
            let chosen = n.down.equal(best).float();
            let (row, unused) = (chosen.transpose().dot(&a), unused - chosen);
            let multipliers = column * &unused / row.columns(k).or_one();
            Ok([a - multipliers * row.only(n.across.greater(k)), places + &unused, unused])
        })?;
        let permutation = n.down.float().equal(places.transpose()).float();
        let packed = permutation.dot(&a);
        Ok(Self { n, pivots: n.diagonal(&packed), packed, places, permutation })
    }

    /// Whether no pivot is zero.
    pub(in crate::linalg) fn is_regular(&self) -> Term {
        self.pivots.size().equal(0.0).float().peak([-2]).equal(0.0)
    }

    pub(in crate::linalg) fn solve(&self, b: &Term) -> Result<Term> {
        self.substitute(self.permutation.dot(b))
    }

    pub(in crate::linalg) fn inverse(&self) -> Result<Term> {
        self.substitute(self.permutation.clone())
    }

    /// Solves `L U X = Y`.
    fn substitute(&self, y: Term) -> Result<Term> {
        let (n, pivots) = (self.n, self.pivots.or_one());
        let lower = self.packed.only(n.down.greater(&n.across)) / pivots.transpose();
        let upper = self.packed.only(n.down.less(&n.across));
        let [y] =
            repeat(&n.count, [y.like(&lower)], |k, [y]| Ok([&y - lower.columns(k) * y.rows(k)]))?;
        let [y] = repeat(&n.count, [y], |step, [y]| {
            let k = &(Term::from(-1) - step);
            Ok([&y - upper.columns(k) * (y.rows(k) / pivots.rows(k))])
        })?;
        Ok(y / pivots)
    }

    /// The determinant as a mantissa and an exponent, so that no partial product leaves the range.
    pub(in crate::linalg) fn determinant(&self) -> Result<[Term; 2]> {
        let n = self.n;
        let split = |x: &Term| {
            let exponent = x.size().exponent().clamp(-1022.0, 1022.0);
            (x / exponent.exp2(), exponent)
        };
        let total = |column: Term| n.sum(&column.transpose());
        let is_swapped = self.places.greater(self.places.transpose());
        let swaps = total(n.sum(&(is_swapped & n.down.less(&n.across)).float()));
        let (mantissas, exponents) = split(&self.pivots);
        let state = [Term::from(-1.0).pow(swaps).like(&mantissas), total(exponents)];
        repeat(&n.count, state, |k, [product, exponent]| {
            let (product, carry) = split(&(product * mantissas.rows(k)));
            Ok([product, exponent + carry])
        })
    }
}

/// The `L` of `A = L Lᴴ` from the lower triangle of `A`, and whether `A` is positive definite.
///
/// No item of `L` exceeds the root of one of `A`, so this needs no scaling.
pub(in crate::linalg) fn cholesky(a: &Term, n: &Axis) -> Result<(Term, Term)> {
    let [a] = repeat(&n.count, [a.clone()], |k, [a]| {
        let column = a.columns(k);
        let below = column.only(n.down.greater(k)) / column.re().rows(k).sqrt();
        Ok([a - &below * below.adjoint()])
    })?;
    let pivots = n.diagonal(&a.re());
    let is_sound = pivots.greater(0.0) & pivots.isfinite();
    let roots = pivots.sqrt().transpose();
    let lower = a.only(n.down.greater(&n.across)) / &roots + roots * n.eye(n);
    Ok((lower, (is_sound.float() - 1.0).peak([-2]).equal(0.0)))
}
