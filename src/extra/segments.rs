//! Combining the slices that share an index.

use super::checks::{ensure_real, provided, real_floats, shaped_like};
use crate::array::{Array, DType, Kind, Operand, call, common_dtype, with_derivative};
use crate::error::{Result, ensure};
use crate::functions::{
    Order, add, argsort, divide, full, iinfo, logical_and, maximum, multiply, negative, ones_like,
    sum, take_along_axis, r#where,
};
use crate::graph::{Op, Tangents, Var};
use crate::shape::resolve_axis;

/// A vector of indices along an axis, repeated to the shape of `updates`.
fn spread(indices: &Array, updates: &Array, axis: usize) -> Result<Array> {
    let later_axes = Vec::from_iter(1..updates.ndim() - axis);
    indices.with_unit_axes(&later_axes)?.expand(&updates.dynamic_shape())
}

/// Adds `updates` to the slices at `indices` along an axis, as NumPy's `add.at` does in place.
///
/// The updates broadcast to the shape that [`take`](crate::take) gives, and those of a repeated index
/// add up. Fails if an index is out of range, or the updates are of a higher kind than `x`.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let y = extra::scatter_add(&asarray([10, 20, 30])?, &asarray([0, -1, 0])?, asarray([1, 2, 3])?, 0)?;
/// assert_eq!(y.to_vec::<i32>()?, [14, 20, 32]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn scatter_add(
    x: &Array,
    indices: &Array,
    updates: impl Into<Operand>,
    axis: isize,
) -> Result<Array> {
    let updates = updates.into();
    call("scatter_add", &[x, indices, &updates], || {
        let (dtype, axis) = (x.dtype(), resolve_axis(axis, x.ndim())?);
        if !dtype.is(Kind::ComplexFloating) {
            ensure_real(x)?;
        }
        let fits = common_dtype(&dtype, &dtype.for_scalar(&updates.dtype()))? == dtype;
        ensure!(fits, DType, "{dtype} cannot hold a sum with {}", updates.dtype());
        let sizes = x.sizes_with(axis..axis + 1, indices.dynamic_shape())?;
        let updates = updates.to_dtype(&dtype)?.stretched_to(&sizes)?.reshape_as(&sizes)?;
        let updates = updates.merged(axis..axis + indices.ndim())?;
        let places = spread(&indices.to_indices()?.flattened()?, &updates, axis)?;
        let carrier = if dtype == DType::BOOL { DType::INT64 } else { dtype.clone() };
        Array::zip_fields(&[&x.cast(&carrier)?, &updates.cast(&carrier)?], |vars| {
            Var::record(Op::PutAlong { axis, add: true }, &[vars[0], places.primitive()?, vars[1]])
        })?
        .cast(&dtype)
    })
}

/// The segment of each row. Rows that belong to none are in a spare one after the others.
struct Segments {
    ids: Array,
    count: Array,
}

