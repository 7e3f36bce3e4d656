//! Products and diagonals, which keep their operands' dtypes and are exact on integers.

use super::stack::{check_matrices, square};
use super::systems::inv;
use crate::array::{Array, DType, Kind, call};
use crate::error::{Result, ensure};
use crate::functions::{Reduce, add, equal, minimum, multiply, subtract};
use crate::shape::{Dim, resolve_axis};

fn check_numbers(x: &Array) -> Result<()> {
    ensure!(x.dtype().is(Kind::Numeric), DType, "it takes numbers, not {}", x.dtype());
    Ok(())
}

/// The cross products of the vectors of length 3 along an axis. The other axes broadcast.
///
/// The axis counts within the last axes, which both have. Fails if a vector's length is not 3.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let z = linalg::cross(&asarray([1, 0, 0])?, &asarray([0, 1, 0])?, -1)?;
/// assert_eq!(z.to_vec::<i32>()?, [0, 0, 1]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn cross(x: &Array, y: &Array, axis: isize) -> Result<Array> {
    call("linalg.cross", &[x, y], || {
        let shared = x.ndim().min(y.ndim());
        let from_end = shared - resolve_axis(axis, shared)?;
        let rotations = |x: &Array| -> Result<[Array; 2]> {
            check_numbers(x)?;
            let axis = x.ndim() - from_end;
            let length = &x.shape()[axis];
            ensure!(
                length.unify(&Dim::Known(3)).is_some(),
                Shape,
                "a vector has length {length}, not 3"
            );
            // This makes a model refuse a symbolic length that turns out to be another.
            let x = if length.is(3) {
                x.clone()
            } else {
                x.reshape_as(&x.sizes_with(axis..axis + 1, 3)?)?
            };
            Ok([
                x.gather(&Array::numbers([1, 2, 0]), axis)?,
                x.gather(&Array::numbers([2, 0, 1]), axis)?,
            ])
        };
        let ([x_next, x_last], [y_next, y_last]) = (rotations(x)?, rotations(y)?);
        subtract(multiply(x_next, y_last)?, multiply(x_last, y_next)?)
    })
}

/// The matrix of the products of each item of `x` with each of `y`. Fails unless both are vectors.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let table = linalg::outer(&asarray([1, 2])?, &asarray([3, 4])?)?;
/// assert_eq!(table.to_vec::<i32>()?, [3, 4, 6, 8]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn outer(x: &Array, y: &Array) -> Result<Array> {
    call("linalg.outer", &[x, y], || {
        ensure!(x.ndim() == 1 && y.ndim() == 1, Shape, "it takes two vectors");
        multiply(x.with_unit_axes(&[1])?, y)
    })
}

/// A diagonal of each matrix, of any dtype: the main one, or that `offset` places above it.
///
/// It is empty if the offset lies outside the matrix. Fails below rank 2.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(linalg::diagonal(&asarray([[1, 2, 3], [4, 5, 6]])?, 1)?.to_vec::<i32>()?, [2, 6]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn diagonal(x: &Array, offset: i64) -> Result<Array> {
    call("linalg.diagonal", &[x], || {
        check_matrices(x)?;
        let (rows, columns) = (x.ndim() - 2, x.ndim() - 1);
        let skipped = Some(offset.saturating_abs());
        let x = x.cut(if offset < 0 { rows } else { columns }, skipped, None)?;
        let width = x.length(columns)?;
        let is_square = x.dims()[rows] == x.dims()[columns];
        let count = if is_square { width.clone() } else { minimum(x.length(rows)?, &width)? };
        x.merged(rows..x.ndim())?.gather(&multiply(x.range(&count)?, add(width, 1)?)?, rows)
    })
}

/// The sum of a [`diagonal`] of each matrix, in `dtype` or else in that of [`sum`](crate::sum).
///
/// Fails below rank 2, or on a dtype that has no sum.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(linalg::trace(&asarray([[1, 2], [3, 4]])?, 0, None)?.item::<i64>()?, 5);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn trace(x: &Array, offset: i64, dtype: impl Into<Option<DType>>) -> Result<Array> {
    call("linalg.trace", &[x], || diagonal(x, offset)?.sum(Reduce::over(-1).dtype(dtype)))
}

/// Each matrix to a whole power, by repeated squaring. A negative power is that of the [`inv`].
///
/// Fails if the matrices are not square.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let fibonacci = linalg::matrix_power(&asarray([[1, 1], [1, 0]])?, 10)?;
/// assert_eq!(fibonacci.to_vec::<i32>()?, [89, 55, 55, 34]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn matrix_power(x: &Array, power: i64) -> Result<Array> {
    call("linalg.matrix_power", &[x], || {
        check_numbers(x)?;
        let base = if power < 0 { inv(x)? } else { square(x)? };
        let power = power.unsigned_abs();
        let Some(bits) = power.checked_ilog2() else {
            let positions = base.positions(base.ndim() - 1)?;
            let identity = equal(positions.with_unit_axes(&[1])?, positions)?;
            return identity.cast(&base.dtype())?.expand(&base.dynamic_shape());
        };
        (0..bits).rev().try_fold(base.clone(), |result, bit| {
            let squared = result.matmul(&result)?;
            if power >> bit & 1 == 1 { squared.matmul(&base) } else { Ok(squared) }
        })
    })
}
