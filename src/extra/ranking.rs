//! From scores to classes, and from classes to indicators.

use crate::array::{Array, DType, Operand, call};
use crate::error::{Result, ensure};
use crate::functions::{Order, argsort, equal};
use crate::graph::Op;
use crate::shape::resolve_axis;

/// Indicators of `classes` classes on a new axis: 1 at each index, and 0 elsewhere.
///
/// An index outside `0..classes` gives only zeros. The dtype is `float64` by default. Fails if the
/// indices are not integers, `classes` is negative, or the result has no such axis.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let y = extra::one_hot(&asarray([2, 0, -1])?, 3, -1, DType::INT32)?;
/// assert_eq!(y.to_vec::<i32>()?, [0, 0, 1, 1, 0, 0, 0, 0, 0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn one_hot(
    indices: &Array,
    classes: impl Into<Operand>,
    axis: isize,
    dtype: impl Into<Option<DType>>,
) -> Result<Array> {
    let classes = classes.into();
    call("one_hot", &[indices, &classes], || {
        ensure!(
            classes.integer().is_none_or(|count| count >= 0),
            Value,
            "the number of classes is negative"
        );
        let axis = resolve_axis(axis, indices.ndim() + 1)?;
        let later_axes: Vec<_> = (1..=indices.ndim() - axis).collect();
        let labels = indices.range(&classes.to_size()?)?.with_unit_axes(&later_axes)?;
        equal(indices.to_indices()?.with_unit_axes(&[axis])?, labels)?
            .cast(&dtype.into().unwrap_or(DType::FLOAT64))
    })
}

/// The items that [`top_k`] picks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Top {
    /// The greatest, in descending order.
    #[default]
    Largest,
    /// The least, in ascending order.
    Smallest,
}

/// The first `k` items of a stable sort along an axis, and their positions. NaN is the greatest.
///
/// Fails if the items have no order, there is no such axis, or `k` is negative or exceeds its size.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let (values, positions) = extra::top_k(&asarray([3, 9, 5, 9])?, 3, -1, extra::Top::Largest)?;
/// assert_eq!(values.to_vec::<i32>()?, [9, 9, 5]);
/// assert_eq!(positions.to_vec::<i64>()?, [1, 3, 2]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn top_k(x: &Array, k: impl Into<Operand>, axis: isize, top: Top) -> Result<(Array, Array)> {
    let (k, descending) = (k.into(), top == Top::Largest);
    let found = call("top_k", &[x, &k], || {
        let axis = resolve_axis(axis, x.ndim())?;
        let size = &x.shape()[axis];
        let fits = |k| k >= 0 && size.known().is_none_or(|size| k <= size as i128);
        ensure!(
            k.integer().is_none_or(fits),
            Value,
            "k has to be from 0 to {size}, the size of axis {axis}"
        );
        let k = k.to_size()?;
        let positions = if x.dtype().element().is_some_and(|element| element.is_number()) {
            Array::record(Op::TopK { axis, descending }, &[x, &k.with_unit_axes(&[0])?])?
        } else {
            // Unlike a slice, a gather fails in a model if there are too few items.
            argsort(x, Order::along(axis).descending(descending))?.gather(&x.range(&k)?, axis)?
        };
        Ok([x.moved(Op::TakeAlong { axis }, &[&positions])?, positions])
    });
    found.map(Into::into)
}
