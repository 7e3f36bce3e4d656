//! The eigenvalues and eigenvectors of a real symmetric tridiagonal matrix, by divide and conquer.
//!
//! The matrix is torn into blocks of order 1, and each round joins all of them in pairs. That is a
//! change of rank one, whose eigenvalues are the roots of a secular equation. The eigenvectors come
//! from the change that has exactly the computed roots, as Gu and Eisenstat proposed, so they are
//! orthogonal however the eigenvalues cluster.
//!
//! Deflation would give each block its own size. In its place, equal poles are moved apart and
//! weights are kept from zero, both by far less than a rounding error.

use crate::array::{Array, DType, Sizes};
use crate::error::Result;
use crate::functions::{self as ox, Reduce, growing_loop};
use crate::linalg::formula::{Axis, Term, repeat};

/// Relative to a block's norm, the least distance between two poles and the least weight of one.
/// So no root is nearer to a pole than about their product.
const LEAST_GAP: f64 = 1e-24;
const LEAST_WEIGHT: f64 = 1e-40;
/// The root of the range that is searched for a root's offset, which is 2⁻²⁵⁶.
const FIRST_RATIO: f64 = 1.0 / (1_u128 << 64) as f64 / (1_u128 << 64) as f64;
/// These leave an offset between `LAST_RATIO` of a bound and that bound.
const BISECTIONS: i64 = 11;
const LAST_RATIO: f64 = 0.917;
/// No pole is nearer to a root than its offset, so each step squares the offset's relative error.
const NEWTON_STEPS: i64 = 4;

/// The ascending eigenvalues as a column, and the eigenvectors as rows, of a matrix that is not
/// empty. `below` has the item to the left of each item of `diagonal`, and 0 for the first.
pub(in crate::linalg) fn diagonalize(diagonal: &Term, below: &Term, n: &Axis) -> Result<[Term; 2]> {
    // The order is filled up to a power of two, with eigenvalues that come last.
    let slots = n.with_count(&next_power_of_two(n))?;
    let (sources, is_own) = (slots.across.minimum(&n.count - 1), slots.down.less(&n.count));
    let beyond = diagonal.peak([-2]).maximum(below.peak([-2])).or_one() * 4.0;
    let couplings = below.rows(&sources).only(is_own.clone());
    let torn = is_own.select(diagonal.rows(&sources), beyond)
        - couplings.abs()
        - couplings.abs().rows(&(&slots.across + 1 - &slots.count));

    // The blocks of all matrices make one stack.
    let single = |x: &Term| x.array()?.flattened()?.with_unit_axes(&[1, 2]);
    let blocks = [single(&torn)?, ox::ones_like(&single(&torn)?, None)?, single(&couplings)?];
    let is_torn = |[values, ..]: &[Array; 3]| Term::from(values.length(1)).less(&n.count).array();
    let [values, vectors, _] = growing_loop(is_torn, join_pairs, blocks)?;

    let values = Term::from(&values).shaped_as(&torn);
    let vectors = Term::from(&vectors).as_matrices(&torn, [&slots, &slots]);
    // Rounding may have swapped eigenvalues that are nearly equal.
    let order = values.order(false).rows(&n.across);
    Ok([values.rows_by(&order), vectors.rows_by(&order).columns(&n.across)])
}

fn next_power_of_two(n: &Axis) -> Term {
    match n.known() {
        Some(order) => Term::from(order.next_power_of_two() as i64),
        None => {
            let exponent = (n.count.float() - 0.5).maximum(1.0).log2().map(ox::ceil);
            exponent.exp2().round().map(|x| x.cast(&DType::INT64))
        }
    }
}

/// Halves a stack of blocks. Each has its eigenvalues, its eigenvectors, and the item that couples
/// it to the block before.
fn join_pairs([values, vectors, couplings]: [Array; 3]) -> Result<[Array; 3]> {
    let (count, half) = (values.length(0)?, values.length(1)?);
    let (pairs, order) = (ox::floor_divide(&count, 2)?, ox::multiply(&half, 2)?);
    let [one, two] = [1, 2].map(|size| Array::numbers([size]));
    let shaped = |x: &Array, sizes: [&Array; 3]| {
        Term::from(
            Sizes::from(sizes.map(Array::clone)).to_vector().and_then(|to| x.reshape_as(&to)),
        )
    };
    let couplings = shaped(&couplings, [&pairs, &two, &one]);
    let [before, coupling] = [0, 1].map(|place| couplings.rows(&Term::position(place)));
    let [start, middle, end] =
        [Term::position(0), Term::position(0) + &half, Term::position(i64::MAX)];
    let halves =
        |x: &Term, axis| [x.between(axis, &start, &middle), x.between(axis, &middle, &end)];
    let [first, second] = halves(&shaped(&vectors, [&pairs, &order, &half]), -2);
    let edges = [first.columns(&Term::position(-1)), second.columns(&start) * coupling.side()];
    let poles = shaped(&values, [&pairs, &order, &one]);
    let z = Term::join(&edges, -2).shaped_as(&poles.transpose());

    let [values, turn] = RankOne::new(&poles, z, coupling.abs())?.diagonalize()?;
    let [left, right] = halves(&turn, -1);
    let vectors = Term::join(&[left.dot(&first), right.dot(&second)], -1).shaped_as(&turn);
    Ok([values.array()?, vectors.array()?, before.array()?])
}

