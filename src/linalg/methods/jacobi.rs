//! Jacobi's methods, which rotate all rows in disjoint pairs at once.
//!
//! Round `r` of a sweep pairs the rows whose positions add up to `r` modulo `n`. This is the
//! modulus ordering, which suits any `n` and converges as the cyclic one does.

use crate::error::Result;
use crate::linalg::formula::{Axis, Term, iterate, repeat};

/// Convergence is quadratic and takes about ten sweeps. A row that has to vanish shrinks by 2⁻⁵²
/// a sweep, and may take twenty more.
const MOST_SWEEPS: i64 = 60;
/// Added to the root of a diagonal item, so that what would underflow counts as converged.
const LEAST_ROOT: f64 = 1e-120;

/// The rows that meet in a round.
struct Pairs {
    /// Each row's partner, which is the row itself if it sits out.
    partners: Term,
    /// A column of 1 for the first of a pair, -1 for the second, and 0 for a row that sits out.
    sides: Term,
}

impl Pairs {
    fn of_round(round: &Term, n: &Axis) -> Self {
        let partners = n.across.with(round - &n.across, |all, at| all.gather(at, 0));
        let sides = (n.down.rows(&partners) - &n.down).float().sign();
        Self { partners, sides }
    }

    /// What each row's partner has in a column or a matrix.
    fn opposite(&self, x: &Term) -> Term {
        x.rows(&self.partners)
    }

    /// Makes the couplings of a pair conjugate. Rounding leaves them not quite so, but both rows
    /// need the same angle.
    fn agreed(&self, coupling: &Term) -> Term {
        (coupling + self.opposite(coupling).conj()) * 0.5
    }
}

/// Each row becomes `(1 - loss) · row + sine · partner`.
struct Rotations {
    sine: Term,
    /// One less the cosine. The cosine of a small angle would round to 1, and lengthen the rows.
    loss: Term,
    is_active: Term,
}

impl Rotations {
    /// Those that diagonalize each pair's Hermitian matrix of order 2, given the two items that
    /// each row has in it. A pair that is diagonal within a relative tolerance is left alone.
    fn new(pairs: &Pairs, diagonal: &Term, coupling: &Term, tolerance: &Term) -> Self {
        let root = diagonal.abs().sqrt() + LEAST_ROOT;
        let negligible = &root * pairs.opposite(&root) * tolerance;
        let is_active = coupling.size().greater(negligible).float() * pairs.sides.abs();

        let gap = (diagonal - pairs.opposite(diagonal)) * 0.5;
        // Between equal items, the order within the pair decides.
        let side = (gap.sign() * 2.0 + &pairs.sides).sign() * &is_active;
        let tangent = smaller_tangent(&gap, coupling, &side);
        let square = tangent.norm_squared();
        let secant = (&square + 1.0).sqrt();
        Self { sine: tangent / &secant, loss: &square / (&square + 1.0 + secant), is_active }
    }

    fn apply(&self, rows: &Term, partners: &Term) -> Term {
        rows + (&self.sine * partners - &self.loss * rows)
    }
}

/// The tangent, at most 1 in size, of the angle that clears a coupling, times `side`. `gap` is half
/// the difference of the two diagonal items.
fn smaller_tangent(gap: &Term, coupling: &Term, side: &Term) -> Term {
    let unit = (gap.abs() + coupling.size()).maximum(f64::MIN_POSITIVE);
    let (gap, coupling) = (gap.abs() / &unit, coupling / unit);
    let run = &gap + (gap.norm_squared() + coupling.norm_squared()).sqrt();
    coupling * (side / run.maximum(f64::MIN_POSITIVE))
}

/// Runs rounds on a matrix until a sweep rotates nothing, and rotates the rows of `basis` along.
fn converge(
    state: [Term; 2],
    n: &Axis,
    round: impl FnOnce(&Term, &Pairs) -> (Term, Rotations),
) -> Result<[Term; 2]> {
    let [a, basis] = state;
    let busy = n.ones.for_each_of(&a);
    let idle = &busy * 0.0;
    let state = [a.clone(), basis.like(&a), busy];
    let [a, basis, _] = iterate(&MOST_SWEEPS.into(), state, |_, [a, basis, _]| {
        repeat(&n.count, [a, basis, idle], |r, [a, basis, busy]| {
            let pairs = Pairs::of_round(r, n);
            let (a, rotations) = round(&a, &pairs);
            let basis = rotations.apply(&basis, &pairs.opposite(&basis));
            Ok([a, basis, busy + rotations.is_active])
        })
    })?;
    Ok([a, basis])
}

/// The eigenvalues of a Hermitian matrix as a column, and `W · basis`, where `W A Wᴴ` is diagonal.
pub(in crate::linalg) fn diagonalize(a: &Term, basis: Term, n: &Axis) -> Result<[Term; 2]> {
    let (positions, eye) = (n.down.for_each_of(a), n.eye(n));
    let off_diagonal = 1.0 - &eye;
    let [a, basis] = converge([a.clone(), basis], n, |a, pairs| {
        let coupling = pairs.agreed(&a.pick(&pairs.opposite(&positions)));
        let rotations =
            Rotations::new(pairs, &a.re().pick(&positions), &coupling, &f64::EPSILON.into());
        let rotate = |x: &Term| rotations.apply(x, &pairs.opposite(x));
        let uncleared = pairs.opposite(&off_diagonal).maximum(&eye);
        (rotate(&rotate(a).adjoint()) * uncleared, rotations)
    })?;
    Ok([a.re().pick(&positions), basis])
}

/// `W A` with orthogonal rows, and `W · basis`, for a unitary `W`.
pub(in crate::linalg) fn orthogonalize(
    a: &Term,
    basis: Term,
    rows: &Axis,
    columns: &Axis,
) -> Result<[Term; 2]> {
    // The rounding error of a computed inner product, below which rotating gains nothing.
    let tolerance = (columns.count.float().sqrt() + 1.0) * f64::EPSILON;
    converge([a.clone(), basis], rows, |a, pairs| {
        let partners = pairs.opposite(a);
        let coupling = pairs.agreed(&columns.sum(&(a * partners.conj())));
        let rotations =
            Rotations::new(pairs, &columns.sum(&a.norm_squared()), &coupling, &tolerance);
        (rotations.apply(a, &partners), rotations)
    })
}
