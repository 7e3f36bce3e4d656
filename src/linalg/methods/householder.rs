//! Householder reflections: the QR factorization and the Hessenberg form.

use crate::error::Result;
use crate::linalg::formula::{Axis, Term, repeat};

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
}

/// `A = Q R`, with `Q` kept as its reflections.
pub(in crate::linalg) struct Qr<'a> {
    /// `Qᴴ A`, with rounding errors where `R` is zero.
    reduced: Term,
    vectors: Term,
    weights: Term,
    steps: &'a Axis,
}

impl<'a> Qr<'a> {
    /// `steps` is the shorter axis. Unless `keeps_q` is set, all that comes from `Q` is absent.
    pub(in crate::linalg) fn new(
        a: &Term,
        rows: &Axis,
        steps: &'a Axis,
        keeps_q: bool,
    ) -> Result<Self> {
        let blank = if keeps_q { steps.ones.transpose() * 0.0 } else { Term::absent() };
        let state = [a.clone(), (&rows.ones * &blank).like(a), blank.like(a)];
        let [reduced, vectors, weights] =
            repeat(&steps.count, state, |k, [a, vectors, weights]| {
                let reflection = Reflection::clearing(&a.columns(k), k, rows);
                let slot = if keeps_q { steps.across.equal(k).float() } else { Term::absent() };
                Ok([
                    reflection.adjoint().times(&a),
                    vectors + reflection.v * &slot,
                    weights + reflection.weight * slot,
                ])
            })?;
        Ok(Self { reduced, vectors, weights, steps })
    }

    /// The first rows of `R`.
    pub(in crate::linalg) fn r(&self, rows: &Axis, columns: &Axis) -> Term {
        let r = self.reduced.rows(&rows.across);
        let re = r.re().only(rows.down.less_equal(&columns.across));
        r.im().map_or(re.clone(), |im| Term::complex(re, im.only(rows.down.less(&columns.across))))
    }

    /// `Q X`, for the square `Q`.
    pub(in crate::linalg) fn q_times(&self, x: &Term) -> Result<Term> {
        let [product] = repeat(&self.steps.count, [x.like(&self.vectors)], |step, [x]| {
            let k = &(Term::from(-1) - step);
            Ok([Reflection { v: self.vectors.columns(k), weight: self.weights.columns(k) }
                .times(&x)])
        })?;
        Ok(product)
    }
}

/// `H`, which is zero below its subdiagonal, and `basis · Q`, where `A = Q H Qᴴ`.
pub(in crate::linalg) fn hessenberg(a: &Term, basis: &Term, n: &Axis) -> Result<[Term; 2]> {
    let [h, basis] = repeat(&(&n.count - 2), [a.clone(), basis.like(a)], |k, [a, basis]| {
        let reflection = Reflection::clearing(&a.columns(k), &(k + 1), n);
        Ok([reflection.after(&reflection.adjoint().times(&a)), reflection.after(&basis)])
    })?;
    Ok([h.only(n.down.less_equal(&n.across + 1)), basis])
}
