//! The tangent of each factorization in closed form, so that no derivative sees an iteration.
//!
//! The formulas follow from differentiating the identities that define the factors, as in Giles,
//! "An extended collection of matrix derivative results" (2008).

use super::formula::{Axis, Term};
use super::methods::eigenvectors::first_peak;
use crate::array::{Array, with_derivative};
use crate::error::Result;
use crate::functions::{negative, sin, stack};
use crate::linalg::{self, Triangle};

/// Where a derivative is taken, in float64: matrices of `m` by `n`, and their tangent.
pub(super) struct At {
    a: Term,
    da: Term,
    m: Axis,
    n: Axis,
}

impl At {
    fn new(x: &Array, tangent: Option<&Array>) -> Result<Self> {
        let tangent = tangent.map_or_else(|| x.no_tangent(), |own| Ok(own.clone()))?;
        let (m, n) = (Axis::of(x, x.ndim() - 2)?, Axis::of(x, x.ndim() - 1)?);
        Ok(Self { a: wide(x), da: wide(&tangent), m, n })
    }
}

fn wide(x: &Array) -> Term {
    Term::from(x).float()
}

/// The results of `compute` on matrices, with the tangents that `rule` gives from those results.
pub(super) fn derived<const N: usize>(
    x: &Array,
    rule: impl Fn(&At, [Term; N]) -> Result<[Term; N]> + Send + Sync + 'static,
    compute: impl FnOnce(&Array) -> Result<[Array; N]>,
) -> Result<[Array; N]> {
    let formula = move |x: &[Array], y: &[Array], dx: &[Option<Array>]| {
        let found = rule(&At::new(&x[0], dx[0].as_ref())?, std::array::from_fn(|i| wide(&y[i])))?;
        let tangent = |own: &Term| (!own.parts()?.is_empty()).then(|| own.joined()).transpose();
        found.iter().map(tangent).collect()
    };
    let compute = |x: &[Array]| compute(&x[0]).map(Vec::from);
    let results = with_derivative("linalg", std::slice::from_ref(x), compute, formula)?;
    Ok(std::array::from_fn(|position| results[position].clone()))
}

/// The solution of `a x = b` for matrices `b`, with its tangent.
pub(super) fn solved(
    operands: [Array; 2],
    compute: impl FnOnce(&Array, &Array) -> Result<Array>,
) -> Result<Array> {
    let formula = |x: &[Array], y: &[Array], dx: &[Option<Array>]| {
        let of_a = dx[0].as_ref().map(|da| -wide(da).dot(&wide(&y[0])));
        let residual = of_a.into_iter().chain(dx[1].as_ref().map(wide)).reduce(|a, b| a + b);
        Ok(vec![residual.map(|own| wide(&x[0]).inverse().dot(&own).joined()).transpose()?])
    };
    let compute = |x: &[Array]| Ok(vec![compute(&x[0], &x[1])?]);
    Ok(with_derivative("linalg", &operands, compute, formula)?.remove(0))
}

impl Term {
    fn inverse(&self) -> Self {
        self.whole(linalg::inv)
    }

    /// A vector as a row.
    fn row(&self) -> Self {
        self.map(|x| x.with_unit_axes(&[x.ndim() - 1]))
    }

    /// `i` times the imaginary part, added to `sum`.
    fn turn_of(&self, sum: Self, factor: &Self) -> Self {
        match self.im() {
            Some(im) => sum + factor * Self::complex(im.scalar(0.0).for_each_of(&im), im),
            None => sum,
        }
    }
}

impl Axis {
    /// The diagonal, as a row.
    fn trace_terms(&self, x: &Term) -> Term {
        self.ones.transpose().dot(&(x * self.eye(self)))
    }

    fn strictly_lower(&self, x: &Term) -> Term {
        self.down.greater(&self.across).select(x, 0.0)
    }

    /// The Hermitian matrix of which only the lower triangle is given.
    fn hermitian(&self, x: &Term) -> Term {
        let below = self.strictly_lower(x);
        &below + below.adjoint() + x.re() * self.eye(self)
    }

