//! Evenly spaced numbers. Each is computed from its position, so errors do not add up.

use super::{
    add, ceil, divide, equal, floor, floor_divide, less, logical_and, logical_or, maximum,
    multiply, negative, not_equal, sign, subtract, r#where,
};
use crate::array::{Array, DType, Kind, Operand, call, common_dtype};
use crate::error::{Result, ensure, error};
use crate::graph::Op;

fn iota(count: &Array) -> Result<Array> {
    Array::record(Op::Iota, &[count])
}

fn scalar(operand: &Operand, dtype: &DType) -> Result<Array> {
    ensure!(operand.array().is_none_or(|array| array.ndim() == 0), Shape, "it takes scalars");
    ensure!(operand.dtype().is(Kind::Numeric), DType, "it takes numbers, not {}", operand.dtype());
    operand.to_dtype(dtype)
}

/// The numbers from `start` up to and without `stop`, `step` apart.
///
/// Each of the three may be an array of rank 0. The dtype is by default int64 if all are integers,
/// and else float64. Fails if the step is zero, the count is not finite, or an item does not fit.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(arange(5, 0, -2, None)?.to_vec::<i64>()?, [5, 3, 1]);
/// let x = argument(shape!["N"], DType::BOOL)?;
/// assert_eq!(arange(0, x.dynamic_size(), 1, None)?.shape(), &shape!["N"]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn arange(
    start: impl Into<Operand>,
    stop: impl Into<Operand>,
    step: impl Into<Operand>,
    dtype: impl Into<Option<DType>>,
) -> Result<Array> {
    let (bounds, dtype) = ([start.into(), stop.into(), step.into()], dtype.into());
    let [start, stop, step] = &bounds;
    call("arange", &[start, stop, step], || {
        if start.dtype().element().is_none() && !start.dtype().is(Kind::Numeric) {
            let items = stepped_range(start, stop, step)?;
            return items.cast(&dtype.unwrap_or(items.dtype()));
        }
        let is_integral = bounds.iter().all(|bound| bound.dtype().is(Kind::Integral));
        let dtype = dtype.unwrap_or(if is_integral { DType::INT64 } else { DType::FLOAT64 });
        ensure!(step.integer() != Some(0), Value, "the step is zero");
        let numbers = match bounds.each_ref().map(Operand::integer) {
            [Some(start), Some(stop), Some(step)] => known_range(start, stop, step, &dtype)?,
            _ if is_integral && is_range_of_sizes(&bounds) => range_of_sizes(start, stop, step)?,
            _ if is_integral => integer_range(start, stop, step, &dtype)?,
            _ => float_range(start, stop, step)?,
        };
        numbers.cast(&dtype)
    })
}

fn known_range(start: i128, stop: i128, step: i128, dtype: &DType) -> Result<Array> {
    let distance = if (stop > start) == (step > 0) { stop.abs_diff(start) } else { 0 };
    let count = distance.div_ceil(step.unsigned_abs());
    let count =
        i64::try_from(count).map_err(|_| error!(Memory, "a range of {count} items is too long"))?;
    let positions = iota(&Operand::from(count).to_size()?)?;
    if count == 0 {
        return Ok(positions);
    }
    let ends = [start, start.wrapping_add(step.wrapping_mul((count - 1).into()))];
    ends.iter().try_for_each(|&end| Operand::from(end).to_dtype(dtype).map(drop))?;
    let fits = |dtype: &DType| ends.iter().all(|&end| Operand::from(end).to_dtype(dtype).is_ok());
    match [DType::INT64, DType::UINT64].into_iter().find(fits) {
        // All items fit, so wrapping on the way to them is harmless.
        Some(exact) => add(multiply(positions, step as i64)?, start as i64)?.cast(&exact),
        None => add(multiply(positions, step as f64)?, start as f64),
    }
}

/// Whether int64 holds the bounds, and also their distance in any range that fits in memory.
fn is_range_of_sizes(bounds @ [.., step]: &[Operand; 3]) -> bool {
    let is_signed = |bound: &Operand| match bound.integer() {
        Some(integer) => i64::try_from(integer).is_ok(),
        None => bound.dtype() != DType::UINT64,
    };
    bounds.iter().all(is_signed) && step.integer().is_some_and(|step| step.unsigned_abs() < 1 << 20)
}

fn range_of_sizes(start: &Operand, stop: &Operand, step: &Operand) -> Result<Array> {
    if (start.integer(), step.integer()) == (Some(0), Some(1)) {
        return iota(&stop.to_size()?);
    }
    let (start, stop, step) = (start.to_size()?, stop.to_size()?, step.to_size()?);
    let count = negative(&floor_divide(subtract(&start, stop)?, &step)?)?;
    add(multiply(iota(&count)?, step)?, start)
}

/// An integer of any dtype, as its sign and its low 64 bits.
struct Bound {
    is_negative: Array,
    bits: Array,
}

impl Bound {
    fn new(operand: &Operand) -> Result<Self> {
        let is_large = operand.integer().is_some_and(|integer| integer > i64::MAX.into());
        let value = if is_large || operand.dtype() == DType::UINT64 {
            scalar(operand, &DType::UINT64)?
        } else {
            operand.to_size()?
        };
        Ok(Self { is_negative: less(&value, 0)?, bits: value.cast(&DType::UINT64)? })
    }

