//! Sorting numbers into bins, and counting them.

use super::checks::{ensure_real, provided, real_floats, shaped_like};
use super::{pad, scatter_add, segment_sum};
use crate::array::{Array, DType, Operand, call};
use crate::error::{Result, ensure};
use crate::functions::{
    Side, add, all, diff, divide, flip, isfinite, logical_and, multiply, ones_like, searchsorted,
    subtract, r#where, zeros,
};

fn ascends(edges: &Array) -> Result<Array> {
    all(&edges.cut(0, None, Some(-1))?.less_equal(edges.cut(0, Some(1), None)?)?, ..)
}

/// The bin of each item, where bin `i` lies between the edges `i - 1` and `i`.
///
/// A bin has its lesser edge, or with `right` its greater one. NaN is above every edge. Fails unless
/// the numbers are real and the edges are a vector that ascends or descends.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let bins = extra::digitize(&asarray([0.5, 1.0, 9.0])?, &asarray([1, 2])?, false)?;
/// assert_eq!(bins.to_vec::<i64>()?, [0, 1, 2]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn digitize(x: &Array, edges: &Array, right: bool) -> Result<Array> {
    call("digitize", &[x, edges], || {
        ensure_real(x).and(ensure_real(edges))?;
        ensure!(edges.ndim() == 1, Shape, "the edges are not a vector");
        let (is_ascending, reversed) = (ascends(edges)?, flip(edges, 0)?);
        let sorted = r#where(&is_ascending, edges, reversed)?;
        let sorted = provided(&sorted, &ascends(&sorted)?, "the edges neither ascend nor descend")?;
        let below = searchsorted(&sorted, x, if right { Side::Left } else { Side::Right }, None)?;
        r#where(&is_ascending, &below, subtract(edges.dynamic_size(), &below)?)
    })
}

/// How often each of `0..=max(x)` occurs in a vector, or the float64 sum of its weights.
///
/// The result has at least `least_length` items. Fails unless the items are integers that are not
/// negative, or if the weights have another shape.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(extra::bincount(&asarray([2, 0, 2])?, None, 4)?.to_vec::<i64>()?, [1, 0, 2, 0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn bincount(
    x: &Array,
    weights: Option<&Array>,
    least_length: impl Into<Operand>,
) -> Result<Array> {
    call("bincount", &[x], || {
        ensure!(x.ndim() == 1, Shape, "it takes a vector");
        let x = if x.dtype() == DType::BOOL { x.cast(&DType::INT64)? } else { x.to_indices()? };
        let least = least_length.into().to_size()?;
        let least = provided(&least, &least.greater_equal(0)?, "the least length is negative")?;
        let length = add(pad(&x, 0, 1, subtract(least, 1)?)?.max(..)?, 1)?;
        let length = provided(&length, &x.greater_equal(0)?, "an item is negative")?;
        let weights = match weights {
            Some(weights) => {
                shaped_like(&real_floats(weights)?, &x, "weights")?.cast(&DType::FLOAT64)?
            }
            None => ones_like(&x, None)?,
        };
        scatter_add(&zeros(length, weights.dtype())?, &x, weights, 0)
    })
}

/// The options of [`histogram`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Histogram {
    /// The outer edges of bins that are given by their number. By default, the extremes of the items.
    pub range: Option<(Operand, Operand)>,
    /// What each item counts for. The counts then have this dtype.
    pub weights: Option<Array>,
    /// Whether the counts are scaled so that their integral is 1.
    pub density: bool,
}

/// The edges of `count` bins of one width. They round as NumPy's do, which decides the bin of an
/// item beside one.
fn spaced(low: &Array, high: &Array, count: &Array) -> Result<Array> {
    ensure!(low.ndim() == 0 && high.ndim() == 0, Shape, "the ends of the range are not scalars");
    let is_range =
        logical_and(logical_and(isfinite(low)?, isfinite(high)?)?, low.less_equal(high)?)?;
    let margin = multiply(low.equal(high)?.cast(&low.dtype())?, 0.5)?;
    let margin = provided(&margin, &is_range, "the range is not finite, or it descends")?;
    let (low, high) = (subtract(low, &margin)?, add(high, margin)?);
    let intervals = provided(count, &count.greater(0)?, "the number of bins is not positive")?;
    let step = divide(subtract(&high, &low)?, intervals.cast(&low.dtype())?)?;
    let starts = add(multiply(low.range(count)?.cast(&low.dtype())?, step)?, low)?;
    pad(&starts, 0, 1, high)
}

fn even_edges(x: &Array, count: &Array, range: Option<&(Operand, Operand)>) -> Result<Array> {
    let x = real_floats(x)?;
    let between = |low: &Operand, high: &Operand| {
        let (low, high) = (low.to_dtype(&DType::FLOAT64)?, high.to_dtype(&DType::FLOAT64)?);
        spaced(&low, &high, count)?.cast(&x.dtype())
    };
    if let Some((low, high)) = range {
        return between(low, high);
    }
    // No items have the range from 0 to 1.
    let is_empty = x.dynamic_size().equal(0)?;
    let some = pad(&x, 0, is_empty.cast(&DType::INT64)?, 0)?;
    let of_items = spaced(&some.min(..)?, &some.max(..)?, count)?;
    r#where(&is_empty, between(&0.into(), &1.into())?, of_items)
}

/// The number of items in each bin, and the edges of the bins.
///
/// `bins` is their number, or a vector of edges. A bin has its lesser edge, and the last has both.
/// Other items and NaN are left out. Fails unless the numbers are real, the edges ascend, and the
/// range is finite and wide enough for its bins.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let (counts, edges) = extra::histogram(&asarray([0, 1, 4])?, 2, &Default::default())?;
/// assert_eq!(counts.to_vec::<i64>()?, [2, 1]);
/// assert_eq!(edges.to_vec::<f64>()?, [0.0, 2.0, 4.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn histogram(
    x: &Array,
    bins: impl Into<Operand>,
    options: &Histogram,
) -> Result<(Array, Array)> {
    let bins = bins.into();
    let found = call("histogram", &[x, &bins], || {
        let items = x.flattened()?;
        let edges = match bins.array() {
            Some(edges) if edges.ndim() == 1 => {
                ensure_real(x).and(ensure_real(edges))?;
                let is_some = edges.dynamic_size().greater(0)?;
                let are_edges = logical_and(is_some, ascends(edges)?)?;
                provided(edges, &are_edges, "there are no edges, or they do not ascend")?
            }
            _ => {
                let edges = even_edges(&items, &bins.to_size()?, options.range.as_ref())?;
                let have_widths = diff(&edges, 0)?.greater(0)?;
                provided(&edges, &have_widths, "the dtype cannot hold distinct edges in the range")?
            }
        };
        let weights = match &options.weights {
            Some(weights) => shaped_like(weights, x, "weights")?.flattened()?,
            None => ones_like(&items, DType::INT64)?,
        };
        let count = subtract(edges.dynamic_size(), 1)?;
        let places = r#where(
            &items.equal(edges.get(-1)?)?,
            &count,
            searchsorted(&edges, &items, Side::Right, None)?,
        )?;
        let counts = segment_sum(&weights, &subtract(places, 1)?, count)?.cast(&weights.dtype())?;
        if !options.density {
            return Ok([counts, edges]);
        }
        let widths = diff(&edges, 0)?.cast(&DType::FLOAT64)?;
        Ok([divide(divide(&counts, widths)?, counts.sum(..)?)?, edges])
    });
    found.map(Into::into)
}
