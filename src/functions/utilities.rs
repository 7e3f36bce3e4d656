//! Logical reductions and differences.

use super::statistics::reduce;
use super::{Reduce, concat, not_equal, subtract};
use crate::array::{Array, DType, Reduction, call};
use crate::error::Result;
use crate::shape::resolve_axis;

/// Whether no item is zero or false. Fails on a bad axis.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(all(&asarray([[1, 0], [1, 2]])?, 1)?.to_vec::<bool>()?, [false, true]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn all(x: &Array, axes: impl Into<Reduce>) -> Result<Array> {
    call("all", &[x], || reduce(Reduction::All, x, &axes.into()))
}

/// Whether some item is neither zero nor false. Fails on a bad axis.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert!(any(&asarray([false, true])?, ..)?.item::<bool>()?);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn any(x: &Array, axes: impl Into<Reduce>) -> Result<Array> {
    call("any", &[x], || reduce(Reduction::Any, x, &axes.into()))
}

/// The options of [`diff`]. It converts from an axis alone.
#[derive(Clone, Debug)]
#[must_use]
pub struct Difference {
    axis: isize,
    order: usize,
    prepend: Option<Array>,
    append: Option<Array>,
}

impl Difference {
    /// The first difference along an axis.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(diff(&asarray([1, 4])?, Difference::along(0))?.to_vec::<i32>()?, [3]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn along(axis: isize) -> Self {
        Self { axis, order: 1, prepend: None, append: None }
    }

    /// Sets how many times the difference is taken, the standard's `n`.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(diff(&asarray([1, 4, 9])?, Difference::along(0).order(2))?.to_vec::<i32>()?, [2]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn order(self, order: usize) -> Self {
        Self { order, ..self }
    }

    /// Joins an array to the front first.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let steps = diff(&asarray([1, 4])?, Difference::along(0).prepend(asarray([0])?))?;
    /// assert_eq!(steps.to_vec::<i32>()?, [1, 3]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn prepend(self, front: impl Into<Option<Array>>) -> Self {
        Self { prepend: front.into(), ..self }
    }

    /// Joins an array to the back first.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let steps = diff(&asarray([1, 4])?, Difference::along(0).append(asarray([0])?))?;
    /// assert_eq!(steps.to_vec::<i32>()?, [3, -4]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn append(self, back: impl Into<Option<Array>>) -> Self {
        Self { append: back.into(), ..self }
    }
}

impl From<isize> for Difference {
    fn from(axis: isize) -> Self {
        Self::along(axis)
    }
}

/// Each item less the one before it along an axis; of booleans, whether they differ.
///
/// Fails on a bad axis, or as [`concat`](concat()) does on what is joined first.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(diff(&asarray([1, 4, 9])?, -1)?.to_vec::<i32>()?, [3, 5]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn diff(x: &Array, options: impl Into<Difference>) -> Result<Array> {
    let Difference { axis, order, prepend, append } = options.into();
    call("diff", &[x], || {
        let axis = resolve_axis(axis, x.ndim())?;
        let end = |end: Array| {
            if end.ndim() == 0 { end.expand(&x.sizes_with(axis..axis + 1, 1)?) } else { Ok(end) }
        };
        let parts = prepend
            .into_iter()
            .chain([x.clone()])
            .chain(append)
            .map(end)
            .collect::<Result<Vec<_>>>()?;
        let joined = concat(&parts, axis)?;
        // Once the axis is empty, it stays so.
        let steps = joined.shape()[axis].known().map_or(order, |size| order.min(size + 1));
        (0..steps).try_fold(joined, |x, _| {
            let (later, earlier) = (x.cut(axis, Some(1), None)?, x.cut(axis, None, Some(-1))?);
            if x.present_dtype() == DType::BOOL {
                not_equal(later, earlier)
            } else {
                subtract(later, earlier)
            }
        })
    })
}
