//! Adding, removing, regrouping and reordering axes.

use crate::array::{Array, Operand, Sizes, call};
use crate::error::{Result, ensure};
use crate::functions::{Axes, negative, remainder, subtract};
use crate::graph::{AxisSlice, Op};
use crate::shape::resolve_axis;

/// The items in row-major order under another shape, of which one size may be -1 for the rest.
///
/// Fails if the shape holds another number of items.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = argument(shape!["N", 2, 3], DType::FLOAT32)?;
/// assert_eq!(reshape(&x, [-1, 6])?.shape(), &shape!["N", 6]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn reshape(x: &Array, shape: impl Into<Sizes>) -> Result<Array> {
    call("reshape", &[x], || x.reshape_as(&shape.into().to_vector()?))
}

/// Inserts axes of size 1 at positions of the result. Fails if one is out of range or repeated.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(expand_dims(&asarray([1, 2])?, [0, -1])?.shape(), &shape![1, 2, 1]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn expand_dims(x: &Array, axes: impl Into<Axes>) -> Result<Array> {
    let axes = axes.into();
    call("expand_dims", &[x], || {
        ensure!(axes.listed().is_some(), Axis, "it needs the positions of the new axes");
        x.with_unit_axes(&axes.ascending(x.ndim() + axes.listed().map_or(0, <[_]>::len))?)
    })
}

/// Removes axes of size 1. Fails if one has another size.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(squeeze(&asarray([[1, 2]])?, 0)?.shape(), &shape![2]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn squeeze(x: &Array, axes: impl Into<Axes>) -> Result<Array> {
    call("squeeze", &[x], || x.without_unit_axes(&axes.into().ascending(x.ndim())?))
}

/// The axes in a new order. Fails unless each is listed once.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(permute_dims(&zeros([2, 3, 4], None)?, [2, 0, 1])?.shape(), &shape![4, 2, 3]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn permute_dims(x: &Array, axes: impl Into<Axes>) -> Result<Array> {
    call("permute_dims", &[x], || {
        let axes = axes.into().resolve(x.ndim())?;
        ensure!(axes.len() == x.ndim(), Axis, "axes {axes:?} do not list every axis");
        x.transposed(axes)
    })
}

/// Moves axes to new positions; the others keep their order. Fails if the lists differ in length.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(moveaxis(&zeros([2, 3, 4], None)?, 0, -1)?.shape(), &shape![3, 4, 2]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn moveaxis(x: &Array, source: impl Into<Axes>, destination: impl Into<Axes>) -> Result<Array> {
    call("moveaxis", &[x], || {
        let (source, destination) =
            (source.into().resolve(x.ndim())?, destination.into().resolve(x.ndim())?);
        ensure!(
            source.len() == destination.len(),
            Axis,
            "axes {source:?} and positions {destination:?} differ in number"
        );
        x.with_axes_at(&source, &destination)
    })
}

/// The items in reverse order along some axes. Fails if one is out of range.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(flip(&asarray([1, 2, 3])?, ..)?.to_vec::<i32>()?, [3, 2, 1]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn flip(x: &Array, axes: impl Into<Axes>) -> Result<Array> {
    call("flip", &[x], || {
        let reversal = |axis| AxisSlice { axis, start: None, stop: None, step: -1 };
        x.moved(
            Op::Slice(axes.into().ascending(x.ndim())?.into_iter().map(reversal).collect()),
            &[],
        )
    })
}

/// Moves the items forward along axes, with those that fall off the end coming in at the start.
///
/// It takes one shift, or one for each axis; `..` rolls the flattened items. Fails on other counts.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(roll(&asarray([1, 2, 3])?, 1, 0)?.to_vec::<i32>()?, [3, 1, 2]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn roll(x: &Array, shifts: impl Into<Sizes>, axes: impl Into<Axes>) -> Result<Array> {
    let axes = axes.into();
    call("roll", &[x], || {
        let shifts = shifts.into().to_vector()?;
        let count = axes.listed().map_or(1, <[_]>::len);
        ensure!(
            shifts.size() == Some(1) || shifts.size() == Some(count),
            Value,
            "it takes one shift, or one for each of {count} axes"
        );
        let shift =
            |position: usize| shifts.get(if shifts.size() == Some(1) { 0 } else { position });
        let Some(axes) = axes.listed() else {
            return roll_axis(&x.flattened()?, &shift(0)?, 0)?.reshape_as(&x.dynamic_shape());
        };
        axes.iter().enumerate().try_fold(x.clone(), |x, (position, &axis)| {
            roll_axis(&x, &shift(position)?, resolve_axis(axis, x.ndim())?)
        })
    })
}

fn roll_axis(x: &Array, shift: &Array, axis: usize) -> Result<Array> {
    // Slices take one item from either end rightly whatever the size, even of none.
    let is_by_one = matches!(Operand::from(shift).integer(), Some(-1 | 1));
    let shift = if is_by_one { shift.clone() } else { remainder(shift, x.length(axis)?)? };
    match Operand::from(negative(&shift)?).integer().map(|cut| cut as i64) {
        Some(0) => Ok(x.clone()),
        Some(cut) => {
            Array::join(&[x.cut(axis, Some(cut), None)?, x.cut(axis, None, Some(cut))?], axis)
        }
        None => x.gather(&subtract(x.positions(axis)?, shift)?, axis),
    }
}
