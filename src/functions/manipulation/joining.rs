//! Joining arrays, and parting them.

use std::borrow::Borrow;

use crate::array::{Array, Operand, call, owned, promote_all};
use crate::error::{Result, ensure, error};
use crate::functions::Axes;
use crate::shape::resolve_axis;

fn promoted(arrays: &[Array]) -> Result<Vec<Array>> {
    ensure!(!arrays.is_empty(), Value, "it needs at least one array");
    promote_all(arrays)
}

/// Joins arrays along an axis, in their common dtype; `..` flattens them first.
///
/// They may be borrowed, as in `&[&x, &y]`. Fails if there are none, or if they differ on another axis.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(concat(&[asarray([1, 2])?, asarray([3])?], 0)?.to_vec::<i32>()?, [1, 2, 3]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn concat(arrays: &[impl Borrow<Array>], axis: impl Into<Axes>) -> Result<Array> {
    let (arrays, axis) = (&owned(arrays)[..], axis.into());
    call("concat", &[&arrays], || {
        let (parts, axes): (Vec<_>, Vec<_>) =
            promoted(arrays)?.iter().map(|array| axis.one_of(array)).collect::<Result<_>>()?;
        Array::join(&parts, axes[0])
    })
}

/// Joins arrays along a new axis, in their common dtype. Fails if there are none, or their shapes differ.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let (x, y) = (asarray([1, 2])?, asarray([3, 4])?);
/// assert_eq!(stack(&[&x, &y], 1)?.to_vec::<i32>()?, [1, 3, 2, 4]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn stack(arrays: &[impl Borrow<Array>], axis: isize) -> Result<Array> {
    let arrays = &owned(arrays)[..];
    call("stack", &[&arrays], || {
        let parts = promoted(arrays)?;
        let first = parts[0].shape();
        for shape in parts.iter().map(Array::shape) {
            let may_be_equal = shape.len() == first.len()
                && shape.iter().zip(first.iter()).all(|(a, b)| a.unify(b).is_some());
            ensure!(may_be_equal, Shape, "shapes {first} and {shape} differ");
        }
        let axis = resolve_axis(axis, first.len() + 1)?;
        Array::join(
            &parts.iter().map(|part| part.with_unit_axes(&[axis])).collect::<Result<Vec<_>>>()?,
            axis,
        )
    })
}

/// The slices along an axis. Fails if their number is not known while tracing.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(unstack(&asarray([[1, 2], [3, 4]])?, 1)?[1].to_vec::<i32>()?, [2, 4]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn unstack(x: &Array, axis: isize) -> Result<Vec<Array>> {
    call("unstack", &[x], || {
        let axis = resolve_axis(axis, x.ndim())?;
        let count = x.shape()[axis].known().ok_or_else(|| {
            error!(Lazy, "the size of axis {axis} is not known while tracing; index it instead")
        })?;
        let mut slices = crate::tensor::allocate(&[count])?;
        for position in 0..count {
            slices.push(x.gather(&Operand::from(position).to_size()?, axis)?);
        }
        Ok(slices)
    })
}
