//! Seeded random tensors.
//!
//! An item is a hash of the seed and its position. So a seed gives the same tensor on every machine
//! and in every release, which the generators of the `rand` crate do not promise.

use std::ops::RangeInclusive;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::error::{Result, ensure, error};
use crate::model::show::join;
use crate::proto::TensorProto;
use crate::proto::format::{Class, Format};
use crate::proto::items::{count_items, pack};
use crate::proto::whole::check_message_length;

/// Makes a tensor whose items are uniform within a range, cut to what the type can hold.
///
/// `dtype` is a name such as `float32`, `int64`, `bfloat16` or `string`. Booleans ignore the range,
/// and text is the digits of integers. A seed gives the same items on every machine.
///
/// Fails for an unknown type, if the type has no value in the range, or from 2 GiB on.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let dice = model::random_tensor("uint8", &[100], 1.0..=6.0, 7)?;
/// assert!(dice.raw_data().iter().all(|item| (1..=6).contains(item)));
/// # Ok::<(), ox::Error>(())
/// ```
pub fn random_tensor(
    dtype: &str,
    shape: &[usize],
    range: RangeInclusive<f64>,
    seed: u64,
) -> Result<TensorProto> {
    let is_named = |format: &&Format| {
        [format.name, format.data_type.as_str_name()]
            .iter()
            .any(|name| name.eq_ignore_ascii_case(dtype))
    };
    let format = Format::all().find(is_named).ok_or_else(|| {
        error!(DType, "{dtype:?} is not one of {}", join(Format::all().map(|format| format.name)))
    })?;
    let dims: Vec<_> = shape.iter().map(|&size| size.try_into().unwrap_or(i64::MAX)).collect();
    draw(format, &dims, range, seed)
}

pub(in crate::model) fn draw(
    format: &Format,
    dims: &[i64],
    range: RangeInclusive<f64>,
    seed: u64,
) -> Result<TensorProto> {
    let ((low, high), count) = (range.into_inner(), count_items(dims)?);
    ensure!(
        low <= high && low.is_finite() && high.is_finite(),
        Value,
        "{low} to {high} is not a range"
    );
    let text_bytes = if format.class == Class::Text { size_of::<String>() * 2 } else { 0 };
    check_message_length(format.byte_len(count) + count as u64 * text_bytes as u64)?;

    let parts = if format.class == Class::Complex { 2 } else { 1 };
    let noise = (0..(parts * count) as u64).map(|at| xxh3_64_with_seed(&at.to_le_bytes(), seed));
    let bits = format.bits / parts;
    let none = || error!(Value, "{} has no value from {low} to {high}", format.name);
    let raw = match format.class {
        Class::Bool => pack(bits, noise.map(|word| word >> 63)),
        Class::Signed | Class::Unsigned => {
            let least = if format.class == Class::Signed { -1 << (bits - 1) } else { 0 };
            let pick = integers(low, high, least..=least + (1 << bits) - 1).ok_or_else(none)?;
            pack(bits, noise.map(|word| pick(word) as u64))
        }
        Class::Text => {
            let pick = integers(low, high, i64::MIN.into()..=i64::MAX.into()).ok_or_else(none)?;
            let string_data = noise.map(|word| pick(word).to_string().into()).collect();
            return Ok(TensorProto { string_data, ..format.tensor(dims, Vec::new()) });
        }
        _ if bits == 64 => pack(bits, noise.map(|word| uniform(low, high, word).to_bits())),
        _ if bits == 32 => {
            let (low, high) = single_bounds(low, high).ok_or_else(none)?;
            pack(bits, noise.map(|word| (uniform(low, high, word) as f32).to_bits().into()))
        }
        _ => {
            let pick = narrow_floats(format, low, high).ok_or_else(none)?;
            pack(bits, noise.map(pick))
        }
    };
    Ok(format.tensor(dims, raw))
}

fn integers(low: f64, high: f64, held: RangeInclusive<i128>) -> Option<impl Fn(u64) -> i128> {
    let (low, high) =
        ((low.ceil() as i128).max(*held.start()), (high.floor() as i128).min(*held.end()));
    (low <= high)
        .then_some(move |word| low + ((u128::from(word) * (high - low + 1) as u128) >> 64) as i128)
}

fn uniform(low: f64, high: f64, word: u64) -> f64 {
    let share = (word >> 11) as f64 / (1_u64 << 53) as f64;
    // The width of the range itself could overflow.
    (low * (1.0 - share) + high * share).clamp(low, high)
}

/// The least and the greatest `f32` in a range.
fn single_bounds(low: f64, high: f64) -> Option<(f64, f64)> {
    let (least, greatest) = (low as f32, high as f32);
    let least = if f64::from(least) < low { least.next_up() } else { least };
    let greatest = if f64::from(greatest) > high { greatest.next_down() } else { greatest };
    (least <= greatest).then_some((least.into(), greatest.into()))
}

/// Picks among all bit patterns of a type of at most 16 bits, by rounding to the nearest.
fn narrow_floats(format: &Format, low: f64, high: f64) -> Option<impl Fn(u64) -> u64> {
    let all = (0..1 << format.bits).map(|pattern| (format.float(pattern), pattern));
    let mut held: Vec<_> = all.filter(|(value, _)| (low..=high).contains(value)).collect();
    held.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (low, high) = (held.first()?.0, held.last()?.0);
    Some(move |word| {
        let wanted = uniform(low, high, word);
        let above = held.partition_point(|&(value, _)| value < wanted);
        let (below, above) = (held[above.saturating_sub(1)], held[above]);
        if wanted - below.0 < above.0 - wanted { below.1 } else { above.1 }
    })
}
