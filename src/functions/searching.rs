//! Finding items and positions.

use super::{
    Reduce, cumulative_sum, equal, greater_equal, isnan, less, less_equal, logical_and,
    logical_not, logical_or, sum, take,
};
use crate::array::{Array, Index, Kind, Operand, Operation, call, promote_all};
use crate::error::{Result, ensure};

/// `if_true` where a boolean condition holds and `if_false` elsewhere, in their common dtype.
///
/// Fails if the three do not broadcast, or the branches have no common dtype.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = asarray([-1, 2])?;
/// assert_eq!(r#where(&x.greater(0)?, &x, 0)?.to_vec::<i32>()?, [0, 2]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn r#where(
    condition: &Array,
    if_true: impl Into<Operand>,
    if_false: impl Into<Operand>,
) -> Result<Array> {
    let (if_true, if_false) = (if_true.into(), if_false.into());
    call("where", &[condition, &if_true, &if_false], || {
        let [if_true, if_false] = Operand::resolve_pair(&if_true, &if_false)?;
        Operation::Where.dispatch(&[condition.clone(), if_true, if_false])
    })
}

fn arg_extreme(
    x: &Array,
    reduce: &Reduce,
    operation: fn(usize, bool) -> Operation,
) -> Result<Array> {
    let (line, axis) = reduce.axes.one_of(x)?;
    if reduce.axes.listed().is_some() || !reduce.keepdims {
        return operation(axis, reduce.keepdims).dispatch(&[line]);
    }
    operation(axis, false).dispatch(&[line])?.with_unit_axes(&(0..x.ndim()).collect::<Vec<_>>())
}

/// The first position of the greatest item, or of a NaN, along an axis; `..` flattens the array.
///
/// Fails on several axes, or on an empty one.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(argmax(&asarray([2.0, f64::NAN, 7.0])?, ..)?.item::<i64>()?, 1);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn argmax(x: &Array, axis: impl Into<Reduce>) -> Result<Array> {
    call("argmax", &[x], || {
        arg_extreme(x, &axis.into(), |axis, keepdims| Operation::ArgMax { axis, keepdims })
    })
}

/// Like [`argmax`], for the least item.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(argmin(&asarray([[2, 1], [0, 3]])?, 1)?.to_vec::<i64>()?, [1, 0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn argmin(x: &Array, axis: impl Into<Reduce>) -> Result<Array> {
    call("argmin", &[x], || {
        arg_extreme(x, &axis.into(), |axis, keepdims| Operation::ArgMin { axis, keepdims })
    })
}

/// The number of items that are not zero, as int64. Fails on a bad axis.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(count_nonzero(&asarray([0.0, 0.5, f64::NAN])?, ..)?.item::<i64>()?, 2);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn count_nonzero(x: &Array, axes: impl Into<Reduce>) -> Result<Array> {
    call("count_nonzero", &[x], || sum(&x.truth()?, axes.into()))
}

/// The coordinates of the items that are not zero, one vector for each axis. Fails on rank 0.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(nonzero(&asarray([[0, 5], [7, 0]])?)?[1].to_vec::<i64>()?, [1, 0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn nonzero(x: &Array) -> Result<Vec<Array>> {
    call("nonzero", &[x], || {
        ensure!(x.ndim() > 0, Shape, "an array of rank 0 has no coordinates; reshape it first");
        x.truth()?.coordinates()
    })
}

/// Which end of a run of equal items [`searchsorted`] finds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Side {
    /// Before the first.
    #[default]
    Left,
    /// After the last.
    Right,
}

/// Up to this many keys, comparing a value with each of them is faster than sorting.
const FEW_KEYS: usize = 16;

/// The number of keys that go before each value.
fn count_before(keys: &Array, values: &Array, side: Side) -> Result<Array> {
    let keys = keys.with_unit_axes(&Vec::from_iter(1..=values.ndim()))?;
    let has_nan = keys.dtype().is(Kind::RealFloating);
    let is_before = match side {
        Side::Left if has_nan => {
            logical_and(logical_not(&less_equal(values, &keys)?)?, equal(&keys, &keys)?)?
        }
        Side::Right if has_nan => logical_or(less_equal(&keys, values)?, isnan(values)?)?,
        Side::Left => less(&keys, values)?,
        Side::Right => less_equal(&keys, values)?,
    };
    sum(&is_before, 0)
}

/// Where each of `values` would go in a vector that ascends, or that does in the order `sorter`.
///
/// NaN goes last. It takes O((n + m) log(n + m)) time. Fails if `sorted` is not a vector.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let places = searchsorted(&asarray([1, 2, 3])?, asarray([2, 9])?, Side::Right, None)?;
/// assert_eq!(places.to_vec::<i64>()?, [2, 3]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn searchsorted(
    sorted: &Array,
    values: impl Into<Operand>,
    side: Side,
    sorter: Option<&Array>,
) -> Result<Array> {
    let values = values.into();
    call("searchsorted", &[sorted, &values], || {
        ensure!(sorted.ndim() == 1, Shape, "the sorted array is not a vector");
        let sorted = match sorter {
            Some(sorter) => {
                ensure!(
                    sorter.ndim() == 1 && sorter.shape()[0].unify(&sorted.shape()[0]).is_some(),
                    Shape,
                    "the sorter has shape {}",
                    sorter.shape()
                );
                take(sorted, sorter, 0)?
            }
            None => sorted.clone(),
        };
        let both = promote_all(&Operand::resolve_pair(&sorted.into(), &values)?)?;
        let is_real = both[0].primitive().is_ok_and(|keys| keys.element().is_number());
        if is_real && both[0].size().is_some_and(|count| count <= FEW_KEYS) {
            return count_before(&both[0], &both[1], side);
        }
        let (keys, queries) = (both[0].clone(), both[1].flattened()?);

        // A stable sort of both puts each query on its side of equal keys. The keys before it are its place.
        let parts = if side == Side::Left { [queries, keys] } else { [keys, queries] };
        let boundary = parts[0].dynamic_size();
        let order = Operation::ArgSort { axis: 0, descending: false }
            .dispatch(&[Array::join(&parts, 0)?])?;
        let (is_key, of_queries) = match side {
            Side::Left => (greater_equal(&order, &boundary)?, Index::from(..&boundary)),
            Side::Right => (less(&order, &boundary)?, Index::from(&boundary..)),
        };
        order
            .scatter(&order, &cumulative_sum(&is_key, 0)?)?
            .get(of_queries)?
            .reshape_as(&both[1].dynamic_shape())
    })
}
