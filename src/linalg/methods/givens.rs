//! The QR factorization of a complex Hessenberg matrix, by Givens rotations of the rows of `[H | I]`.
//!
//! This is the innermost loop of the Schur form, so it carries only one row. For that, the rows are
//! packed into one real array: rows first, then the stack, then the two parts, then the columns.

use crate::array::{Array, DType, Index};
use crate::error::Result;
use crate::functions::{self as ox, Reduce, scan};
use crate::linalg::formula::{Axis, Term};

/// `R` and `Qᴴ`. `coupled` is a column that has 1 for each row with a subdiagonal item, and else 0.
pub(super) fn factor(h: &Term, identity: &Term, coupled: &Term, n: &Axis) -> Result<[Term; 2]> {
    let last_coupled = (coupled * n.down.float()).array()?.max(..)?.cast(&DType::INT64)?;
    let rows = sweep(&pack(h, identity)?, &rows_first(&coupled.array()?)?, &last_coupled)?;
    let both = unpack(&rows);
    let (order, sizes) = (n.count.array()?, h.array()?.dynamic_shape());
    let half = |columns: Index| {
        both.map(|part| part.get(crate::idx![..., columns.clone()])?.reshape_as(&sizes))
    };
    Ok([half(Index::from(..&order)), half(Index::from(&order..))])
}

fn rows_first(matrices: &Array) -> Result<Array> {
    matrices.with_axes_at(&[matrices.ndim() - 2], &[0])
}

/// The packed rows of `[left | right]`.
fn pack(left: &Term, right: &Term) -> Result<Array> {
    let side_by_side = |(left, right)| rows_first(&ox::concat(&[left, right], -1)?);
    let parts = left.parts()?.into_iter().zip(right.parts()?).map(side_by_side);
    ox::stack(&parts.collect::<Result<Vec<_>>>()?, -2)
}

fn unpack(packed: &Array) -> Term {
    let rows_in_place = |part: &Array| part.with_axes_at(&[0], &[part.ndim() - 2]);
    let part = |position: i64| Term::from(packed).rows(&position.into()).map(rows_in_place);
    Term::complex(part(0), part(1))
}

/// Clears the subdiagonal from the top down to row `last`, and leaves the rows below as they are.
fn sweep(rows: &Array, coupled: &Array, last: &Array) -> Result<Array> {
    let columns = ox::arange(0, last, 1, None)?;
    let lower = ox::add(&columns, 1)?;
    let steps = [rows.gather(&lower, 0)?, coupled.gather(&lower, 0)?, columns];
    let (carried, finished) = scan(rotate, rows.get(0)?, steps)?;
    let untouched = rows.get(Index::from(&ox::add(last, 1)?..))?;
    Array::join(&[finished, carried.with_unit_axes(&[0])?, untouched], 0)
}

/// Rotates two rows so that the lower is zero in a column, and returns the lower and the upper.
fn rotate(upper: Array, [lower, coupled, column]: [Array; 3]) -> Result<(Array, Array)> {
    let parts_axis = upper.ndim() - 2;
    let rows = Array::join(&[upper, lower], parts_axis)?;
    let pair = Term::from(rows.gather(&column, parts_axis + 1));
    let rows = rotation(pair, &Term::from(&coupled)).array()?.matmul(&rows)?;
    Ok((rows.cut(parts_axis, Some(2), None)?, rows.cut(parts_axis, None, Some(2))?))
}

/// `[[ā, b̄], [-b, a]]` as a real matrix of order 4, for the direction of a pair that is given as
/// the four parts of `a` and `b`. It is the identity where the rows are not coupled.
fn rotation(pair: Term, coupled: &Term) -> Term {
    const PARTS: [[i64; 4]; 4] = [[0, 1, 2, 3], [1, 0, 3, 2], [2, 3, 0, 1], [3, 2, 1, 0]];
    const SIGNS: [[f64; 4]; 4] =
        [[1., 1., 1., 1.], [-1., 1., -1., 1.], [-1., 1., 1., -1.], [-1., -1., 1., 1.]];

    let at_rest = Term::from(ox::asarray([1.0, 0.0, 0.0, 0.0]));
    let pair = pair * coupled + (&at_rest - &at_rest * coupled);
    let length = pair.norm_squared().map(|x| x.sum(Reduce::over(-1).keepdims(true))).sqrt();
    (pair / length).columns(&ox::asarray(PARTS).into()) * ox::asarray(SIGNS)
}
