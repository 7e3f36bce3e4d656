//! Broadcasting, tiling and repeating.

use std::iter::repeat_n;

use crate::array::{Array, DType, Operand, Sizes, call};
use crate::error::{Result, ensure};
use crate::functions::{Axes, add, cumulative_sum, ones_like, sum, zeros};
use crate::graph::Op;
use crate::shape::{Extents, Shape};
use crate::tensor::allocate;

/// Repeats an array along new and unit axes, without storing the copies.
///
/// Fails if it does not broadcast to the shape.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(broadcast_to(&asarray([1, 2])?, [2, 2])?.to_vec::<i32>()?, [1, 2, 1, 2]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn broadcast_to(x: &Array, shape: impl Into<Sizes>) -> Result<Array> {
    call("broadcast_to", &[x], || x.stretched_to(&shape.into().to_vector()?))
}

/// Each array broadcast to their common shape. Fails if they have none.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let both = broadcast_arrays(&[zeros([2, 1], None)?, zeros([3], None)?])?;
/// assert_eq!(both[1].shape(), &shape![2, 3]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn broadcast_arrays(arrays: &[Array]) -> Result<Vec<Array>> {
    call("broadcast_arrays", &[&arrays], || Array::broadcast_all(arrays))
}

/// The shape that shapes broadcast to. Fails if there is none.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(broadcast_shapes(&[shape!["N", 1], shape![3]])?, shape!["N", 3]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn broadcast_shapes(shapes: &[Shape]) -> Result<Shape> {
    shapes
        .iter()
        .try_fold(Shape::default(), |common, shape| common.broadcast(shape))
        .map_err(|error| error.context("broadcast_shapes"))
}

/// Copies of the whole array side by side, with counts for the last axes. Fails if one is negative.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(tile(&asarray([1, 2])?, [2])?.to_vec::<i32>()?, [1, 2, 1, 2]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn tile(x: &Array, repetitions: impl Into<Sizes>) -> Result<Array> {
    call("tile", &[x], || {
        let counts = repetitions.into().to_vector()?;
        let given = counts.size().unwrap_or_default();
        if given == 0 {
            return Ok(x.clone());
        }
        let counts =
            Array::join(&[Array::numbers(repeat_n(1, x.ndim().saturating_sub(given))), counts], 0)?;
        x.with_unit_axes(&(0..given.saturating_sub(x.ndim())).collect::<Extents>())?
            .moved(Op::Tile, &[&counts])
    })
}

/// Repeats each slice along an axis in place; `..` flattens the array first.
///
/// It takes one count, or a vector with one for each slice. Fails if a count is negative.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(repeat(&asarray([1, 2, 3])?, asarray([2, 0, 1])?, 0)?.to_vec::<i32>()?, [1, 1, 3]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn repeat(x: &Array, repeats: impl Into<Operand>, axis: impl Into<Axes>) -> Result<Array> {
    let repeats = repeats.into();
    call("repeat", &[x, &repeats], || {
        let ((x, axis), counts) = (axis.into().one_of(x)?, repeats.alone()?.to_indices()?);
        ensure!(counts.ndim() <= 1, Shape, "the counts are not a vector");
        if counts.size() == Some(1) {
            let spaced = x.with_unit_axes(&[axis + 1])?;
            return spaced
                .expand(&spaced.sizes_with(axis + 1..axis + 2, counts)?)?
                .merged(axis..axis + 2);
        }
        let counts = counts.stretched_to(&x.sizes(axis..axis + 1))?;
        x.gather(
            &if counts.is_lazy() {
                traced_sources(&counts)?
            } else {
                known_sources(&counts.to_vec()?)?
            },
            axis,
        )
    })
}

/// The slice that each repetition comes from.
fn known_sources(counts: &[i64]) -> Result<Array> {
    ensure!(counts.iter().all(|&count| count >= 0), Value, "a count is negative");
    let mut sources = allocate(&[counts
        .iter()
        .fold(0, |total: usize, &count| total.saturating_add(count as usize))])?;
    sources.extend(
        (0..).zip(counts).flat_map(|(source, &count)| repeat_n::<i64>(source, count as usize)),
    );
    Ok(Array::constant(crate::tensor::Tensor::vector(sources)))
}

/// The same in linear time in a graph: mark where each run ends, and count the marks so far.
fn traced_sources(counts: &Array) -> Result<Array> {
    let unmarked = zeros(add(sum(counts, ..)?, 1)?, DType::INT64)?;
    let marks = Array::record(
        Op::PutAlong { axis: 0, add: true },
        &[&unmarked, &cumulative_sum(counts, 0)?, &ones_like(counts, None)?],
    )?;
    cumulative_sum(&marks.cut(0, None, Some(-1))?, 0)
}
