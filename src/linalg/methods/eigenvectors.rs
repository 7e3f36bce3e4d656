//! Eigenvectors from the Schur form, and the symmetry of a real matrix's spectrum.

use crate::error::Result;
use crate::functions as ox;
use crate::linalg::formula::{Axis, Term, repeat, smallest};

/// Stands in for the gap between equal eigenvalues at zero. No quotient by it overflows.
const LEAST_GAP: f64 = 1e-150;
/// Conjugates that are this near, relative to the other eigenvalues, can be averaged: the residual
/// grows with the square of the ratio, which is the rounding error.
const NEARLY_CONJUGATE: f64 = 1e-8;

/// The eigenvectors of an upper triangular matrix as columns, by back substitution in all at once.
pub(in crate::linalg) fn of_triangular(t: &Term, n: &Axis) -> Result<Term> {
    let values = n.diagonal(t);
    let gaps = values.transpose() - &values;
    let least = values.size().transpose() * f64::EPSILON + LEAST_GAP;
    let gaps = gaps.only(gaps.size().greater(&least)) + least.only(gaps.size().less_equal(&least));
    let above = t.only(n.down.less(&n.across));
    let [vectors] = repeat(&(&n.count - 1), [n.eye(n).like(t)], |step, [x]| {
        let k = &(&n.count - 2 - step);
        let row = above.rows(k).dot(&x) / gaps.rows(k);
        // Equal eigenvalues make a column grow at every step.
        Ok([(x + &row * n.down.equal(k).float()) / row.size().maximum(1.0)])
    })?;
    Ok(vectors)
}

/// Rows of length 1, each with its largest item real and positive.
pub(in crate::linalg) fn normalized(rows: &Term, n: &Axis) -> Term {
    let rows = rows / n.length(rows).or_one();
    let first = first_peak(&rows);
    let turned = &rows * direction(&n.sum(&(&rows * &first))).conj();
    let im = turned.im().expect("eigenvectors are complex") * (1.0 - first);
    Term::complex(turned.re(), im)
}

/// 1 at the first largest item of each row, and 0 elsewhere.
pub(in crate::linalg) fn first_peak(rows: &Term) -> Term {
    let squares = rows.norm_squared();
    let ties = squares.equal(squares.peak([-1])).float();
    ties.only(ties.map(|ties| ox::cumulative_sum(ties, -1)).equal(1.0))
}

fn direction(z: &Term) -> Term {
    let z = z.or_one();
    &z / z.modulus()
}

/// Which eigenvalues of a real matrix are each other's conjugates, or their own.
///
/// The iteration is complex, so it leaves them so only up to rounding errors.
pub(in crate::linalg) struct Conjugates<'a> {
    n: &'a Axis,
    /// A symmetric matrix with at most one 1 in a row.
    pairs: Term,
}

impl<'a> Conjugates<'a> {
    pub(in crate::linalg) fn new(values: &Term, n: &'a Axis) -> Self {
        let distances =
            n.down.equal(&n.across).select(f64::MAX, (values - values.transpose()).size());
        let room = distances.map(|x| smallest(x, &[x.ndim() - 1], true));
        let is_near = (values - values.adjoint()).size().less(room * NEARLY_CONJUGATE);
        Self { n, pairs: (&is_near & is_near.transpose()).float() }
    }

    /// The column of eigenvalues, with each pair exactly conjugate.
    pub(in crate::linalg) fn values(&self, values: &Term) -> Term {
        (values + self.pairs.dot(values).conj()) / (self.n.sum(&self.pairs) + 1.0)
    }

    /// The eigenvectors of those, as normalized rows, from normalized rows.
    pub(in crate::linalg) fn vectors(&self, rows: &Term) -> Term {
        let (n, partners) = (self.n, self.pairs.dot(rows));
        let aligned = partners.conj() * direction(&n.sum(&(rows * partners)));
        let rows = normalized(&(rows + aligned), n);
        let im = rows.im().expect("eigenvectors are complex");
        Term::complex(rows.re(), im.only(n.diagonal(&self.pairs).equal(0.0)))
    }
}
