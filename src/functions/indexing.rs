//! Taking items at arrays of positions.

use super::Axes;
use crate::array::{Array, call};
use crate::error::{Result, ensure};
use crate::graph::Op;
use crate::shape::resolve_axis;

/// The slices at integer `indices` along an axis; `..` flattens the array first.
///
/// Fails if an index is out of range. A negative one counts from the end, and a null gives a null.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(take(&asarray([5, 6, 7])?, &asarray([-1, 0])?, 0)?.to_vec::<i32>()?, [7, 5]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn take(x: &Array, indices: &Array, axis: impl Into<Axes>) -> Result<Array> {
    call("take", &[x, indices], || {
        let (x, axis) = axis.into().one_of(x)?;
        let taken = x.gather(&indices.to_present_indices()?.0, axis)?;
        indices.pass_missing_to(taken, x.ndim() - axis - 1)
    })
}

/// From each line along an axis, the items at that line's `indices`.
///
/// Fails if the ranks differ, the other axes do not broadcast, or an index is out of range.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let picked = take_along_axis(&asarray([[1, 2], [3, 4]])?, &asarray([[1], [0]])?, 1)?;
/// assert_eq!(picked.to_vec::<i32>()?, [2, 3]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn take_along_axis(x: &Array, indices: &Array, axis: isize) -> Result<Array> {
    call("take_along_axis", &[x, indices], || {
        ensure!(x.ndim() == indices.ndim(), Shape, "the ranks differ");
        let axis = resolve_axis(axis, x.ndim())?;
        let beside = |own: &Array, other: &Array| own.expand(&other.sizes_with(axis..axis + 1, 1)?);
        let positions = beside(&indices.to_present_indices()?.0, x)?;
        indices
            .pass_missing_to(beside(x, indices)?.moved(Op::TakeAlong { axis }, &[&positions])?, 0)
    })
}
