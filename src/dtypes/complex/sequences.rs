//! The operations along an axis that do not act on each part alone.

use crate::array::Array;
use crate::error::Result;
use crate::functions::{isnan, take_along_axis};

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
