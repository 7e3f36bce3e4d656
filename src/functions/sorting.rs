//! Stable sorting, with NaN greater than every number.

use super::Order;
use crate::array::{Array, Operation, call};
use crate::error::Result;
use crate::graph::Op;

/// The positions that put the items in order along an axis. Equal items keep their order.
///
/// Fails on a bad axis, or on a dtype without an order.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(argsort(&asarray([3.0, f64::NAN, 1.0])?, -1)?.to_vec::<i64>()?, [2, 0, 1]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn argsort(x: &Array, order: impl Into<Order>) -> Result<Array> {
    let Order { axis, descending } = order.into();
    call("argsort", &[x], || {
        let (x, axis) = axis.one_of(x)?;
        Operation::ArgSort { axis, descending }.dispatch(&[x])
    })
}

/// The items in the order that [`argsort`] gives.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(sort(&asarray([u64::MAX, 1])?, -1)?.to_vec::<u64>()?, [1, u64::MAX]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn sort(x: &Array, order: impl Into<Order>) -> Result<Array> {
    let order = order.into();
    call("sort", &[x], || {
        let (lines, axis) = order.axis.one_of(x)?;
        lines.moved(Op::TakeAlong { axis }, &[&argsort(x, order)?])
    })
}