/// `diag(poles) + strength · zᵀ z`. In its matrices a row belongs to a root, and a column to a pole.
struct RankOne {
    n: Axis,
    z: Term,
    strength: Term,
    /// About its norm, to which weights and distances are relative.
    unit: Term,
    /// Rows, with each pole's place in the ascending order and its weight in the secular equation.
    poles: Term,
    ranks: Term,
    weights: Term,
    /// The poles as an ascending column. Each is followed by a root.
    sorted: Term,
}

impl RankOne {
    fn new(poles: &Term, z: Term, strength: Term) -> Result<Self> {
        let unit = poles.peak([-2]).maximum(&strength).maximum(f64::MIN_POSITIVE);
        let order = poles.order(false);
        Ok(Self {
            n: Axis::of(&poles.array()?, 1)?,
            weights: (&z * &z * (&strength / &unit)).maximum(LEAST_WEIGHT),
            poles: poles.transpose(),
            ranks: order.order(false).transpose().float(),
            sorted: poles.rows_by(&order),
            z,
            strength,
            unit,
        })
    }

    /// The distance to each pole from those at a column of ranks.
    ///
    /// A pole is moved by its rank times the least gap. Both terms have one sign, so the sum is as
    /// accurate as if the moved poles were stored exactly.
    fn distances(&self, ranks: &Term) -> Term {
        (&self.poles - self.sorted.rows_by(ranks)) / &self.unit
            + (&self.ranks - ranks.float()) * LEAST_GAP
    }

    /// The eigenvalues as a column, and the eigenvectors as rows.
    fn diagonalize(&self) -> Result<[Term; 2]> {
        let n = &self.n;
        let ranks = n.down.for_each_of(&self.sorted);
        let from_lower = self.distances(&ranks);
        let next = self.sorted.rows(&(&n.across + 1 - &n.count));
        // The last root has no pole above it, and is within the sum of the weights.
        let reach = n.down.equal(&n.count - 1).select(
            n.sum(&self.weights) * 2.0,
            ((next - &self.sorted) / &self.unit + LEAST_GAP) * 0.5,
        );
        // A root is kept as its offset from the nearer pole, so that its distance to every pole has
        // all its digits. Seen from a pole above it, the equation is mirrored.
        let is_upper = n.sum(&(&self.weights / (&from_lower - &reach))).less(-1.0);
        let origins = ranks + is_upper.map(|x| x.cast(&DType::INT64));
        let side = is_upper.select(-1.0, 1.0);
        let from_origin = self.distances(&origins) * &side;
        let offsets = self.offsets(&from_origin, -&side, reach)?;
        let from_roots = (from_origin - &offsets) * &side;

        let is_own = self.ranks.equal(n.down.float()).float();
        let ratios = &from_roots / (from_lower + &is_own);
        let weights = ratios.map(|x| x.prod(Reduce::over(-2).keepdims(true))).abs();
        let vectors = weights.sqrt() * self.z.side() / from_roots;
        // Blocks that are not coupled keep their eigenvalues and vectors exactly.
        let is_coupled = self.strength.greater(0.0).float();
        let scales = &is_coupled / n.sum(&vectors.norm_squared()).sqrt();
        Ok([
            self.sorted.rows_by(&origins) + offsets * side * (&self.unit * &is_coupled),
            vectors * scales + is_own * (1.0 - is_coupled),
        ])
    }

    /// For each row, the `x` in `(0, reach]` at which the sum of `weights / (poles - x)` rises
    /// through `level`. Its exponent is found by bisection, and its digits by Newton's method.
    fn offsets(&self, poles: &Term, level: Term, reach: Term) -> Result<Term> {
        let (n, weights) = (&self.n, self.weights.for_each_item_of(poles));
        let state = [reach, level.scalar(FIRST_RATIO)];
        let [high, _] = repeat(&BISECTIONS.into(), state, |_, [high, ratio]| {
            let x = &high * &ratio;
            let is_past = n.sum(&(&weights / (poles - &x))).greater(&level);
            Ok([is_past.select(x, high), ratio.sqrt()])
        })?;
        let low = &high * LAST_RATIO;
        let [x] = repeat(&NEWTON_STEPS.into(), [(&low + &high) * 0.5], |_, [x]| {
            let distances = poles - &x;
            let terms = &weights / &distances;
            let step = (&level - n.sum(&terms)) / n.sum(&(terms / distances));
            Ok([(x + step).maximum(&low).minimum(&high)])
        })?;
        Ok(x)
    }
}
