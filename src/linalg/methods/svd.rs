//! The two ways to a singular value decomposition.

use super::householder::{self, Qr};
use super::{jacobi, tridiagonal};
use crate::error::Result;
use crate::functions as ox;
use crate::linalg::formula::{Axis, Term, by_size};

/// Up to this many values Jacobi's method is about as fast as a reduction, its graph is smaller, and
/// it keeps the digits of the small values of a graded matrix.
const MOST_ROTATED: usize = 32;

/// The singular vectors that are wanted.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::linalg) enum Vectors {
    None,
    /// One for each singular value.
    Thin,
    Full,
}

/// `U`, the descending singular values as a column, and `V`. The axes are the rows, the columns and
/// the shorter of those.
pub(in crate::linalg) fn decompose(
    a: &Term,
    axes @ [m, n, inner]: [&Axis; 3],
    wanted: Vectors,
) -> Result<[Term; 3]> {
    let [u, values, v] = by_size(
        &[m, n],
        MOST_ROTATED,
        || by_rotations(a, axes, wanted),
        || by_reduction(a, axes, wanted),
    )?;
    let shaped = |x: Term, side| {
        x.as_matrices(a, [side, if wanted == Vectors::Full { side } else { inner }])
    };
    Ok([shaped(u, m), values.shaped_as(&inner.down.for_each_of(a)), shaped(v, n)])
}

/// `A = Q R` and `W R = S Vᴴ`, so that `U = Q Wᴴ`.
///
/// `R` has no more rows than columns whatever the shape of `A`, so symbolic sizes need no branch.
fn by_rotations(a: &Term, [m, n, inner]: [&Axis; 3], wanted: Vectors) -> Result<[Term; 3]> {
    let qr = Qr::new(a, m, inner)?;
    let basis = if wanted == Vectors::None { Term::absent() } else { inner.eye(inner) };
    let [rows, w] = jacobi::orthogonalize(&qr.r(inner, n), basis, inner, n)?;
    let lengths = n.length(&rows);
    let order = lengths.order(true);
    let [w, rows, values] = [w, rows, lengths].map(|term| term.rows_by(&order));
    if wanted == Vectors::None {
        return Ok([Term::absent(), values, Term::absent()]);
    }
    let u = qr.q.times(&embedded(&w.adjoint(), [m, inner], wanted))?;
    Ok([u, values, orthonormal(&rows.adjoint(), [n, inner], wanted)?])
}

/// `A = Q B Pᴴ` with a bidiagonal `B`, whose items make a chain from each column to a row and on to
/// the next column. The tridiagonal matrix of that chain has the eigenvalues `±s`, and in the
/// eigenvector of `s` the items of `v` and `u` take turns.
fn by_reduction(a: &Term, axes @ [m, n, inner]: [&Axis; 3], wanted: Vectors) -> Result<[Term; 3]> {
    let (b, [q, p]) = householder::bidiagonal(a, axes)?;
    let chain = n.with_count(&(&n.count * 2).minimum(&m.count * 2 + 1))?;
    let halved = |x: Term| x.map(|x| ox::floor_divide(x, 2));
    let links = b.rows(&halved(&chain.across - 1)).pick(&halved(chain.down.clone()).for_each_of(a));
    let links = links.only(chain.down.greater(0));
    let [values, vectors] = tridiagonal::diagonalize(&(&links * 0.0), &links, &chain)?;
    let largest = &chain.count - 1 - &inner.across;
    let values = (values.rows(&largest) - values.rows(&inner.across)) * 0.5;
    if wanted == Vectors::None {
        return Ok([Term::absent(), values, Term::absent()]);
    }
    // The halves of the eigenvectors are the less orthogonal, the smaller their values are.
    let vectors = vectors.rows(&largest).transpose();
    let half = |first: i64, side: &Axis| {
        let own = vectors.rows(&(&side.across * 2 + first).minimum(&chain.count - 1));
        let own = own.only((&side.down * 2 + first).less(&chain.count));
        orthonormal(&own, [side, inner], wanted)
    };
    Ok([q.times(&half(1, m)?)?, values, p.times(&half(0, n)?)?])
}

/// The directions of columns that descend in importance, each made orthogonal to those before it.
/// Dividing by the lengths would leave no vectors for the columns that are zero.
fn orthonormal(columns: &Term, axes @ [side, inner]: [&Axis; 2], wanted: Vectors) -> Result<Term> {
    let qr = Qr::new(columns, side, inner)?;
    let signs = inner.diagonal(&qr.r(inner, inner).re()).side();
    qr.q.times(&embedded(&(signs * inner.eye(inner)), axes, wanted))
}

/// A square matrix in the corner of the identity, of which the wanted columns are given.
fn embedded(corner: &Term, [side, inner]: [&Axis; 2], wanted: Vectors) -> Term {
    let tall = side.eye(inner).dot(corner);
    if wanted != Vectors::Full {
        return tall;
    }
    tall.dot(&inner.eye(side)) + side.eye(side).only(side.across.greater_equal(&inner.count))
}
