//! Terms as stacks of matrices.
//!
//! Every term keeps both matrix axes: a vector is a column or a row, and a number that belongs to
//! a matrix has size 1 on both. So they all broadcast against the stack.

use super::{Axis, Term};
use crate::array::{Array, Sizes};
use crate::error::Result;
use crate::functions::{self as ox, Order, Reduce};
use crate::graph::Op;

impl Term {
    pub(in crate::linalg) fn dot(&self, other: &Self) -> Self {
        self.product(other, |x, y| x.alone()?.matmul(&y.alone()?))
    }

    pub(in crate::linalg) fn transpose(&self) -> Self {
        self.map(ox::matrix_transpose)
    }

    pub(in crate::linalg) fn adjoint(&self) -> Self {
        self.transpose().conj()
    }

    /// The rows at a vector of positions, which may count from the end.
    pub(in crate::linalg) fn rows(&self, positions: &Self) -> Self {
        self.with(positions, |x, positions| x.gather(positions, x.ndim() - 2))
    }

    pub(in crate::linalg) fn columns(&self, positions: &Self) -> Self {
        self.with(positions, |x, positions| x.gather(positions, x.ndim() - 1))
    }

    /// The rows at positions that each matrix has as a column.
    pub(in crate::linalg) fn rows_by(&self, positions: &Self) -> Self {
        self.with(positions, |x, positions| {
            let axis = x.ndim() - 2;
            let positions = positions.expand(&x.sizes_with(axis..axis + 1, 1)?)?;
            x.moved(Op::TakeAlong { axis }, &[&positions])
        })
    }

    /// A vector of one position.
    pub(in crate::linalg) fn position(position: i64) -> Self {
        Self::from(&Array::numbers([position]))
    }

    /// The slices from one such position up to another, along an axis that counts from the end.
    pub(in crate::linalg) fn between(&self, axis: isize, start: &Self, end: &Self) -> Self {
        self.with(start, |x, start| {
            let axis = x.ndim().wrapping_add_signed(axis);
            x.moved(Op::SliceBetween { axis, step: 1 }, &[start, &end.array()?])
        })
    }

    /// No slices along such an axis, which a loop may then add to.
    pub(in crate::linalg) fn none(&self, axis: isize) -> Self {
        self.map(|x| x.cut(x.ndim().wrapping_add_signed(axis), None, Some(0)))
    }

    pub(in crate::linalg) fn zeros(&self) -> Self {
        self.map(|x| ox::zeros_like(x, None))
    }

    pub(in crate::linalg) fn is_absent(&self) -> bool {
        self.parts().is_ok_and(|parts| parts.is_empty())
    }

    /// Combines the real parts of some terms, and their imaginary parts if they all have those.
    pub(in crate::linalg) fn partwise(
        terms: &[Self],
        combine: impl Fn(&[Array]) -> Result<Array>,
    ) -> Self {
        if terms.iter().any(Self::is_absent) {
            return Self::absent();
        }
        let combined = |parts: Vec<Self>| {
            let arrays: Result<Vec<_>> = parts.iter().map(Self::array).collect();
            Self::from(arrays.and_then(|arrays| combine(&arrays)))
        };
        let re = combined(terms.iter().map(Self::re).collect());
        match terms.iter().map(Self::im).collect() {
            Some(im) => Self::complex(re, combined(im)),
            None => re,
        }
    }

    /// Concatenates along an axis that counts from the end.
    pub(in crate::linalg) fn join(terms: &[Self], axis: isize) -> Self {
        Self::partwise(terms, |parts| Array::join(parts, parts[0].ndim().wrapping_add_signed(axis)))
    }

    /// The same items in the shape of another term. It also restores sizes that slicing has hidden.
    pub(in crate::linalg) fn shaped_as(&self, other: &Self) -> Self {
        self.with(other, |x, other| x.reshape_as(&other.dynamic_shape()))
    }

