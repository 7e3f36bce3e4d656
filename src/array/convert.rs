//! Rust data into arrays and out of them.

use ndarray::{ArrayBase, ArrayD, ArrayView, Data, Dimension};

use super::call::Describe;
use super::{Array, DType};
use crate::element::Primitive;
use crate::error::{Result, ensure, error};
use crate::shape::Shape;
use crate::tensor::{Copies, Tensor, allocate, copy_texts};

/// A Rust type whose values can be the items of an array.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = u8::pack(vec![1, 2, 3])?;
/// assert_eq!((x.dtype(), u8::unpack(&x)?), (u8::dtype(), vec![1, 2, 3]));
/// # Ok::<(), ox::Error>(())
/// ```
pub trait Element: Clone {
    /// The dtype of an array of such items.
    fn dtype() -> DType;

    /// Makes a vector.
    fn pack(items: Vec<Self>) -> Result<Array>;

    /// The items of a value in row-major order. Fails if it is lazy or has another dtype.
    fn unpack(array: &Array) -> Result<Vec<Self>>;
}

macro_rules! elements {
    ($($rust:ty),+) => {$(
        impl Element for $rust {
            fn dtype() -> DType { DType::primitive(Self::ELEMENT) }

            fn pack(items: Vec<Self>) -> Result<Array> { Ok(Array::constant(Tensor::vector(items))) }

            fn unpack(array: &Array) -> Result<Vec<Self>> { unpack(array) }
        }
    )+};
}

elements!(bool, i8, i16, i32, i64, u8, u16, u32, u64, half::f16, half::bf16, f32, f64, String);

fn unpack<T: Primitive>(array: &Array) -> Result<Vec<T>> {
    let wanted = T::ELEMENT;
    ensure!(
        array.dtype.element() == Some(wanted),
        DType,
        "the array {} cannot be read as {wanted}; convert it with astype",
        array.describe()
    );
    let tensor = array.tensors()?[0].dense()?;
    let mut items = Copies::new(tensor.shape())?;
    items.extend_from_slice(tensor.items());
    items.finish()
}

/// What [`asarray`](crate::asarray) accepts: a scalar, a vector, nested arrays, or an `ndarray`.
pub trait IntoArray {
    /// Converts it, keeping its shape and the type of its items.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!([[1_u8, 2]].into_array()?.shape(), &shape![1, 2]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    fn into_array(self) -> Result<Array>;
}

fn shaped<T: Element>(shape: &[usize], items: Vec<T>) -> Result<Array> {
    T::pack(items)?.reshape_as(&Array::numbers(shape.iter().map(|&size| size as i64)))
}

impl<T: Element> IntoArray for T {
    fn into_array(self) -> Result<Array> {
        shaped(&[], vec![self])
    }
}

impl<T: Element> IntoArray for Vec<T> {
    fn into_array(self) -> Result<Array> {
        T::pack(self)
    }
}

impl<T: Element> IntoArray for &[T] {
    fn into_array(self) -> Result<Array> {
        T::pack(self.to_vec())
    }
}

impl<T: Element, const N: usize> IntoArray for [T; N] {
    fn into_array(self) -> Result<Array> {
        T::pack(self.into())
    }
}

impl<T: Element, const ROWS: usize, const COLUMNS: usize> IntoArray for [[T; COLUMNS]; ROWS] {
    fn into_array(self) -> Result<Array> {
        shaped(&[ROWS, COLUMNS], self.concat())
    }
}

impl IntoArray for &str {
    fn into_array(self) -> Result<Array> {
        self.to_owned().into_array()
    }
}

impl IntoArray for &[&str] {
    fn into_array(self) -> Result<Array> {
        copy_texts(self.iter().copied())?.into_array()
    }
}

impl<const N: usize> IntoArray for [&str; N] {
    fn into_array(self) -> Result<Array> {
        self[..].into_array()
    }
}

impl<T: Element, D: Dimension> IntoArray for ndarray::Array<T, D> {
    fn into_array(self) -> Result<Array> {
        if !self.is_standard_layout() {
            return self.view().into_array();
        }
        let (shape, count) = (self.raw_dim(), self.len());
        let (mut items, offset) = self.into_raw_vec_and_offset();
        items.drain(..offset.unwrap_or(0));
        items.truncate(count);
        shaped(shape.slice(), items)
    }
}

impl<T: Element, D: Dimension> IntoArray for ArrayView<'_, T, D> {
    fn into_array(self) -> Result<Array> {
        (&self).into_array()
    }
}

impl<T: Element, S: Data<Elem = T>, D: Dimension> IntoArray for &ArrayBase<S, D> {
    fn into_array(self) -> Result<Array> {
        let mut items = allocate(self.shape())?;
        match self.as_slice() {
            Some(contiguous) => items.extend_from_slice(contiguous),
            None => self.iter().for_each(|item| items.push(item.clone())),
        }
        shaped(self.shape(), items)
    }
}

impl IntoArray for Array {
    fn into_array(self) -> Result<Array> {
        Ok(self)
    }
}

impl IntoArray for &Array {
    fn into_array(self) -> Result<Array> {
        Ok(self.clone())
    }
}

impl Array {
    /// Copies a value's items in row-major order. Fails if it is lazy or does not hold `T`s.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(asarray([[1, 2], [3, 4]])?.to_vec::<i32>()?, [1, 2, 3, 4]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        T::unpack(self)
    }

    /// Copies a value into an `ndarray`. Fails if it is lazy or does not hold `T`s.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = ndarray::array![[1.0, 2.0], [3.0, 4.0]];
    /// assert_eq!(asarray(&x)?.to_ndarray::<f64>()?, x.into_dyn());
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn to_ndarray<T: Element>(&self) -> Result<ArrayD<T>> {
        let value = self.evaluated()?;
        let shape = value.shape().known().expect("a constant's sizes are known");
        ArrayD::from_shape_vec(shape, value.to_vec()?)
            .map_err(|cause| error!(Shape, "{}: {cause}", self.describe()))
    }

    /// The only item of a value. Fails if it is lazy, has more or fewer, or does not hold a `T`.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(asarray([1, 2])?.sum(..)?.item::<i64>()?, 3);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn item<T: Element>(&self) -> Result<T> {
        let value = self.evaluated()?;
        let not_one = |shape: &Shape| {
            error!(Value, "an array of shape {shape} is not one item; index or reduce it first")
        };
        value.size().filter(|&size| size == 1).ok_or_else(|| not_one(value.shape()))?;
        value.to_vec()?.pop().ok_or_else(|| not_one(value.shape()))
    }

    /// This value with every field a constant.
    pub(super) fn evaluated(&self) -> Result<Self> {
        Ok(Self {
            dtype: self.dtype(),
            vars: self.tensors()?.into_iter().map(crate::graph::Var::constant).collect(),
        })
    }
}
