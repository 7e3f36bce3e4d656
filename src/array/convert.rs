//! Rust data into arrays and out of them.

use std::borrow::Cow;

use ndarray::{ArrayBase, ArrayD, ArrayView, Data, Dimension, IntoDimension};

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

    /// The same items in the array's own memory, if it stores them in this form.
    fn stored_in(_array: &Array) -> Option<&[Self]> {
        None
    }
}

macro_rules! elements {
    ($($rust:ty),+) => {$(
        impl Element for $rust {
            fn dtype() -> DType { DType::primitive(Self::ELEMENT) }

            fn pack(items: Vec<Self>) -> Result<Array> { Ok(Array::constant(Tensor::vector(items))) }

            fn unpack(array: &Array) -> Result<Vec<Self>> { unpack(array) }

            fn stored_in(array: &Array) -> Option<&[Self]> {
                let tensor = array.primitive().ok()?.tensor()?;
                (tensor.element() == Self::ELEMENT && !tensor.is_compact()).then(|| tensor.items())
            }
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
    /// Makes a value of items in row-major order, and keeps their memory.
    ///
    /// Fails if the shape has room for more or fewer.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = Array::from_shape_vec([2, 2], vec![1, 2, 3, 4])?;
    /// assert_eq!(x.get(idx![1, 0])?.item::<i32>()?, 3);
    /// assert_eq!(Array::from_shape_vec((2, 2), vec![1]).unwrap_err().kind(), ErrorKind::Shape);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn from_shape_vec<T: Element>(shape: impl IntoDimension, items: Vec<T>) -> Result<Self> {
        let (shape, count) = (shape.into_dimension(), items.len());
        let items = ndarray::Array::from_shape_vec(shape.clone(), items).map_err(|cause| {
            let shape = Shape::of_extents(shape.slice());
            error!(Shape, "from_shape_vec: {count} items do not make shape {shape}")
                .caused_by(cause)
        })?;
        items.into_array()
    }

    /// Borrows a value's items in row-major order. Fails if it is lazy or does not hold `T`s.
    ///
    /// It copies only what is stored in another form: a fill or a broadcast, which keeps one item for
    /// each repeated axis, and a dtype with fields.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = asarray([[1, 2], [3, 4]])?;
    /// assert_eq!(x.as_slice::<i32>()?[1..], [2, 3, 4]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn as_slice<T: Element>(&self) -> Result<Cow<'_, [T]>> {
        T::stored_in(self).map_or_else(|| self.to_vec().map(Cow::Owned), |items| Ok(items.into()))
    }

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
