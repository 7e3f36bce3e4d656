//! The products of the standard's main namespace.

use super::{Axes, Reduce, conj, multiply, sum};
use crate::array::{Array, Operation, Sizes, call};
use crate::error::{Result, ensure};
use crate::shape::{Extents, resolve_axis};

/// The matrix product, over leading axes that broadcast. A vector is a row on the left and a column
/// on the right. Fails on rank 0, or if the inner sizes differ.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = argument(shape!["N", 4], DType::FLOAT32)?;
/// assert_eq!(matmul(&x, &ones([4, 1], DType::FLOAT32)?)?.shape(), &shape!["N", 1]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn matmul(x: &Array, y: &Array) -> Result<Array> {
    call("matmul", &[x, y], || Operation::MatMul.dispatch(&[x.clone(), y.clone()]))
}

/// Each matrix of a stack transposed. Fails below rank 2.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(matrix_transpose(&zeros([5, 2, 3], None)?)?.shape(), &shape![5, 3, 2]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn matrix_transpose(x: &Array) -> Result<Array> {
    call("matrix_transpose", &[x], || {
        ensure!(x.ndim() >= 2, Shape, "it takes a matrix or a stack of them");
        x.with_axes_at(&[x.ndim() - 1], &[x.ndim() - 2])
    })
}

/// The axes that [`tensordot`] sums over. It converts from a number, or from a pair of axes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Contraction {
    /// So many last axes of the left operand, with as many first axes of the right.
    Innermost(usize),
    /// Axes of the left operand, each with its counterpart among those of the right.
    Pairs(Axes, Axes),
}

impl From<usize> for Contraction {
    fn from(count: usize) -> Self {
        Self::Innermost(count)
    }
}

impl<Left: Into<Axes>, Right: Into<Axes>> From<(Left, Right)> for Contraction {
    fn from((left, right): (Left, Right)) -> Self {
        Self::Pairs(left.into(), right.into())
    }
}

/// The sum of products over pairs of axes. The other axes of `x` come first, then those of `y`.
///
/// Fails if an axis is out of range, or a pair differs in size.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let (x, y) = (ones([2, 3, 4], None)?, ones([3, 5], None)?);
/// assert_eq!(tensordot(&x, &y, (1, 0))?.shape(), &shape![2, 4, 5]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn tensordot(x: &Array, y: &Array, axes: impl Into<Contraction>) -> Result<Array> {
    call("tensordot", &[x, y], || {
        let (left, right): (Extents, Extents) = match axes.into() {
            Contraction::Innermost(count) => {
                ensure!(
                    count <= x.ndim().min(y.ndim()),
                    Axis,
                    "an operand has fewer than {count} axes"
                );
                ((x.ndim() - count..x.ndim()).collect(), (0..count).collect())
            }
            Contraction::Pairs(left, right) => (left.resolve(x.ndim())?, right.resolve(y.ndim())?),
        };
        let pair_up = left.len() == right.len()
            && left.iter().zip(&right).all(|(&i, &j)| x.shape()[i].unify(&y.shape()[j]).is_some());
        ensure!(pair_up, Shape, "axes {left:?} and {right:?} differ in number or size");

        let (summed, free) = (left.len(), x.ndim() - left.len());
        let x = x.with_axes_at(&left, &(free..x.ndim()).collect::<Extents>())?;
        let y = y.with_axes_at(&right, &(0..summed).collect::<Extents>())?;
        let product = matmul(
            &x.merged(free..x.ndim())?,
            &y.merged(0..summed)?.merged(1..1 + y.ndim() - summed)?,
        )?;
        product.reshape_as(&Sizes::from([x.sizes(0..free), y.sizes(summed..y.ndim())]).to_vector()?)
    })
}

/// The dot products of the vectors along an axis, with `x` conjugated. The other axes broadcast.
///
/// The axis counts within the last axes, which both have. Fails if the vectors' lengths differ.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(vecdot(&asarray([[1, 2], [3, 4]])?, &asarray([1, 10])?, -1)?.to_vec::<i32>()?, [21, 43]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn vecdot(x: &Array, y: &Array, axis: isize) -> Result<Array> {
    call("vecdot", &[x, y], || {
        let shared = x.ndim().min(y.ndim());
        let from_end = shared - resolve_axis(axis, shared)?;
        let [left, right] = [x, y].map(|operand| &operand.shape()[operand.ndim() - from_end]);
        ensure!(left.unify(right).is_some(), Shape, "the vectors have lengths {left} and {right}");
        let products = multiply(conj(x)?, y)?;
        let over = Reduce::over(products.ndim() - from_end);
        let total = sum(&products, over.clone().dtype(products.dtype()))?;
        // As in `matmul`, a missing factor is not skipped.
        match products.split_missing() {
            Some((_, missing)) => products.join_missing(&total, &missing.any(over)?),
            None => Ok(total),
        }
    })
}
