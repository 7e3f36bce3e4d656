//! The positions along an axis of a matrix, from which masks are made.

use super::Term;
use crate::array::{Array, DType};
use crate::error::Result;
use crate::functions as ox;
use crate::graph::Op;
use crate::shape::Size;

/// It is made outside the loops that use it, so they compute none of it again.
#[derive(Clone)]
pub(in crate::linalg) struct Axis {
    size: Size,
    /// The size, as a scalar.
    pub(in crate::linalg) count: Term,
    /// The positions as a vector, which broadcasts as a row.
    pub(in crate::linalg) across: Term,
    /// The positions as a column.
    pub(in crate::linalg) down: Term,
    /// A column of ones.
    pub(in crate::linalg) ones: Term,
    is_lazy: bool,
}

impl Axis {
    pub(in crate::linalg) fn of(x: &Array, axis: usize) -> Result<Self> {
        Self::new(&x.length(axis)?, x.is_lazy())
    }

    fn new(count: &Array, is_lazy: bool) -> Result<Self> {
        // A model computes its masks, since storing them would make it grow with its matrices.
        let across =
            Array::record(Op::Iota, &[&if is_lazy { count.lazy() } else { count.clone() }])?;
        let down = across.with_unit_axes(&[1])?;
        Ok(Self {
            size: across.dims()[0].clone(),
            count: count.into(),
            ones: ox::greater_equal(&down, 0)?.cast(&DType::FLOAT64).into(),
            across: (&across).into(),
            down: (&down).into(),
            is_lazy,
        })
    }

    /// Another axis for the same matrices.
    pub(in crate::linalg) fn with_count(&self, count: &Term) -> Result<Self> {
        Self::new(&count.array()?, self.is_lazy)
    }

    pub(in crate::linalg) fn known(&self) -> Option<usize> {
        self.size.known()
    }

    pub(in crate::linalg) fn shorter(&self, other: &Self) -> Result<Self> {
        if self.size == other.size || self.size.is(0) {
            Ok(self.clone())
        } else if other.size.is(0) {
            Ok(other.clone())
        } else {
            self.with_count(&self.count.minimum(&other.count))
        }
    }

    /// The identity matrix with these rows and other columns.
    pub(in crate::linalg) fn eye(&self, columns: &Self) -> Term {
        self.down.equal(&columns.across).float()
    }

    /// The sum of each row of a matrix that has these columns.
    pub(in crate::linalg) fn sum(&self, x: &Term) -> Term {
        x.dot(&self.ones)
    }

    /// The Euclidean length of each row of a matrix that has these columns, at any scale.
    pub(in crate::linalg) fn length(&self, x: &Term) -> Term {
        let unit = x.peak([-1]).maximum(f64::MIN_POSITIVE);
        self.sum(&(x / &unit).norm_squared()).sqrt() * unit
    }

    /// The diagonal of a square matrix, as a column.
    pub(in crate::linalg) fn diagonal(&self, x: &Term) -> Term {
        x.pick(&self.down.for_each_of(x))
    }
}