    /// One over the difference of each two values in a row, and 0 on the diagonal.
    fn gaps(&self, values: &Term) -> Term {
        let eye = self.eye(self);
        (1.0 - &eye) / (values - values.transpose() + &eye)
    }

    /// The tangent of a full basis from that of its `first` columns. The others turn as little as
    /// keeps them orthogonal to those.
    fn completed(&self, first: &Axis, full: &Term, d_first: &Term) -> Term {
        let turned = full.dot(&self.eye(first)).dot(&d_first.adjoint().dot(full));
        d_first.dot(&first.eye(self)) - turned.only(self.across.greater_equal(&first.count))
    }
}

/// The trace of a product, without its matrix axes.
fn trace_of(a: &Term, b: &Term) -> Term {
    (a.transpose() * b).map(|x| x.sum([-2, -1]))
}

pub(super) fn inv(At { da, .. }: &At, [y]: [Term; 1]) -> Result<[Term; 1]> {
    Ok([-y.dot(da).dot(&y)])
}

pub(super) fn det(At { a, da, n, .. }: &At, [y]: [Term; 1]) -> Result<[Term; 1]> {
    // The cofactors are polynomials, so those of a singular matrix are the mean of those a little to
    // either side of it. The direction has no pattern, so that both sides are regular.
    const NUDGE: f64 = 6e-8;
    let is_singular = y.size().equal(0.0).with_matrix_axes();
    let place = (n.down.float() + 1.3) * (n.across.float() + 0.7);
    let direction = (&place * &place).map(sin) * a.peak([-1]).or_one();
    let shift = is_singular.select(direction * NUDGE, 0.0).map(Array::stopped);
    let near = a + shift.map(|x| stack(&[x.clone(), negative(x)?], 0));
    let det = near.whole(linalg::det).with_matrix_axes();
    Ok([trace_of(&(det * near.inverse()).map(|x| x.mean(0)), da)])
}

pub(super) fn slogdet(At { a, da, .. }: &At, [sign, _]: [Term; 2]) -> Result<[Term; 2]> {
    let slope = trace_of(&a.inverse(), da);
    let turn =
        |im: Term| Term::complex(-sign.im().unwrap_or_else(Term::absent) * &im, sign.re() * im);
    Ok([slope.im().map_or_else(Term::absent, turn), slope.re()])
}

pub(super) fn cholesky(triangle: Triangle) -> impl Fn(&At, [Term; 1]) -> Result<[Term; 1]> {
    move |At { da, n, .. }, [y]| {
        let oriented =
            |x: &Term| if triangle == Triangle::Upper { x.transpose() } else { x.clone() };
        let (l, ds) = (oriented(&y), n.hermitian(&oriented(da)));
        let inverse = l.inverse();
        let inner = inverse.dot(&ds).dot(&inverse.adjoint());
        Ok([oriented(&l.dot(&(n.strictly_lower(&inner) + inner * (n.eye(n) * 0.5))))])
    }
}

pub(super) fn qr(is_complete: bool) -> impl Fn(&At, [Term; 2]) -> Result<[Term; 2]> {
    move |At { da, m, n, .. }, [whole_q, whole_r]| {
        let k = &m.shorter(n)?;
        let (q, r) = if is_complete {
            (whole_q.dot(&m.eye(k)), k.eye(m).dot(&whole_r))
        } else {
            (whole_q.clone(), whole_r)
        };
        let b = da.dot(&n.eye(k).dot(&r.dot(&n.eye(k)).inverse()));
        let c = q.adjoint().dot(&b);
        let below = k.strictly_lower(&c);
        let spin = c.turn_of(&below - below.adjoint(), &k.eye(k));
        let (dq, dr) = (q.dot(&(&spin - c)) + b, q.adjoint().dot(da) - spin.dot(&r));
        let dr = k.down.less_equal(&n.across).select(dr, 0.0);
        Ok(if is_complete { [m.completed(k, &whole_q, &dq), m.eye(k).dot(&dr)] } else { [dq, dr] })
    }
}

