//! Gaussian elimination with partial pivoting, in blocks of columns.

use crate::error::Result;
use crate::functions::Reduce;
use crate::linalg::formula::{Axis, Block, Term, collect, repeat};

/// What eliminating `A` from `A X = B` gives. All that comes after a pivot of zero is arbitrary.
pub(in crate::linalg) struct Elimination {
    /// `X`, which is absent if `B` is.
    pub(in crate::linalg) solution: Term,
    /// A column.
    pub(in crate::linalg) pivots: Term,
    /// That of the rows' permutation.
    pub(in crate::linalg) sign: Term,
    /// Whether no pivot is zero, without the matrix axes.
    pub(in crate::linalg) is_regular: Term,
}

/// This is Crout's order: each block adds columns to `L` and rows to `U`, from `A` and from what
/// those have so far. Rows are marked as used instead of swapped, so `L` keeps the order of `A`.
pub(in crate::linalg) fn eliminate(a: &Term, b: &Term, n: &Axis) -> Result<Elimination> {
    let (b, order) = (b.like(a), n.down.for_each_of(a));
    let unused = n.ones.transpose().for_each_of(a);
    let state = [unused, a.none(-1), a.none(-2), b.none(-2), order.none(-2)];
    let [_, _, upper, y, found] = n.blocks(state, |block, [unused, lower, upper, y, order]| {
        let ([_, columns, _], [_, above, beside]) = (block.split(a, -1), block.split(&upper, -1));
        let panel = Panel::new((columns - lower.dot(&above)).transpose() * &unused, block)?;
        let (multipliers, places) = (panel.multipliers.transpose(), panel.order.transpose());
        let [rows, earlier, own] = [a, &lower, &multipliers].map(|x| x.rows_by(&panel.order));
        let [left, _, right] = block.split(&rows, -1);
        let sides = [right - earlier.dot(&beside), b.rows_by(&panel.order) - earlier.dot(&y)];
        let [right, side] = block.solve_unit_triangle(&own, sides);
        Ok([
            unused.put(&places, &places.float().zeros()),
            Term::join(&[lower, multipliers], -1),
            Term::join(&[upper, Term::join(&[left, panel.corner, right], -1)], -2),
            Term::join(&[y, side], -2),
            Term::join(&[order, panel.order], -2),
        ])
    })?;
    let (upper, y, order) = (upper.shaped_as(a), y.shaped_as(&b), found.shaped_as(&order));
    let pivots = n.diagonal(&upper);
    let is_swapped = order.greater(order.transpose()) & n.down.less(&n.across);
    Ok(Elimination {
        solution: if y.is_absent() { y } else { substitute(&upper, y, n)? },
        sign: Term::from(-1.0).pow(n.sum(&n.sum(&is_swapped.float()).transpose())),
        is_regular: pivots.size().equal(0.0).float().peak([-2]).equal(0.0).without_last(2),
        pivots,
    })
}

/// What eliminating a block of columns gives, with a row for each pivot.
struct Panel {
    /// How much of the pivot's row has been taken from each row. That of itself is 1, so a row that
    /// has been used is zero and gives no other pivot.
    multipliers: Term,
    /// The position of the pivot's row, and its items in these columns.
    order: Term,
    corner: Term,
}

impl Panel {
    fn new(columns: Term, block: &Block) -> Result<Self> {
        let origin = block.axis.down.zeros();
        let one = columns.re().scalar(1.0).like(&columns);
        let (_, [multipliers, order, corner]) =
            collect(&block.axis.across, [columns], |k, [columns]| {
                let column = columns.rows(k);
                let best = column.size().map(|x| x.argmax(Reduce::over(-1).keepdims(true)));
                let row = columns.pick(&(&best + &origin));
                let mut multipliers = column / row.rows(k);
                if multipliers.im().is_some() {
                    // A complex number over itself is not exactly 1.
                    multipliers = multipliers.put(&best, &one);
                }
                ([columns - &row * &multipliers], [multipliers, best, row])
            })?;
        Ok(Self { multipliers, order, corner })
    }
}

/// The `X` of `U X = Y`. What lies below the diagonal of `U` is arbitrary.
fn substitute(upper: &Term, y: Term, n: &Axis) -> Result<Term> {
    let [x] = n.blocks_backward([y], |block, [y]| {
        let ([_, rows, _], [_, side, solved]) = (block.split(upper, -2), block.split(&y, -2));
        let [_, corner, right] = block.split(&rows, -1);
        let (pivots, backward) =
            (block.axis.diagonal(&corner), Term::from(-1) - &block.axis.across);
        let (_, [found]) = collect(&backward, [side - right.dot(&solved)], |k, [side]| {
            let found = (&side / &pivots).rows(k);
            ([side - corner.columns(k) * &found], [found])
        })?;
        Ok([block.replace(&y, found.rows(&backward))])
    })?;
    Ok(x)
}

impl Elimination {
    /// The determinant as a mantissa and an exponent, so that no partial product leaves the range.
    pub(in crate::linalg) fn determinant(&self, n: &Axis) -> Result<[Term; 2]> {
        let pivots = self.is_regular.with_matrix_axes().select(&self.pivots, 0.0);
        // Each pivot is scaled by what keeps the product up to it near 1. On a grid, sums are exact.
        let logs = (pivots.modulus().or_one().log2() * 1024.0).round() / 1024.0;
        let totals = logs.map(|x| crate::functions::cumulative_sum(x, -2));
        let exponents = totals.round() - (totals - logs).round();
        let mantissas = pivots.shifted(&-&exponents);
        let state = [self.sign.like(&mantissas)];
        let [product] = repeat(&n.count, state, |k, [product]| Ok([product * mantissas.rows(k)]))?;
        Ok([product, n.sum(&exponents.transpose())])
    }
}
