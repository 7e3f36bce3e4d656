//! Terms as stacks of matrices.
//!
//! Every term keeps both matrix axes: a vector is a column or a row, and a number that belongs to
//! a matrix has size 1 on both. So they all broadcast against the stack.

use super::Term;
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

    /// The rows in an order that each matrix has as a column.
    pub(in crate::linalg) fn rows_by(&self, order: &Self) -> Self {
        self.with(order, |x, order| {
            let order = order.expand(&x.dynamic_shape())?;
            x.moved(Op::TakeAlong { axis: x.ndim() - 2 }, &[&order])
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
