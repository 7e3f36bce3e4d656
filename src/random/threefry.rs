//! Threefry-2x32 of 20 rounds, which hashes a 64-bit counter under a key.
//!
//! The arithmetic is all unsigned, where overflow wraps on every runtime and in either math mode.

use crate::array::{Array, DType};
use crate::error::{Result, ensure};
use crate::functions::{add, bitwise_or, bitwise_xor, floor_divide, multiply, unstack, zeros};
use crate::transforms::function;

/// Each row serves the four rounds between two injections of the key.
const ROTATIONS: [[u32; 4]; 2] = [[13, 15, 26, 6], [17, 29, 16, 24]];
const PARITY: u32 = 0x1BD1_1BDA;

/// `x >> count` for unsigned items. A division is one node where a shift of uint32 is three, and on
/// values it needs no runtime.
pub(super) fn drop_low_bits(x: &Array, count: u32) -> Result<Array> {
    floor_divide(x, 1_u64 << count)
}

fn rotate_left(x: &Array, count: u32) -> Result<Array> {
    bitwise_or(multiply(x, 1_u32 << count)?, drop_low_bits(x, 32 - count)?)
}

/// The high and the low half of uint64 items.
pub(super) fn words(x: &Array) -> Result<[Array; 2]> {
    Ok([drop_low_bits(x, 32)?.cast(&DType::UINT32)?, x.cast(&DType::UINT32)?])
}

fn rounds([key, counters]: &[Array; 2]) -> Result<[Array; 2]> {
    let mut schedule = unstack(key, 0)?;
    schedule.push(bitwise_xor(bitwise_xor(&schedule[0], &schedule[1])?, PARITY)?);
    let [high, low] = words(counters)?;
    let (mut x, mut y) = (add(high, &schedule[0])?, add(low, &schedule[1])?);
    for injection in 1..=5 {
        for count in ROTATIONS[(injection - 1) % 2] {
            x = add(x, &y)?;
            y = bitwise_xor(rotate_left(&y, count)?, &x)?;
        }
        x = add(x, &schedule[injection % 3])?;
        y = add(y, add(&schedule[(injection + 1) % 3], injection)?)?;
    }
    Ok([x, y])
}

pub(super) fn ensure_key(key: &Array) -> Result<()> {
    ensure!(key.dtype() == DType::UINT32, DType, "a key is uint32; make one with random.key");
    ensure!(
        key.ndim() == 1 && key.size() == Some(2),
        Shape,
        "a key has shape (2,); take one of several by its index, or use vmap"
    );
    Ok(())
}

/// Two words for each counter, which is not negative. A model stores the rounds once for all draws.
pub(super) fn hash(key: &Array, counters: &Array) -> Result<[Array; 2]> {
    ensure_key(key)?;
    function("threefry", rounds)(&[key.clone(), counters.cast(&DType::UINT64)?])
}

/// Two words for each item of an array of these sizes, from its row-major position.
pub(super) fn hash_positions(key: &Array, sizes: &Array) -> Result<[Array; 2]> {
    let count = zeros(sizes, DType::BOOL)?.dynamic_size();
    hash(key, &key.range(&count)?.reshape_as(sizes)?)
}
