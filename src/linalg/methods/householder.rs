//! Householder reflections: the QR factorization, and the reductions that come before an iteration.

use crate::error::Result;
use crate::linalg::formula::{Axis, Term, collect, repeat};

/// The unitary matrix `I - weight · v vᴴ`.
struct Reflection {
    v: Term,
    weight: Term,
}

impl Reflection {
    /// The one whose adjoint clears a column below position `k` and makes it real there.
    ///
    /// Its signs are LAPACK's, so that factors agree with NumPy's.
    fn clearing(column: &Term, k: &Term, rows: &Axis) -> Self {
        let (head, tail) = (column.rows(k), column.only(rows.down.greater(k)));
        let (head_size, tail_size) = (head.size(), tail.peak([-2]));
        let to_clear = head.im().map_or(tail_size.clone(), |im| im.abs() + &tail_size);
        let unit = head_size.maximum(tail_size).maximum(f64::MIN_POSITIVE);
        let (head, tail) = (head / &unit, tail / unit);
        let length = (head.norm_squared() + rows.sum(&tail.norm_squared().transpose())).sqrt();
        // The sign of the head makes the sum below free of cancellation.
        let length = length.maximum(f64::MIN_POSITIVE) * head.re().side();
        let lead = head + &length;
        Self {
            v: tail / &lead + rows.down.equal(k).float(),
            weight: (lead / length).only(to_clear.greater(0.0)),
        }
    }

    fn adjoint(&self) -> Self {
        Self { v: self.v.clone(), weight: self.weight.conj() }
    }

    fn times(&self, x: &Term) -> Term {
        x - &self.v * (&self.weight * self.v.adjoint().dot(x))
    }

    fn after(&self, x: &Term) -> Term {
        x - x.dot(&self.v) * (&self.weight * self.v.adjoint())
    }

    /// `Hᴴ A H` for a Hermitian `A`, as one change of rank two.
    fn around(&self, a: &Term) -> Term {
        let (v, p) = (&self.v, a.dot(&self.v) * &self.weight);
        let w = &p - v * ((self.weight.conj() * v.adjoint().dot(&p)).re() * 0.5);
        let rows = Term::join(&[w.adjoint(), v.adjoint()], -2);
        a - Term::join(&[v.transpose(), w.transpose()], -2).transpose().dot(&rows)
    }

    /// What [`Reflections`] keeps of it.
    fn rows(self) -> [Term; 2] {
        [self.v.transpose(), self.weight]
    }
}

/// A product of reflections, with a row of each term for each factor.
pub(in crate::linalg) struct Reflections {
    vectors: Term,
    weights: Term,
}

impl Reflections {
    /// Its product with a matrix. A block of reflections acts at once, through a triangular system
    /// for how much of each vector is taken away.
    pub(in crate::linalg) fn times(&self, x: &Term) -> Result<Term> {
        let weights = self.weights.array()?;
        let factors = Axis::of(&weights, weights.ndim() - 2)?;
        let [product] = factors.blocks_backward([x.like(&self.vectors)], |block, [x]| {
            let [[_, rows, _], [_, weights, _]] =
                [&self.vectors, &self.weights].map(|own| block.split(own, -2));
            let (columns, rows) = (rows.transpose(), weights * rows.conj());
            let own = &block.axis;
            let overlaps = rows.dot(&columns).only(own.down.less(&own.across)) + own.eye(own);
            let [amounts] = block.solve_unit_triangle(&overlaps, [rows.dot(&x)]);
            Ok([(&x - columns.dot(&amounts)).shaped_as(&x)])
        })?;
        Ok(product)
    }
}

/// `A = Q R`.
pub(in crate::linalg) struct Qr {
    /// The square `Q`.
    pub(in crate::linalg) q: Reflections,
    /// `Qᴴ A`, with rounding errors where `R` is zero.
    reduced: Term,
}

impl Qr {
    /// `steps` is the shorter axis.
    pub(in crate::linalg) fn new(a: &Term, rows: &Axis, steps: &Axis) -> Result<Self> {
        if steps.known() == Some(0) {
            let [vectors, weights] = [steps.eye(rows), steps.ones.clone()].map(|x| x.like(a));
            return Ok(Self { q: Reflections { vectors, weights }, reduced: a.clone() });
        }
        let ([reduced], [vectors, weights]) = collect(&steps.across, [a.clone()], |k, [a]| {
            let reflection = Reflection::clearing(&a.columns(k), k, rows);
            ([reflection.adjoint().times(&a)], reflection.rows())
        })?;
        Ok(Self { q: Reflections { vectors, weights }, reduced })
    }

    /// The first rows of `R`.
    pub(in crate::linalg) fn r(&self, rows: &Axis, columns: &Axis) -> Term {
        let r = self.reduced.rows(&rows.across);
        let re = r.re().only(rows.down.less_equal(&columns.across));
        r.im().map_or(re.clone(), |im| Term::complex(re, im.only(rows.down.less(&columns.across))))
    }
}

/// The real `T` and the `Q` of `A = Q T Qᴴ`, for a Hermitian `A`. Outside its three middle
/// diagonals, `T` has rounding errors.
pub(in crate::linalg) fn tridiagonal(a: &Term, n: &Axis) -> Result<(Term, Reflections)> {
    let rows = n.across.map(|all| all.cut(0, Some(1), None));
    let ([t], [vectors, weights]) = collect(&rows, [a.clone()], |k, [a]| {
        let reflection = Reflection::clearing(&a.columns(&(k - 1)), k, n);
        ([reflection.around(&a)], reflection.rows())
    })?;
    Ok((t.re(), Reflections { vectors, weights }))
}

/// The real `B`, and the `Q` and `P` of `A = Q B Pᴴ`. Outside its diagonal and the one above, `B`
/// has rounding errors. `steps` is the shorter axis.
pub(in crate::linalg) fn bidiagonal(
    a: &Term,
    [rows, columns, steps]: [&Axis; 3],
) -> Result<(Term, [Reflections; 2])> {
    let ([b], found) = collect(&steps.across, [a.clone()], |k, [a]| {
        let left = Reflection::clearing(&a.columns(k), k, rows);
        let a = left.adjoint().times(&a);
        // A row that ends on the diagonal has nothing to clear.
        let next = (k + 1).minimum(&columns.count - 1);
        let right = Reflection::clearing(&a.rows(k).adjoint(), &next, columns);
        let right = Reflection { weight: right.weight.only(next.greater(k)), ..right };
        let a = right.after(&a);
        let ([v, s], [w, t]) = (left.rows(), right.rows());
        ([a], [v, s, w, t])
    })?;
    let [v, s, w, t] = found;
    Ok((b.re(), [[v, s], [w, t]].map(|[vectors, weights]| Reflections { vectors, weights })))
}

/// `H`, which is zero below its subdiagonal, and `basis · Q`, where `A = Q H Qᴴ`.
pub(in crate::linalg) fn hessenberg(a: &Term, basis: &Term, n: &Axis) -> Result<[Term; 2]> {
    let [h, basis] = repeat(&(&n.count - 2), [a.clone(), basis.like(a)], |k, [a, basis]| {
        let reflection = Reflection::clearing(&a.columns(k), &(k + 1), n);
        Ok([reflection.after(&reflection.adjoint().times(&a)), reflection.after(&basis)])
    })?;
    Ok([h.only(n.down.less_equal(&n.across + 1)), basis])
}
