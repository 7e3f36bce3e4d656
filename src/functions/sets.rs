//! Distinct items and membership, by sorting.

use super::{
    Side, any, argsort, cumulative_sum, equal, less, logical_and, logical_not, logical_or,
    not_equal, ones_like, searchsorted, subtract,
};
use crate::array::{Array, DType, Operand, call, promote_all};
use crate::error::Result;

/// The items of an array in ascending order, in runs of equal ones. Each NaN is a run of its own,
/// and all nulls are one.
struct Runs {
    order: Array,
    sorted: Array,
    is_start: Array,
}

impl Runs {
    fn of(x: &Array) -> Result<Self> {
        let items = x.flattened()?;
        let (order, positions) = (argsort(&items, 0)?, items.positions(0)?);
        let sorted = items.gather(&order, 0)?;
        let previous = sorted.gather(&subtract(&positions, 1)?, 0)?;
        let mut differs = not_equal(&sorted, &previous)?.truth()?;
        if let Some(((_, own), (_, before))) = sorted.split_missing().zip(previous.split_missing())
        {
            differs = logical_or(differs, not_equal(own, before)?)?;
        }
        let is_start = logical_or(equal(positions, 0)?, differs)?;
        Ok(Self { order, sorted, is_start })
    }

    fn values(&self) -> Result<Array> {
        self.sorted.compress(&self.is_start, 0)
    }

    fn first_positions(&self) -> Result<Array> {
        self.order.compress(&self.is_start, 0)
    }

    fn inverse(&self, x: &Array) -> Result<Array> {
        let runs = subtract(cumulative_sum(&self.is_start, 0)?, 1)?;
        self.order.scatter(&self.order, &runs)?.reshape_as(&x.dynamic_shape())
    }

    fn counts(&self) -> Result<Array> {
        let starts = self.order.positions(0)?.compress(&self.is_start, 0)?;
        let bounds = Array::join(&[starts.clone(), self.order.dynamic_shape()], 0)?;
        subtract(bounds.cut(0, Some(1), None)?, starts)
    }
}

/// The distinct items of an array, and where they occur.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unique {
    /// The distinct items, ascending.
    pub values: Array,
    /// The first position of each in the flattened array.
    pub indices: Array,
    /// For each item of the array, its position in `values`.
    pub inverse_indices: Array,
    /// How often each occurs.
    pub counts: Array,
}

/// The distinct items, ascending. No two NaNs are equal. Fails on a dtype without an order.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(unique_values(&asarray([2, 1, 2])?)?.to_vec::<i32>()?, [1, 2]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn unique_values(x: &Array) -> Result<Array> {
    call("unique_values", &[x], || Runs::of(x)?.values())
}

/// [`unique_values`], and how often each occurs.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let (_, counts) = unique_counts(&asarray([2, 1, 2])?)?;
/// assert_eq!(counts.to_vec::<i64>()?, [1, 2]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn unique_counts(x: &Array) -> Result<(Array, Array)> {
    call("unique_counts", &[x], || {
        Runs::of(x).and_then(|runs| Ok([runs.values()?, runs.counts()?]))
    })
    .map(Into::into)
}

/// [`unique_values`], and the position among them of each item of `x`.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let (_, inverse) = unique_inverse(&asarray([2, 1, 2])?)?;
/// assert_eq!(inverse.to_vec::<i64>()?, [1, 0, 1]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn unique_inverse(x: &Array) -> Result<(Array, Array)> {
    call("unique_inverse", &[x], || {
        Runs::of(x).and_then(|runs| Ok([runs.values()?, runs.inverse(x)?]))
    })
    .map(Into::into)
}

/// [`unique_values`], with all that [`Unique`] says of them.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(unique_all(&asarray([2, 1, 2])?)?.indices.to_vec::<i64>()?, [1, 0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn unique_all(x: &Array) -> Result<Unique> {
    let [values, indices, inverse_indices, counts] = call("unique_all", &[x], || {
        let runs = Runs::of(x)?;
        Ok([runs.values()?, runs.first_positions()?, runs.inverse(x)?, runs.counts()?])
    })?;
    Ok(Unique { values, indices, inverse_indices, counts })
}

/// The most members that are compared with every item instead of being searched.
const FEW_MEMBERS: usize = 32;

/// Whether each item of `x` equals one of `members`, or with `invert` whether it equals none.
///
/// Fails if they have no common dtype.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(isin(asarray([1, 2])?, asarray([2, 3])?, false)?.to_vec::<bool>()?, [false, true]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn isin(x: impl Into<Operand>, members: impl Into<Operand>, invert: bool) -> Result<Array> {
    let (x, members) = (x.into(), members.into());
    call("isin", &[&x, &members], || {
        let [x, members] = Operand::resolve_pair(&x, &members)?;
        let members = members.flattened()?;
        let found = if members.size().is_some_and(|count| count <= FEW_MEMBERS) {
            any(&equal(x.with_unit_axes(&[x.ndim()])?, members)?, -1)?
        } else if members.dtype() == DType::UTF8
            && !members.is_lazy()
            && x.present_dtype() == DType::UTF8
        {
            // Ordering text takes a sort of all of it, and a look-up does not.
            let ones = ones_like(&members, DType::INT64)?;
            let (texts, missing) = x.split_missing().unzip();
            let found = texts.as_ref().unwrap_or(&x).look_up(
                &members,
                &ones,
                &Array::zero(DType::INT64)?,
            )?;
            missing
                .map_or(Ok(found.clone()), |missing| x.join_missing(&found, &missing))?
                .truth()?
        } else {
            let both = promote_all(&[x.clone(), members.clone()])?;
            let order = argsort(&both[1], 0)?;
            let places = searchsorted(&both[1], &both[0], Side::Left, Some(&order))?;
            // A place past the end needs something to be compared with.
            let filler = Array::zero(members.dtype())?.flattened()?;
            let candidates =
                Array::join(&[members.gather(&order, 0)?, filler], 0)?.gather(&places, 0)?;
            logical_and(less(&places, members.dynamic_size())?, equal(x, candidates)?.truth()?)?
        };
        if invert { logical_not(&found) } else { Ok(found) }
    })
}
