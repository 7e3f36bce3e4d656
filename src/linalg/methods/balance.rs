//! Exact similarities that make the eigenvalues of a general matrix less sensitive to rounding.

use crate::error::Result;
use crate::linalg::formula::{Axis, Term, iterate};

/// Balancing is optional, so it may stop short.
const MOST_STEPS: i64 = 64;
/// The scales of two rows differ by no more than twice this exponent, so eigenvectors stay in range.
const MOST_EXPONENT: f64 = 480.0;

/// The permutation `P` for which `P A Pᵀ` is upper triangular as far as rows and columns can be
/// peeled off one by one. The eigenvalues of those are then exact.
pub(in crate::linalg) fn isolating_permutation(a: &Term, n: &Axis) -> Result<Term> {
    let links = (a.size().greater(0.0) & n.down.not_equal(&n.across)).float();
    let (back_links, all) = (links.transpose(), n.ones.for_each_of(a));
    let state = [&all * 0.0, all.clone(), all];
    let [keys, ..] = iterate(&n.count, state, |step, [keys, left, _]| {
        let to_bottom = left.only(links.dot(&left).equal(0.0));
        let to_top = (&left - &to_bottom).only(back_links.dot(&left).equal(0.0));
        let peeled = &to_bottom + &to_top;
        Ok([keys + (to_bottom - to_top) * (&n.count - step).float(), left - &peeled, peeled])
    })?;
    Ok(keys.order(false).equal(&n.across).float())
}

/// `D⁻¹ A D`, in which each row is about as large as its column, and the diagonal of `D` as a column.
pub(in crate::linalg) fn equilibrate(a: &Term, n: &Axis) -> Result<[Term; 2]> {
    let all = n.ones.for_each_of(a);
    let state = [a.clone(), &all * 0.0, all];
    let [a, exponents, _] = iterate(&MOST_STEPS.into(), state, |_, [a, exponents, _]| {
        // Counting the diagonal keeps a nearly triangular matrix from being scaled without end.
        let sizes = a.size();
        let (row, column) = (n.sum(&sizes), n.sum(&sizes.transpose()));
        // All rows move at once, so each goes half of the way that it would go alone.
        let wish = ((row.or_one().log2() - column.or_one().log2()) * 0.24).round();
        let wish = wish.only(row.minimum(column).greater(0.0));
        let next = (&exponents + wish).clamp(-MOST_EXPONENT, MOST_EXPONENT);
        let change = (&next - &exponents).clamp(-MOST_EXPONENT, MOST_EXPONENT);
        let factors = change.exp2();
        Ok([a * (factors.transpose() / factors), exponents + &change, change])
    })?;
    Ok([a, exponents.exp2()])
}
