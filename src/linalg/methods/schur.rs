//! The complex Schur form, by the shifted QR iteration on a Hessenberg matrix.
//!
//! The zeros of the subdiagonal split the matrix into blocks. A step gives each block its own
//! shift, so the matrices of a stack need not split alike.

use super::givens;
use crate::error::Result;
use crate::functions as ox;
use crate::linalg::formula::{Axis, Term, iterate};

/// About three steps find an eigenvalue. This many for each, and for ten more, count as failure.
const MOST_STEPS: i64 = 30;
/// Every so many steps the shifts are disturbed, which breaks the cycles that symmetry causes.
const PATIENCE: i64 = 10;
/// A smaller subdiagonal item counts as zero, so that the square of any other is a normal number.
const LEAST_COUPLING: f64 = 1e-150;

/// The upper triangular `T` and `basis · Z`, where `H = Z T Zᴴ`, and whether they were found.
pub(in crate::linalg) fn schur(h: &Term, basis: &Term, n: &Axis) -> Result<[Term; 3]> {
    let bands = Bands::new(h, n);
    let (h, coupled) = bands.deflate(&h.to_complex());
    let (eye, upper_triangle) = (n.eye(n), n.down.less_equal(&n.across).float());
    let identity = eye.like(&h);
    let limit = (&n.count + 10) * MOST_STEPS;
    let state = [h, basis.to_complex(), coupled];
    let [t, basis, coupled] = iterate(&limit, state, |step, [h, basis, coupled]| {
        let is_disturbed = step.remainder(PATIENCE).equal(PATIENCE - 1);
        let shifts = bands.shifts(&h, &coupled, is_disturbed) * &eye;
        let [r, q_adjoint] = givens::factor(&(h - &shifts), &identity, &coupled, n)?;
        let q = q_adjoint.adjoint();
        let (h, coupled) = bands.deflate(&((r * &upper_triangle).dot(&q) + shifts));
        Ok([h, basis.dot(&q), coupled])
    })?;
    Ok([t, basis, coupled.peak([-2]).equal(0.0)])
}

/// Reads the three middle diagonals. Item `i` of each belongs to the block of order 2 that ends in
/// row `i`.
struct Bands<'a> {
    n: &'a Axis,
    positions: Term,
    /// The position before each and the one after it, around the ends.
    previous: Term,
    next: Term,
    subdiagonal: Term,
}

impl<'a> Bands<'a> {
    fn new(h: &Term, n: &'a Axis) -> Self {
        let previous = &n.across - 1;
        Self {
            n,
            positions: n.down.for_each_of(h),
            next: &n.across + 1 - &n.count,
            subdiagonal: n.down.equal(&n.across + 1).float(),
            previous,
        }
    }

    fn diagonal(&self, h: &Term) -> Term {
        h.pick(&self.positions)
    }

    fn below(&self, h: &Term) -> Term {
        h.pick(&self.positions.rows(&self.previous))
    }

    fn above(&self, h: &Term) -> Term {
        self.diagonal(&h.rows(&self.previous))
    }

    /// Clears the negligible subdiagonal items. A column of 0 and 1 tells which rows still have one.
    fn deflate(&self, h: &Term) -> (Term, Term) {
        let sizes = self.diagonal(h).size();
        let negligible = (&sizes + sizes.rows(&self.previous)) * f64::EPSILON + LEAST_COUPLING;
        let coupled = (self.below(h).size().greater(negligible) & self.n.down.greater(0)).float();
        let kept = &self.subdiagonal * (&coupled - 1.0) + 1.0;
        (h * kept, coupled)
    }

    /// For each row, Wilkinson's shift of its block: the eigenvalue of the block's last two rows
    /// that is nearer to its last item. It is 0 for a row that is a block by itself.
    fn shifts(&self, h: &Term, coupled: &Term, is_disturbed: Term) -> Term {
        let (last, below) = (self.diagonal(h), self.below(h));
        let nearer = nearer_eigenvalue(&last.rows(&self.previous), &last, &below * self.above(h));
        let disturbance = below.size().only(is_disturbed) * 0.75;
        self.spread_over_blocks(nearer + disturbance, coupled)
    }

    /// Gives every row of a block the item that a column has in the block's last row.
    fn spread_over_blocks(&self, column: Term, coupled: &Term) -> Term {
        let block_numbers = (1.0 - coupled).map(|starts| ox::cumulative_sum(starts, -2));
        let same_block = block_numbers.equal(block_numbers.transpose()).float();
        let ends = coupled.only(coupled.rows(&self.next).equal(0.0));
        same_block.dot(&(column * ends))
    }
}

/// The eigenvalue nearer to `last` of a matrix of order 2, given its diagonal and the product of
/// its other two items.
fn nearer_eigenvalue(first: &Term, last: &Term, product: Term) -> Term {
    let gap = (first - last) * 0.5;
    let unit = (gap.size() + product.size().sqrt()).or_one();
    let (gap, product) = (gap / &unit, product / &unit);
    let root = square_root(&(&gap * &gap + &product / unit));
    // Of the two roots, the one on the side of the gap adds to it without cancellation.
    let root = &root * (gap.conj() * &root).re().side();
    last - product / (gap + root).or_one()
}

/// One of the two roots of a complex number whose size is about 1 or less.
fn square_root(z: &Term) -> Term {
    let (re, im) = (z.re(), z.im().expect("the iteration is complex"));
    let long = ((z.norm_squared().sqrt() + re.abs()) * 0.5).sqrt();
    let short = im / long.or_one() * 0.5;
    let is_left = re.less(0.0);
    Term::complex(is_left.select(&short, &long), is_left.select(long, short))
}