fn without_row_axis(x: &Term) -> Term {
    x.transpose().without_last(1)
}

pub(super) fn eigh(At { da, n, .. }: &At, [values, v]: [Term; 2]) -> Result<[Term; 2]> {
    let inner = v.adjoint().dot(&n.hermitian(da)).dot(&v);
    let dv = v.dot(&(n.gaps(&values.row()) * &inner));
    Ok([without_row_axis(&n.trace_terms(&inner.re())), dv])
}

pub(super) fn eigvalsh(at: &At, _: [Term; 1]) -> Result<[Term; 1]> {
    let found = linalg::eigh(&at.a.joined()?)?;
    let [values, _] = eigh(at, [&found.eigenvalues, &found.eigenvectors].map(Term::from))?;
    Ok([values])
}

pub(super) fn eig(At { da, n, .. }: &At, [values, v]: [Term; 2]) -> Result<[Term; 2]> {
    let inner = v.inverse().dot(da).dot(&v);
    let free = v.dot(&(n.gaps(&values.row()) * &inner));
    // Each vector keeps its length of 1, and its largest item stays real.
    let down = |x: Term| n.ones.transpose().dot(&x);
    let peak = first_peak(&v.transpose()).transpose();
    let turn = down(&free * &peak) / down(v.re() * peak);
    let dv = turn.turn_of(&free - &v * down(v.conj() * &free).re(), &-&v);
    Ok([without_row_axis(&n.trace_terms(&inner)), dv])
}

pub(super) fn eigvals(at: &At, _: [Term; 1]) -> Result<[Term; 1]> {
    let found = linalg::eig(&at.a.joined()?)?;
    let [values, _] = eig(at, [&found.eigenvalues, &found.eigenvectors].map(Term::from))?;
    Ok([values])
}

pub(super) fn svd(is_full: bool) -> impl Fn(&At, [Term; 3]) -> Result<[Term; 3]> {
    move |At { da, m, n, .. }, [whole_u, s, vh]| {
        let (k, s, whole_v) = (&m.shorter(n)?, s.row(), vh.adjoint());
        let thin = |x: &Term, side: &Axis| if is_full { x.dot(&side.eye(k)) } else { x.clone() };
        let (u, v) = (thin(&whole_u, m), thin(&whole_v, n));
        let (left, right) = (da.dot(&v), da.adjoint().dot(&u));
        let inner = u.adjoint().dot(&left);
        let gaps = k.gaps(&(&s * &s));
        let spin = |x: Term| (&x + x.adjoint()) * &gaps;
        let over_s = s.not_equal(0.0).float() / s.or_one();
        let spin_u = inner.turn_of(spin(&inner * &s), &(k.eye(k) * &over_s));
        let du = u.dot(&spin_u) + (left - u.dot(&inner)) * &over_s;
        let dv = v.dot(&spin(&inner * s.transpose())) + (right - v.dot(&inner.adjoint())) * &over_s;
        let (du, dv) = if is_full {
            (m.completed(k, &whole_u, &du), n.completed(k, &whole_v, &dv))
        } else {
            (du, dv)
        };
        Ok([du, without_row_axis(&k.trace_terms(&inner.re())), dv.adjoint()])
    }
}

pub(super) fn svdvals(at: &At, _: [Term; 1]) -> Result<[Term; 1]> {
    let found = linalg::svd(&at.a.joined()?, false)?;
    let [_, values, _] = svd(false)(at, [&found.u, &found.s, &found.vh].map(Term::from))?;
    Ok([values])
}

/// It holds where the rank stays the same.
pub(super) fn pinv(At { a, da, .. }: &At, [y]: [Term; 1]) -> Result<[Term; 1]> {
    let left = y.dot(&y.adjoint()).dot(&da.adjoint());
    let right = y.dot(da).adjoint().dot(&y);
    Ok([&left - (y.dot(da) + left.dot(a)).dot(&y) + &right - y.dot(a).dot(&right)])
}
