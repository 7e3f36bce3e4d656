//! Order statistics, by sorting.

use super::checks::{ensure_real, provided, real_floats};
use crate::array::{Array, DType, Kind, Operand, Sizes, call, common_dtype};
use crate::error::Result;
use crate::functions::{
    Reduce, add, any, ceil, count_nonzero, divide, floor, floor_divide, full, isnan, logical_and,
    logical_not, maximum, minimum, multiply, round, sort, subtract, take_along_axis, r#where,
};
use crate::shape::Extents;

/// How [`quantile`] estimates a quantile that falls between two items, by NumPy's names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum QuantileMethod {
    /// Interpolates at `q * (n - 1)`: type 7 of Hyndman and Fan.
    #[default]
    Linear,
    /// The item before that position.
    Lower,
    /// The item after it.
    Higher,
    /// The nearer of the two, or the one at an even position.
    Nearest,
    /// The mean of the two.
    Midpoint,
    /// Type 1, which is an item.
    InvertedCdf,
    /// Type 2.
    AveragedInvertedCdf,
    /// Type 3, which is an item.
    ClosestObservation,
    /// Type 4.
    InterpolatedInvertedCdf,
    /// Type 5.
    Hazen,
    /// Type 6.
    Weibull,
    /// Type 8.
    MedianUnbiased,
    /// Type 9.
    NormalUnbiased,
}

impl QuantileMethod {
    fn picks_an_item(self) -> bool {
        use QuantileMethod::*;
        matches!(self, Lower | Higher | Nearest | InvertedCdf | ClosestObservation)
    }