    fn is_below(&self, other: &Self) -> Result<Array> {
        let have_one_sign = equal(&self.is_negative, &other.is_negative)?;
        r#where(&have_one_sign, less(&self.bits, &other.bits)?, &self.is_negative)
    }
}

/// The distance between two int64s, or a step, may only fit in uint64. The items wrap into place.
fn integer_range(start: &Operand, stop: &Operand, step: &Operand, dtype: &DType) -> Result<Array> {
    let (start, stop, step) = (Bound::new(start)?, Bound::new(stop)?, Bound::new(step)?);
    let descends = &step.is_negative;
    let magnitude = |bits: Array| r#where(descends, negative(&bits)?, &bits);
    let distance = magnitude(subtract(&stop.bits, &start.bits)?)?;
    let count = add(floor_divide(subtract(distance, 1)?, magnitude(step.bits.clone())?)?, 1)?;
    let has_items = r#where(descends, stop.is_below(&start)?, start.is_below(&stop)?)?;
    let has_items = logical_and(has_items, not_equal(&step.bits, 0)?)?;
    let positions = iota(&r#where(&has_items, count, 0)?.to_indices()?)?;
    let items = add(multiply(positions.cast(&DType::UINT64)?, &step.bits)?, &start.bits)?;
    if dtype.is(Kind::Integral) {
        return Ok(items);
    }
    let is_signed = logical_or(&start.is_negative, &stop.is_negative)?;
    r#where(&is_signed, items.cast(&DType::INT64)?.cast(dtype)?, items.cast(dtype)?)
}

/// A range in a dtype that is not a number, such as dates, by that dtype's own arithmetic.
fn stepped_range(start: &Operand, stop: &Operand, step: &Operand) -> Result<Array> {
    let distance = subtract(start, stop)?;
    let step = step.to_dtype(&common_dtype(&distance.dtype(), &step.dtype())?)?;
    ensure!(distance.ndim() + step.ndim() == 0, Shape, "it takes scalars");
    ensure!(!matches!(step.truth()?.item(), Ok(false)), Value, "the step is zero");
    let count = negative(&floor_divide(distance, &step)?)?.to_indices()?;
    add(start, multiply(iota(&count)?, step)?)
}

fn float_range(start: &Operand, stop: &Operand, step: &Operand) -> Result<Array> {
    let [start, stop, step] = [start, stop, step].map(|bound| scalar(bound, &DType::FLOAT64));
    let (start, stop, step) = (start?, stop?, step?);
    let quotient = divide(subtract(&stop, &start)?, &step)?;
    // The quotient underflows when one step goes far past `stop`.
    let has_first = less(0, multiply(subtract(&stop, &start)?, sign(&step)?)?)?;
    let count = if quotient.is_lazy() {
        maximum(ceil(&quotient)?, has_first.cast(&DType::FLOAT64)?)?.cast(&DType::INT64)?
    } else {
        let (quotient, step) = (quotient.item::<f64>()?, step.item::<f64>()?);
        ensure!(step != 0.0, Value, "the step is zero");
        ensure!(
            !quotient.is_nan() && quotient != f64::INFINITY,
            Value,
            "the number of items is not finite"
        );
        Operand::from((quotient.ceil() as i64).max(has_first.item::<bool>()?.into())).to_size()?
    };
    spaced(&iota(&count)?, &start, &step)
}

/// `start + positions * step`, with `start` itself first even if the step is infinite.
fn spaced(positions: &Array, start: &Array, step: &Array) -> Result<Array> {
    r#where(&equal(positions, 0)?, start, add(multiply(positions, step)?, start)?)
}

/// `count` numbers from `start` to `stop`, which is the last of them if `endpoint` is set.
///
/// Each of the three may be an array of rank 0. The dtype is by default float64, or complex if a
/// bound is. Fails if the count is negative.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(linspace(0, 1, 3, true, None)?.to_vec::<f64>()?, [0.0, 0.5, 1.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn linspace(
    start: impl Into<Operand>,
    stop: impl Into<Operand>,
    count: impl Into<Operand>,
    endpoint: bool,
    dtype: impl Into<Option<DType>>,
) -> Result<Array> {
    let (start, stop, count, dtype) = (start.into(), stop.into(), count.into(), dtype.into());
    call("linspace", &[&start, &stop, &count], || {
        ensure!(count.integer().is_none_or(|count| count >= 0), Value, "the count is negative");
        let wide = common_dtype(&common_dtype(&DType::FLOAT64, &start.dtype())?, &stop.dtype())?;
        let (start, stop, count) =
            (scalar(&start, &wide)?, scalar(&stop, &wide)?, count.to_size()?);
        let (positions, intervals) =
            (iota(&count)?, maximum(subtract(&count, i64::from(endpoint))?, 1)?);
        let numbers = spaced(&positions, &start, &divide(subtract(&stop, &start)?, &intervals)?)?;
        let numbers =
            if endpoint { r#where(&equal(positions, intervals)?, stop, numbers)? } else { numbers };
        match dtype {
            Some(dtype) if dtype.is(Kind::Integral) => floor(&numbers)?.cast(&dtype),
            dtype => numbers.cast(&dtype.unwrap_or(wide)),
        }
    })
}
