//! The complex Schur form, by the shifted QR iteration on a Hessenberg matrix.
//!
//! The zeros of the subdiagonal split the matrix into blocks. A step gives each block its own
//! shift, so the matrices of a stack need not split alike.

use crate::array::{Array, DType, Index};
use crate::error::Result;
use crate::functions::{self as ox, Reduce, scan};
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
    let (eye, upper) = (n.eye(n), n.down.less_equal(&n.across).float());
    let identity = eye.like(&h);
    let limit = (&n.count + 10) * MOST_STEPS;
    let state = [h, basis.to_complex(), coupled];
    let [t, basis, coupled] = iterate(&limit, state, |step, [h, basis, coupled]| {
        let is_disturbed = step.remainder(PATIENCE).equal(PATIENCE - 1);
        let shifts = bands.shifts(&h, &coupled, is_disturbed) * &eye;
        let [r, q_adjoint] = factor(&(h - &shifts), &identity, &coupled, n)?;
        let q = q_adjoint.adjoint();
        let (h, coupled) = bands.deflate(&((r * &upper).dot(&q) + shifts));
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

    fn below(&self, h: &Term) -> Term {
        h.pick(&self.positions.rows(&self.previous))
    }

    /// Clears the negligible subdiagonal items. A column of 0 and 1 tells which rows still have one.
    fn deflate(&self, h: &Term) -> (Term, Term) {
        let sizes = h.pick(&self.positions).size();
        let bound = (&sizes + sizes.rows(&self.previous)) * f64::EPSILON + LEAST_COUPLING;
        let is_coupled = self.below(h).size().greater(bound).logical_and(self.n.down.greater(0));
        let coupled = is_coupled.float();
        (h * (&self.subdiagonal * (&coupled - 1.0) + 1.0), coupled)
    }

    /// For each row, Wilkinson's shift of its block: the eigenvalue of the block's last two rows
    /// that is nearer to its last item. It is 0 for a row that is a block by itself.
    fn shifts(&self, h: &Term, coupled: &Term, is_disturbed: Term) -> Term {
        let (last, below) = (h.pick(&self.positions), self.below(h));
        let product = &below * h.rows(&self.previous).pick(&self.positions);
        let gap = (last.rows(&self.previous) - &last) * 0.5;
        let unit = (gap.size() + product.size().sqrt()).or_one();
        let (gap, product) = (gap / &unit, product / &unit);
        let root = square_root(&(&gap * &gap + &product / unit));
        let root = &root * (gap.conj() * &root).re().side();
        let shifts = last - product / (gap + root).or_one();
        let shifts = shifts + below.size().only(is_disturbed) * 0.75;

        let blocks = (Term::from(1.0) - coupled).map(|starts| ox::cumulative_sum(starts, -2));
        let ends = coupled.only(coupled.rows(&self.next).equal(0.0));
        blocks.equal(blocks.transpose()).float().dot(&(shifts * ends))
    }
}

/// One of the two roots of a complex number whose size is about 1 or less.
fn square_root(z: &Term) -> Term {
    let (re, im) = (z.re(), z.im().expect("the iteration is complex"));
    let long = ((z.norm_squared().sqrt() + re.abs()) * 0.5).sqrt();
    let short = im / long.or_one() * 0.5;
    let is_left = re.less(0.0);
    Term::complex(is_left.select(&short, &long), is_left.select(long, short))
}

/// `R` and `Qᴴ` of a Hessenberg matrix, by Givens rotations of the rows of `[H | I]`.
///
/// This is the innermost loop, so it carries one row, and stops at the last that is coupled.
fn factor(h: &Term, identity: &Term, coupled: &Term, n: &Axis) -> Result<[Term; 2]> {
    let axis = h.array()?.ndim() - 2;
    let by_row = |x: &Array| x.with_axes_at(&[axis], &[0]);
    let widened = |(h, eye): (&Array, &Array)| by_row(&ox::concat(&[h.clone(), eye.clone()], -1)?);
    let parts = h.parts()?.iter().zip(identity.parts()?).map(widened);
    let rows = ox::stack(&parts.collect::<Result<Vec<_>>>()?, -2)?;

    let count = (coupled * n.down.float()).array()?.max(..)?.cast(&DType::INT64)?;
    let columns = ox::arange(0, &count, 1, None)?;
    let lower = ox::add(&columns, 1)?;
    let inputs = [rows.gather(&lower, 0)?, by_row(coupled.array()?)?.gather(&lower, 0)?, columns];
    let (last, done) = scan(rotate, rows.get(0)?, inputs)?;
    let rest = rows.get(Index::from(&ox::add(&count, 1)?..))?;
    let rows = Array::join(&[done, last.with_unit_axes(&[0])?, rest], 0)?;

    let rows = Term::from(&rows);
    let part = |part: i64| rows.rows(&part.into()).map(|x| x.with_axes_at(&[0], &[axis]));
    let both = Term::complex(part(0), part(1));
    let (order, sizes) = (n.count.array()?, h.array()?.dynamic_shape());
    Ok([Index::from(..order), Index::from(order..)]
        .map(|half| both.map(|x| x.get(crate::idx![..., half.clone()])?.reshape_as(&sizes))))
}

/// Rotates two rows so that the lower is zero in a column, and returns the lower and the upper.
///
/// A row has its real and imaginary parts on an axis. The rotation `[[ā, b̄], [-b, a]]` is then one
/// real matrix of order 4, made of the parts of `a` and `b`.
fn rotate(upper: Array, [lower, coupled, column]: [Array; 3]) -> Result<(Array, Array)> {
    const PARTS: [[i64; 4]; 4] = [[0, 1, 2, 3], [1, 0, 3, 2], [2, 3, 0, 1], [3, 2, 1, 0]];
    const SIGNS: [[f64; 4]; 4] =
        [[1., 1., 1., 1.], [-1., 1., -1., 1.], [-1., 1., 1., -1.], [-1., -1., 1., 1.]];

    let axis = upper.ndim() - 2;
    let rows = Array::join(&[upper, lower], axis)?;
    let (coupled, identity) = (Term::from(&coupled), Term::from(ox::asarray([1.0, 0.0, 0.0, 0.0])));
    let pair =
        Term::from(rows.gather(&column, axis + 1)) * &coupled + (&identity - &identity * coupled);
    let length = pair.norm_squared().map(|x| x.sum(Reduce::over(-1).keepdims(true))).sqrt();
    let rotation = (pair / length).columns(&ox::asarray(PARTS).into()) * ox::asarray(SIGNS);
    let rows = rotation.array()?.matmul(&rows)?;
    Ok((rows.cut(axis, Some(2), None)?, rows.cut(axis, None, Some(2))?))
}