    /// Where quantiles lie among `count` sorted items. It rounds as NumPy does.
    fn position(self, q: &Array, count: &Array) -> Result<Array> {
        let (linear, rank) = (multiply(subtract(count, 1)?, q)?, multiply(count, q)?);
        let plotted = |alpha: f64, beta: f64| {
            subtract(add(&rank, add(alpha, multiply(q, 1.0 - alpha - beta)?)?)?, 1)
        };
        match self {
            Self::Linear => Ok(linear),
            Self::Lower => floor(&linear),
            Self::Higher => ceil(&linear),
            Self::Nearest => round(&linear),
            Self::Midpoint => divide(add(floor(&linear)?, ceil(&linear)?)?, 2),
            Self::InvertedCdf => ceil(&subtract(rank, 1)?),
            Self::AveragedInvertedCdf => divide(subtract(add(floor(&rank)?, ceil(&rank)?)?, 1)?, 2),
            Self::ClosestObservation => subtract(round(&rank)?, 1),
            Self::InterpolatedInvertedCdf => plotted(0.0, 1.0),
            Self::Hazen => plotted(0.5, 0.5),
            Self::Weibull => plotted(0.0, 0.0),
            Self::MedianUnbiased => plotted(1.0 / 3.0, 1.0 / 3.0),
            Self::NormalUnbiased => plotted(0.375, 0.375),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Nan {
    Spreads,
    IsSkipped,
}

/// The items of each group of a reduction, in ascending order along a last axis.
struct Samples {
    sorted: Array,
    /// How many of each group's items count, in a shape that broadcasts.
    count: Array,
    /// The groups whose result is NaN whatever their other items are.
    spoiled: Option<Array>,
    /// The axes that the result keeps with size 1.
    kept: Extents,
}

impl Samples {
    fn of(x: &Array, reduce: &Reduce, nan: Nan) -> Result<Self> {
        let axes = reduce.axes.ascending(x.ndim())?;
        let last = x.ndim() - axes.len();
        let lines = x.with_axes_at(&axes, &Vec::from_iter(last..x.ndim()))?;
        let lines = lines.merged(last..x.ndim())?;
        let mut samples = Self {
            sorted: sort(&lines, -1)?,
            count: lines.length(last)?,
            spoiled: None,
            kept: if reduce.keepdims { axes } else { Extents::new() },
        };
        if !x.dtype().is(Kind::RealFloating) {
            return Ok(samples);
        }
        let (is_nan, each_line) = (isnan(&lines)?, Reduce::over(-1).keepdims(true));
        match nan {
            Nan::Spreads => samples.spoiled = Some(any(&is_nan, each_line)?),
            Nan::IsSkipped => samples.count = count_nonzero(&logical_not(&is_nan)?, each_line)?,
        }
        if lines.dims()[last].may_be_zero() {
            let filler = full(lines.sizes_with(last..last + 1, 1)?, f64::NAN, x.dtype())?;
            samples.sorted = Array::join(&[samples.sorted, filler], last)?;
        }
        Ok(samples)
    }

    /// The items at whole positions. A position beyond an end means that end.
    fn at(&self, positions: &Array) -> Result<Array> {
        let positions = minimum(positions.cast(&DType::INT64)?, subtract(&self.count, 1)?)?;
        let positions = maximum(positions, 0)?;
        let items = if positions.ndim() == 1 {
            self.sorted.gather(&positions, self.sorted.ndim() - 1)?
        } else {
            take_along_axis(&self.sorted, &positions, -1)?
        };
        self.spoiled.iter().try_fold(items, |items, spoiled| r#where(spoiled, f64::NAN, items))
    }

    /// Turns the last axis of the results into leading ones of the given sizes.
    fn arranged(&self, results: &Array, leading: Array) -> Result<Array> {
        let results = results.with_axes_at(&[results.ndim() - 1], &[0])?;
        let kept = Vec::from_iter(self.kept.iter().map(|axis| axis + 1));
        let results = results.with_unit_axes(&kept)?;
        results.reshape_as(&Sizes::from([leading, results.sizes(1..results.ndim())]).to_vector()?)
    }
}

fn quantiles(
    x: &Array,
    q: &Operand,
    reduce: &Reduce,
    method: QuantileMethod,
    nan: Nan,
) -> Result<Array> {
    let given = q.alone()?;
    ensure_real(x).and(ensure_real(&given))?;
    // The quantiles 0 and 1 are items, and as integers they keep the dtype in NumPy.
    let is_end = method == QuantileMethod::Linear && given.dtype().is(Kind::Integral);
    let method = if is_end { QuantileMethod::Lower } else { method };
    let dtype = match common_dtype(&x.dtype(), &q.dtype_beside(&x.dtype()))? {
        _ if method.picks_an_item() => x.dtype(),
        common if common.is(Kind::RealFloating) => common,
        _ => DType::FLOAT64,
    };
    let q = given.cast(&DType::FLOAT64)?.flattened()?;
    let is_fraction = logical_and(q.greater_equal(0)?, q.less_equal(1)?)?;
    let q = provided(&q, &is_fraction, "a quantile is not between 0 and 1")?;

    let samples = Samples::of(&x.cast(&dtype)?, reduce, nan)?;
    let position = method.position(&q, &samples.count.cast(&DType::FLOAT64)?)?;
    let whole = floor(&position)?;
    let mut results = samples.at(&whole)?;
    if !method.picks_an_item() {
        let (next, weight) = (samples.at(&add(&whole, 1)?)?, subtract(position, whole)?);
        let gap = subtract(&next, &results)?;
        // Starting from the nearer item keeps the result between the two.
        let forward = add(results, multiply(&gap, weight.cast(&dtype)?)?)?;
        let backward = subtract(next, multiply(gap, subtract(1, &weight)?.cast(&dtype)?)?)?;
        results = r#where(&weight.less(0.5)?, forward, backward)?;
    }
    samples.arranged(&results, given.dynamic_shape())
}

fn medians(x: &Array, reduce: &Reduce, nan: Nan) -> Result<Array> {
    let x = real_floats(x)?;
    let samples = Samples::of(&x, reduce, nan)?;
    let count = add(&samples.count, Array::numbers([0]))?;
    let (low, high) = (floor_divide(subtract(&count, 1)?, 2)?, floor_divide(count, 2)?);
    let wide = common_dtype(&x.dtype(), &DType::FLOAT32)?;
    let (below, above) = (samples.at(&low)?.cast(&wide)?, samples.at(&high)?);
    let middle = r#where(&low.equal(high)?, &below, divide(add(&below, above)?, 2)?)?;
    samples.arranged(&middle.cast(&x.dtype())?, Array::numbers([]))
}

/// The quantiles `q` over some axes. The axes of `q` lead the result.
///
/// It is NaN if an item is, or if there is none. A method that picks an item keeps the dtype, and so
/// fails on no integers. Fails unless `x` is real, on a bad axis, or if `q` is not between 0 and 1.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let (x, q) = (asarray([4, 1, 2])?, asarray([0.25, 1.0])?);
/// let y = extra::quantile(&x, q, .., extra::QuantileMethod::Linear)?;
/// assert_eq!(y.to_vec::<f64>()?, [1.5, 4.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn quantile(
    x: &Array,
    q: impl Into<Operand>,
    axes: impl Into<Reduce>,
    method: QuantileMethod,
) -> Result<Array> {
    let q = q.into();
    call("quantile", &[x, &q], || quantiles(x, &q, &axes.into(), method, Nan::Spreads))
}

/// [`quantile`] of the items that are not NaN.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = asarray([4.0, f64::NAN, 2.0])?;
/// assert_eq!(extra::nanquantile(&x, 0.9, .., extra::QuantileMethod::Lower)?.item::<f64>()?, 2.0);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn nanquantile(
    x: &Array,
    q: impl Into<Operand>,
    axes: impl Into<Reduce>,
    method: QuantileMethod,
) -> Result<Array> {
    let q = q.into();
    call("nanquantile", &[x, &q], || quantiles(x, &q, &axes.into(), method, Nan::IsSkipped))
}

/// The middle item over some axes, or the mean of the middle two. Integers give float64.
///
/// It is NaN if an item is, or if there is none. Fails unless `x` is real, or on a bad axis.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(extra::median(&asarray([9, 1, 2, 3])?, ..)?.item::<f64>()?, 2.5);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn median(x: &Array, axes: impl Into<Reduce>) -> Result<Array> {
    call("median", &[x], || medians(x, &axes.into(), Nan::Spreads))
}

/// [`median`] of the items that are not NaN.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(extra::nanmedian(&asarray([4.0, f64::NAN, 2.0])?, ..)?.item::<f64>()?, 3.0);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn nanmedian(x: &Array, axes: impl Into<Reduce>) -> Result<Array> {
    call("nanmedian", &[x], || medians(x, &axes.into(), Nan::IsSkipped))
}
