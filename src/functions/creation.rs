//! Making arrays from data, from one value, and from the positions in a matrix.

use super::{equal, subtract};
use crate::array::{Array, DType, IntoArray, Operand, Sizes, call};
use crate::error::{Result, ensure};
use crate::graph::Op;

/// A value with the shape and item type of Rust data. An owned vector or `ndarray` is not copied.
///
/// Fails only if memory runs out.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(asarray([[1.0_f32, 2.0]])?.dtype(), DType::FLOAT32);
/// assert_eq!(asarray(ndarray::Array2::<u8>::eye(3))?.shape(), &shape![3, 3]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn asarray(data: impl IntoArray) -> Result<Array> {
    call("asarray", &[], || data.into_array())
}

/// An array that repeats one value, and stores it once. Without a dtype it has the value's.
///
/// Fails if a size is negative, the sizes overflow, or the value does not fit the dtype.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(full([2], 1.5, None)?.to_vec::<f64>()?, [1.5, 1.5]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn full(
    shape: impl Into<Sizes>,
    value: impl Into<Operand>,
    dtype: impl Into<Option<DType>>,
) -> Result<Array> {
    let value = value.into();
    let dtype = dtype.into().unwrap_or_else(|| value.dtype());
    call("full", &[&value], || value.to_dtype(&dtype)?.stretched_to(&shape.into().to_vector()?))
}

/// An array of zeros, by default float64. Text is empty, and so is each field of another dtype.
///
/// Fails if a size is negative or the sizes overflow.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(zeros([2], DType::INT8)?.to_vec::<i8>()?, [0, 0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn zeros(shape: impl Into<Sizes>, dtype: impl Into<Option<DType>>) -> Result<Array> {
    call("zeros", &[], || {
        Array::zero(dtype.into().unwrap_or(DType::FLOAT64))?.expand(&shape.into().to_vector()?)
    })
}

/// An array of ones, by default float64. Fails as [`full`] does.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(ones([2], None)?.to_vec::<f64>()?, [1.0, 1.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn ones(shape: impl Into<Sizes>, dtype: impl Into<Option<DType>>) -> Result<Array> {
    call("ones", &[], || full(shape, 1, dtype.into().unwrap_or(DType::FLOAT64)))
}

/// An array whose items are to be assigned. They are [`zeros`], which cost nothing.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(empty([2, 3], None)?.shape(), &shape![2, 3]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn empty(shape: impl Into<Sizes>, dtype: impl Into<Option<DType>>) -> Result<Array> {
    call("empty", &[], || zeros(shape, dtype))
}

/// [`full`] with the shape of `x`, and by default its dtype.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(full_like(&asarray([1, 2])?, 7, None)?.to_vec::<i32>()?, [7, 7]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn full_like(
    x: &Array,
    value: impl Into<Operand>,
    dtype: impl Into<Option<DType>>,
) -> Result<Array> {
    call("full_like", &[x], || {
        full(x.dynamic_shape(), value, dtype.into().unwrap_or_else(|| x.dtype()))
    })
}

/// [`zeros`] with the shape of `x`, and by default its dtype.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = argument(shape!["N"], DType::INT8)?;
/// assert_eq!(zeros_like(&x, None)?.shape(), &shape!["N"]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn zeros_like(x: &Array, dtype: impl Into<Option<DType>>) -> Result<Array> {
    call("zeros_like", &[x], || zeros(x.dynamic_shape(), dtype.into().unwrap_or_else(|| x.dtype())))
}

/// [`ones`] with the shape of `x`, and by default its dtype.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(ones_like(&asarray([5, 6])?, DType::BOOL)?.to_vec::<bool>()?, [true, true]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn ones_like(x: &Array, dtype: impl Into<Option<DType>>) -> Result<Array> {
    call("ones_like", &[x], || full_like(x, 1, dtype))
}

/// [`empty`] with the shape of `x`, and by default its dtype.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(empty_like(&asarray([5, 6])?, None)?.shape(), &shape![2]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn empty_like(x: &Array, dtype: impl Into<Option<DType>>) -> Result<Array> {
    call("empty_like", &[x], || zeros_like(x, dtype))
}

/// A matrix with ones on diagonal `k` and zeros elsewhere, by default float64.
///
/// Fails if a size is negative.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(eye(2, 3, 1, DType::INT32)?.to_vec::<i32>()?, [0, 1, 0, 0, 0, 1]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn eye(
    rows: impl Into<Operand>,
    columns: impl Into<Operand>,
    k: i64,
    dtype: impl Into<Option<DType>>,
) -> Result<Array> {
    call("eye", &[], || {
        let [rows, columns] = [rows.into(), columns.into()].map(|size| {
            ensure!(size.integer().is_none_or(|size| size >= 0), Shape, "a size is negative");
            Array::record(Op::Iota, &[&size.to_size()?])
        });
        let diagonals = subtract(columns?, rows?.with_unit_axes(&[1])?)?;
        equal(diagonals, k)?.cast(&dtype.into().unwrap_or(DType::FLOAT64))
    })
}

fn triangle(x: &Array, diagonal: i64, upper: bool) -> Result<Array> {
    ensure!(x.ndim() >= 2, Shape, "it takes a matrix or a stack of them");
    x.moved(Op::Triangle { diagonal, upper }, &[])
}

/// Each matrix with zeros above diagonal `k`. Fails below rank 2.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(tril(&asarray([[1, 2], [3, 4]])?, 0)?.to_vec::<i32>()?, [1, 0, 3, 4]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn tril(x: &Array, k: i64) -> Result<Array> {
    call("tril", &[x], || triangle(x, k, false))
}

/// Each matrix with zeros below diagonal `k`. Fails below rank 2.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(triu(&asarray([[1, 2], [3, 4]])?, 1)?.to_vec::<i32>()?, [0, 2, 0, 0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn triu(x: &Array, k: i64) -> Result<Array> {
    call("triu", &[x], || triangle(x, k, true))
}

/// The order of the axes of a [`meshgrid`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Indexing {
    /// The first vector runs along the columns, and the second along the rows.
    #[default]
    Xy,
    /// Each vector runs along the axis of its position.
    Ij,
}

/// The coordinates of each point of the grid that vectors span. Fails if one is not a vector.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let grids = meshgrid(&[asarray([1, 2, 3])?, asarray([4, 5])?], Indexing::Xy)?;
/// assert_eq!(grids[1].to_vec::<i32>()?, [4, 4, 4, 5, 5, 5]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn meshgrid(vectors: &[Array], indexing: Indexing) -> Result<Vec<Array>> {
    call("meshgrid", &[&vectors], || {
        ensure!(vectors.iter().all(|vector| vector.ndim() == 1), Shape, "it takes vectors");
        let rank = vectors.len();
        let swapped = |axis: usize| {
            if indexing == Indexing::Xy && rank > 1 && axis < 2 { 1 - axis } else { axis }
        };
        let sizes = Sizes::from(
            (0..rank).map(|axis| vectors[swapped(axis)].dynamic_shape()).collect::<Vec<_>>(),
        )
        .to_vector()?;
        let grid = |(position, vector): (usize, &Array)| {
            vector
                .with_unit_axes(
                    &(0..rank).filter(|&axis| axis != swapped(position)).collect::<Vec<_>>(),
                )?
                .expand(&sizes)
        };
        vectors.iter().enumerate().map(grid).collect()
    })
}
