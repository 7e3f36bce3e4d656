//! Random bits, and integers between bounds.

use super::threefry::hash_positions;
use super::{checked, confined, split};
use crate::array::{Array, DType, Kind, Operand, Sizes, call};
use crate::error::{Result, ensure};
use crate::functions::{
    IntegerInfo, add, bitwise_or, bitwise_xor, clip, equal, full, greater, iinfo, multiply,
    remainder, subtract, unstack, r#where,
};

pub(super) fn unsigned(width: u32) -> DType {
    match width {
        8 => DType::UINT8,
        16 => DType::UINT16,
        32 => DType::UINT32,
        _ => DType::UINT64,
    }
}

/// Integers whose bits are all random, by default uint64.
///
/// Fails if the dtype is not unsigned or a size is negative.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let words = random::bits(&random::key(0)?, [2], DType::UINT32)?;
/// assert_eq!(words.to_vec::<u32>()?, [4070199207, 4202968722]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn bits(
    key: &Array,
    shape: impl Into<Sizes>,
    dtype: impl Into<Option<DType>>,
) -> Result<Array> {
    let dtype = dtype.into().unwrap_or(DType::UINT64);
    call("bits", &[key], || {
        ensure!(dtype.is(Kind::UnsignedInteger), DType, "it gives unsigned integers, not {dtype}");
        let [high, low] = hash_positions(key, &checked(shape)?)?;
        if dtype == DType::UINT64 {
            bitwise_or(multiply(high.cast(&dtype)?, 1_u64 << 32)?, low.cast(&dtype)?)
        } else {
            bitwise_xor(high, low)?.cast(&dtype)
        }
    })
}

/// A bound as the nearest number of a dtype, and whether it is above them all.
fn clamped(bound: &Operand, limits: &IntegerInfo) -> Result<(Array, Array)> {
    if let Some(bound) = bound.integer() {
        let nearest = full((), bound.clamp(limits.min, limits.max), limits.dtype.clone())?;
        return Ok((nearest, full((), bound > limits.max, None)?));
    }
    let bound = bound.alone()?;
    ensure!(
        bound.dtype().is(Kind::Integral),
        DType,
        "a bound is an integer, not {}",
        bound.dtype()
    );
    let is_above = if iinfo(&bound.dtype())?.max > limits.max {
        greater(&bound, limits.max)?
    } else {
        full((), false, None)?
    };
    Ok((clip(&bound, limits.min, limits.max)?.cast(&limits.dtype)?, is_above))
}

/// Unsigned integers below `span`, where a span of 0 stands for the whole dtype.
fn below(key: &Array, sizes: &Array, span: &Array) -> Result<Array> {
    let keys = unstack(&split(key, 2)?, 0)?;
    let (high, low) = (bits(&keys[0], sizes, span.dtype())?, bits(&keys[1], sizes, span.dtype())?);
    // The remainder of a number of twice the width is far less biased. JAX lets the weight of the
    // high half overflow to 0 for a wide span, and so does this.
    let root = remainder(1_u64 << (iinfo(&span.dtype())?.bits / 2), span)?;
    let weight = remainder(multiply(&root, &root)?, span)?;
    let sum = add(multiply(remainder(high, span)?, weight)?, remainder(&low, span)?)?;
    let offset = remainder(sum, span)?;
    let may_be_whole = Operand::from(span).integer().is_none_or(|span| span == 0);
    if may_be_whole { r#where(&equal(span, 0)?, low, offset) } else { Ok(offset) }
}

/// Integers from `minval` up to and without `maxval`, by default int64.
///
/// The range is cut to that of the dtype, and an empty one gives `minval`. Fails if the dtype or a
/// bound is not an integer, a size is negative, or a bound does not broadcast to the shape.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let dice = random::randint(&random::key(0)?, [100], 1, 7, None)?;
/// assert_eq!(unique_values(&dice)?.to_vec::<i64>()?, [1, 2, 3, 4, 5, 6]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn randint(
    key: &Array,
    shape: impl Into<Sizes>,
    minval: impl Into<Operand>,
    maxval: impl Into<Operand>,
    dtype: impl Into<Option<DType>>,
) -> Result<Array> {
    let (minval, maxval) = (minval.into(), maxval.into());
    let dtype = dtype.into().unwrap_or(DType::INT64);
    call("randint", &[key, &minval, &maxval], || {
        ensure!(dtype.is(Kind::Integral), DType, "it gives integers, not {dtype}");
        let (sizes, limits) = (checked(shape)?, iinfo(&dtype)?);
        let (start, _) = clamped(&minval, &limits)?;
        let (stop, includes_stop) = clamped(&maxval, &limits)?;
        // Unsigned arithmetic wraps, so it holds the distance between any two bounds.
        let word = unsigned(limits.bits.max(32));
        let first = start.cast(&word)?;
        let span = add(subtract(stop.cast(&word)?, &first)?, includes_stop.cast(&word)?)?;
        let span = r#where(&greater(stop, start)?, span, 1)?;
        confined(&add(first, below(key, &sizes, &span)?)?.cast(&dtype)?, &sizes)
    })
}
