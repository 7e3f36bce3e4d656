//! Cholesky's factorization, in blocks of rows.

use crate::error::Result;
use crate::linalg::formula::{Axis, Term, collect};

/// The `U` of `A = Uᴴ U` from the upper triangle of `A`, and whether `A` is positive definite.
///
/// What lies below the diagonal is arbitrary in both. No item of `U` exceeds the root of one of
/// `A`, so this needs no scaling.
pub(in crate::linalg) fn factor(a: &Term, n: &Axis) -> Result<[Term; 2]> {
    let (start, end) = (Term::position(0), Term::position(i64::MAX));
    let state = [n.ones.for_each_of(a), a.none(-2)];
    let [roots, upper] = n.blocks(state, |block, [roots, done]| {
        let from_corner = |x: &Term| x.between(-1, &block.start, &end);
        let ([_, rows, _], [_, above, _]) = (block.split(a, -2), block.split(&done, -1));
        let panel = from_corner(&rows) - above.adjoint().dot(&from_corner(&done));
        let width = &block.end - &block.start;
        let (_, [finished, own]) = collect(&block.axis.across, [panel], |k, [panel]| {
            let row = panel.rows(k);
            let root = row.re().columns(k).sqrt();
            let row = row / &root;
            ([panel - row.between(-1, &start, &width).adjoint() * &row], [row, root])
        })?;
        let [left, ..] = block.split(&rows, -1);
        let finished = Term::join(&[left, finished], -1);
        Ok([block.replace(&roots, own), Term::join(&[done, finished], -2)])
    })?;
    let upper = upper.shaped_as(a);
    // A root of zero, or one that is not finite, has left NaN on the diagonal.
    let is_definite = n.diagonal(&upper).size().isnan().float().peak([-2]).equal(0.0);
    Ok([upper.put(&n.down.for_each_of(a), &roots.like(a)), is_definite])
}