    /// Like [`shaped_as`](Self::shaped_as), for matrices of these axes in the shape of a stack.
    pub(in crate::linalg) fn as_matrices(&self, stack: &Self, [rows, columns]: [&Axis; 2]) -> Self {
        self.with(stack, |x, stack| {
            let batch = stack.sizes(0..stack.ndim() - 2);
            let sizes = Sizes::from([batch, rows.count.array()?, columns.count.array()?]);
            x.reshape_as(&sizes.to_vector()?)
        })
    }

    /// Broadcasts against another term.
    pub(in crate::linalg) fn for_each_item_of(&self, other: &Self) -> Self {
        self.with(other, |x, other| x.expand(&other.dynamic_shape()))
    }

    /// Replaces the items that [`pick`](Self::pick) would give.
    pub(in crate::linalg) fn put(&self, positions: &Self, items: &Self) -> Self {
        Self::partwise(&[self.clone(), items.clone()], |parts| {
            let put = Op::PutAlong { axis: parts[0].ndim() - 1, add: false };
            parts[0].moved(put, &[&positions.array()?, &parts[1]])
        })
    }

    /// One item of each row. `positions` has a column for each matrix.
    pub(in crate::linalg) fn pick(&self, positions: &Self) -> Self {
        self.with(positions, |x, at| x.moved(Op::TakeAlong { axis: x.ndim() - 1 }, &[at]))
    }

    /// The stable order of a column.
    pub(in crate::linalg) fn order(&self, descending: bool) -> Self {
        self.map(|x| ox::argsort(x, Order::along(-2).descending(descending)))
    }

    /// One copy for each matrix of a stack.
    pub(in crate::linalg) fn for_each_of(&self, stack: &Self) -> Self {
        self.with(stack, |x, stack| {
            let batch = stack.sizes(0..stack.ndim() - 2);
            x.expand(&Sizes::from([batch, Array::numbers([1, 1])]).to_vector()?)
        })
    }

    /// Like [`for_each_of`](Self::for_each_of), and complex if the stack is.
    pub(in crate::linalg) fn like(&self, stack: &Self) -> Self {
        if stack.im().is_some() { self.to_complex() } else { self.clone() }.for_each_of(stack)
    }

    /// The greatest magnitude of any part along some axes, which stay with size 1.
    pub(in crate::linalg) fn peak<const N: usize>(&self, axes: [isize; N]) -> Self {
        self.abs()
            .merge(|re, im| re.maximum(im))
            .map(|x| largest(x, &axes.map(|axis| x.ndim().wrapping_add_signed(axis)), true))
    }

    /// Whether any item in the whole stack is not zero, as a scalar.
    pub(in crate::linalg) fn any(&self) -> Self {
        self.map(|x| x.any(..))
    }

    /// A number for each matrix, with the axes that broadcast it against those.
    pub(in crate::linalg) fn with_matrix_axes(&self) -> Self {
        self.map(|x| x.with_unit_axes(&[x.ndim(), x.ndim() + 1]))
    }

    /// Drops the last axes, which have size 1.
    pub(in crate::linalg) fn without_last(&self, count: usize) -> Self {
        self.map(|x| x.without_unit_axes(&Vec::from_iter(x.ndim() - count..x.ndim())))
    }
}

/// The greatest of some magnitudes, which is 0 of none.
pub(in crate::linalg) fn largest(x: &Array, axes: &[usize], keepdims: bool) -> Result<Array> {
    let over = Reduce::over(axes).keepdims(keepdims);
    if axes.iter().any(|&axis| x.shape()[axis].is(0)) {
        x.sum(over)
    } else if axes.iter().any(|&axis| x.dims()[axis].may_be_zero()) {
        ox::maximum(x.max(over)?, 0.0)
    } else {
        x.max(over)
    }
}

/// The least of some magnitudes, which is infinite of none.
pub(in crate::linalg) fn smallest(x: &Array, axes: &[usize], keepdims: bool) -> Result<Array> {
    let over = Reduce::over(axes).keepdims(keepdims);
    if axes.iter().any(|&axis| x.shape()[axis].is(0)) {
        ox::add(x.sum(over)?, f64::INFINITY)
    } else {
        x.min(over)
    }
}
