//! The operations along an axis that do not act on each part alone.

use crate::array::Array;
use crate::error::Result;
use crate::functions::{expand_dims, isnan, moveaxis, multiply, ones, scan, take_along_axis};

/// Multiplies in order, so that a partial product overflows only where NumPy's does.
pub(super) fn prod(z: &Array, axes: &[usize], keepdims: bool) -> Result<Array> {
    if axes.is_empty() {
        return Ok(z.clone());
    }
    let moved = moveaxis(z, axes, (0..axes.len()).collect::<Vec<_>>())?;
    let sizes = moved.dynamic_shape();
    let kept = sizes.get(axes.len()..)?;
    let factors = match axes {
        [_] => moved,
        _ => moved.reshape([&sizes.get(..axes.len())?.prod(..)?, &kept])?,
    };
    let step = |total: Array, factor: Array| Ok((multiply(total, factor)?, ()));
    let (total, ()) = scan(step, ones(kept, z.dtype())?, factors)?;
    if keepdims { expand_dims(&total, axes) } else { Ok(total) }
}

pub(super) fn cumulative_prod(z: &Array, axis: usize) -> Result<Array> {
    let factors = moveaxis(z, axis, 0)?;
    let sizes = factors.dynamic_shape();
    let step =
        |total: Array, factor: Array| multiply(total, factor).map(|total| (total.clone(), total));
    let (_, totals) = scan(step, ones(sizes.get(1..)?, z.dtype())?, factors)?;
    // Without a step, the scan does not know the sizes of an item.
    moveaxis(&totals.reshape(sizes)?, 0, axis)
}

/// NumPy's order: by the real part, then by the imaginary one, with NaN last. Each stable pass of
/// `order_of` keeps the order of the one before among its ties.
pub(super) fn argsort(
    z: &Array,
    axis: usize,
    order_of: impl Fn(&Array) -> Result<Array>,
) -> Result<Array> {
    let (parts, axis) = (z.fields(), axis as isize);
    [&parts[0], &isnan(z)?].into_iter().try_fold(order_of(&parts[1])?, |order, keys| {
        take_along_axis(&order, &order_of(&take_along_axis(keys, &order, axis)?)?, axis)
    })
}