impl Segments {
    fn of(x: &Array, ids: &Array, count: &Operand) -> Result<Self> {
        ensure!(x.ndim() > 0, Shape, "an array of rank 0 has no rows");
        let (ids, count) =
            (shaped_like(&ids.to_indices()?, &x.positions(0)?, "ids")?, count.to_size()?);
        let is_natural = count.greater_equal(0)?;
        let spare = provided(&count, &is_natural, "the number of segments is negative")?;
        let belongs = logical_and(ids.greater_equal(0)?, ids.less(&count)?)?;
        Ok(Self { ids: r#where(&belongs, ids, spare)?, count })
    }

    fn start(&self, x: &Array, neutral: impl Into<Operand>) -> Result<Array> {
        full(x.sizes_with(0..1, add(&self.count, 1)?)?, neutral, x.dtype())
    }

    /// Floats are added in double precision, so that a long segment does not drift.
    fn sums(&self, x: &Array) -> Result<Array> {
        let is_exact = x.dtype().is(Kind::Integral);
        let x =
            if is_exact { x.clone() } else { x.cast(&common_dtype(&x.dtype(), &DType::FLOAT64)?)? };
        scatter_add(&self.start(&x, 0)?, &self.ids, x, 0)?.cut(0, None, Some(-1))
    }

    /// Of each segment, the item that comes last in a sort.
    fn lasts(&self, x: &Array, descending: bool, neutral: Operand) -> Result<Array> {
        let order = argsort(x, Order::along(0).descending(descending))?;
        let (places, sorted) = (self.ids.gather(&order, 0)?, take_along_axis(x, &order, 0)?);
        let put = Op::PutAlong { axis: 0, add: false };
        Array::record(put, &[&self.start(x, neutral)?, &places, &sorted])?.cut(0, None, Some(-1))
    }

    fn extremes(&self, x: &Array, is_least: bool) -> Result<Array> {
        ensure_real(x)?;
        if !x.dtype().is(Kind::RealFloating) {
            let bound = |range: crate::IntegerInfo| if is_least { range.max } else { range.min };
            let neutral = iinfo(&x.dtype()).map_or(is_least.into(), |range| bound(range).into());
            return self.lasts(x, is_least, neutral);
        }
        // NaN comes last only in an ascending sort.
        let greatest = |x: &Array| self.lasts(x, false, f64::NEG_INFINITY.into());
        let compute = |own: &[Array]| {
            Ok(vec![if is_least {
                negative(&greatest(&negative(&own[0])?)?)
            } else {
                greatest(&own[0])
            }?])
        };
        let operands = [x.clone(), self.ids.clone(), self.count.clone()];
        Ok(with_derivative("segments", &operands, compute, Self::tangent)?.remove(0))
    }

    /// The rows that tie for an extreme share its tangent evenly.
    fn tangent(x: &[Array], y: &[Array], dx: &[Option<Array>]) -> Result<Tangents<Array>> {
        let (segments, x) = (Self { ids: x[1].clone(), count: x[2].clone() }, &x[0]);
        let spare = full(x.sizes_with(0..1, 1)?, 0, x.dtype())?;
        let extremes = Array::join(&[y[0].clone(), spare], 0)?.gather(&segments.ids, 0)?;
        let hits = x.equal(extremes)?.cast(&x.dtype())?;
        let ties = maximum(segments.sums(&hits)?, 1)?;
        Ok(vec![
            dx[0]
                .as_ref()
                .map(|dx| divide(segments.sums(&multiply(dx, &hits)?)?, ties))
                .transpose()?,
        ])
    }
}

/// The sum of the rows of each of `count` segments, in the dtype that [`sum`] has.
///
/// `ids` has the segment of each row, in any order. A row whose id is outside `0..count` is left
/// out, as in JAX. Fails unless there is one integer id for each row, or if `count` is negative.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let y = extra::segment_sum(&asarray([1, 2, 3, 4])?, &asarray([2, 0, 2, -1])?, 3)?;
/// assert_eq!(y.to_vec::<i64>()?, [2, 0, 4]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn segment_sum(x: &Array, ids: &Array, count: impl Into<Operand>) -> Result<Array> {
    call("segment_sum", &[x, ids], || {
        let terms = sum(x, [0_usize; 0])?;
        Segments::of(x, ids, &count.into())?.sums(&terms)?.cast(&terms.dtype())
    })
}

/// Like [`segment_sum`], for the mean of real numbers. It is NaN for an empty segment.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let y = extra::segment_mean(&asarray([1, 2, 4])?, &asarray([1, 0, 1])?, 2)?;
/// assert_eq!(y.to_vec::<f64>()?, [2.0, 2.5]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn segment_mean(x: &Array, ids: &Array, count: impl Into<Operand>) -> Result<Array> {
    call("segment_mean", &[x, ids], || {
        let (segments, x) = (Segments::of(x, ids, &count.into())?, real_floats(x)?);
        let rows = segments.sums(&ones_like(&segments.ids, None)?)?;
        let rows = rows.with_unit_axes(&Vec::from_iter(1..x.ndim()))?;
        divide(segments.sums(&x)?, rows)?.cast(&x.dtype())
    })
}

/// Like [`segment_sum`], for the greatest real number or a NaN. An empty segment has the dtype's least.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let y = extra::segment_max(&asarray([1.0, 2.0, 4.0])?, &asarray([1, 0, 1])?, 3)?;
/// assert_eq!(y.to_vec::<f64>()?, [2.0, 4.0, f64::NEG_INFINITY]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn segment_max(x: &Array, ids: &Array, count: impl Into<Operand>) -> Result<Array> {
    call("segment_max", &[x, ids], || Segments::of(x, ids, &count.into())?.extremes(x, false))
}

/// Like [`segment_sum`], for the least real number or a NaN. An empty segment has the dtype's greatest.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let y = extra::segment_min(&asarray([1, 2, 4])?, &asarray([1, 0, 1])?, 3)?;
/// assert_eq!(y.to_vec::<i32>()?, [2, 1, i32::MAX]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn segment_min(x: &Array, ids: &Array, count: impl Into<Operand>) -> Result<Array> {
    call("segment_min", &[x, ids], || Segments::of(x, ids, &count.into())?.extremes(x, true))
}
