//! Making a key, and more keys from one.

use super::checked;
use super::threefry::{hash, hash_positions, words};
use crate::array::{Array, DType, Kind, Operand, Sizes, call};
use crate::error::{Result, ensure};
use crate::functions::{iinfo, stack};

pub(super) fn ensure_one_integer(name: &str, x: &Operand) -> Result<()> {
    ensure!(x.dtype().is(Kind::Integral), DType, "{name} is an integer, not {}", x.dtype());
    let is_scalar = x.array().is_none_or(|array| array.ndim() == 0);
    ensure!(is_scalar, Shape, "{name} has shape (); use vmap for several");
    Ok(())
}

/// The key of a seed: its high and its low 32 bits. A seed of a narrower dtype has no high ones.
///
/// Fails unless the seed is one integer of at most 64 bits.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(random::key(42)?.to_vec::<u32>()?, [0, 42]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn key(seed: impl Into<Operand>) -> Result<Array> {
    let seed = seed.into();
    call("key", &[&seed], || {
        ensure_one_integer("the seed", &seed)?;
        let seed = seed.alone()?;
        let halves = match iinfo(&seed.dtype())?.bits {
            64 => words(&seed.cast(&DType::UINT64)?)?,
            _ => [Array::zero(DType::UINT32)?, seed.cast(&DType::UINT32)?],
        };
        stack(&halves, 0)
    })
}

/// New keys, in an array of shape `(*num, 2)`. Fails if a size is negative.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let keys = random::split(&random::key(0)?, 3)?;
/// assert_eq!(keys.shape(), &shape![3, 2]);
/// assert_eq!(keys.get(0)?.to_vec::<u32>()?, [1797259609, 2579123966]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn split(key: &Array, num: impl Into<Sizes>) -> Result<Array> {
    call("split", &[key], || stack(&hash_positions(key, &checked(num)?)?, -1))
}

/// A new key for a number, such as that of a step. Of an array's number the low 32 bits count.
///
/// Fails unless `data` is one integer, or if it is a scalar that does not fit uint32.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(random::fold_in(&random::key(0)?, 1)?.to_vec::<u32>()?, [928981903, 3453687069]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn fold_in(key: &Array, data: impl Into<Operand>) -> Result<Array> {
    let data = data.into();
    call("fold_in", &[key, &data], || {
        ensure_one_integer("the data", &data)?;
        stack(&hash(key, &data.to_dtype(&DType::UINT32)?)?, 0)
    })
}
