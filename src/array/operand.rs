//! Arrays and weakly typed scalars, as functions accept them.

use super::promotion::{common_dtype, scalar_dtype};
use super::{Array, DType};
use crate::element::ElementType::{Bool, F64};
use crate::error::{Result, ensure};
use crate::tensor::Tensor;

/// An array, or a scalar that takes the dtype of the array beside it.
///
/// A scalar's Rust type says only its kind: `1_u8` and `1_i64` act alike, as Python's `1` does.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(add(asarray([1_u8])?, 1)?.dtype(), DType::UINT8);
/// assert_eq!(add(asarray([1_u8])?, 256).unwrap_err().kind(), ErrorKind::Overflow);
/// # Ok::<(), ox::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Operand(Repr);

#[derive(Clone, Debug)]
enum Repr {
    Array(Array),
    Integer(i128),
    Float(f64),
    /// Any other scalar, as an array of rank 0 in the dtype that it has by itself.
    Other(Array),
}

/// An [`Operand`], or `None`.
#[derive(Clone, Debug, Default)]
pub struct OptionalOperand(pub(crate) Option<Operand>);

impl Operand {
    /// Makes an array a weak scalar, whose dtype only says its kind. This is how the scalars of a
    /// [`CustomDType`](crate::CustomDType) convert to operands.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let half = Operand::weak(asarray(0.5)?);
    /// assert_eq!(multiply(asarray([1_f32])?, half)?.dtype(), DType::FLOAT32);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn weak(scalar: Array) -> Self {
        Self(Repr::Other(scalar))
    }

    /// The array, unless it is a weak scalar.
    pub(crate) fn array(&self) -> Option<&Array> {
        match &self.0 {
            Repr::Array(array) => Some(array),
            _ => None,
        }
    }

    /// The value of an integer, weak or of rank 0, if it is known while tracing.
    pub(crate) fn integer(&self) -> Option<i128> {
        match &self.0 {
            Repr::Integer(integer) => Some(*integer),
            Repr::Array(array) if array.ndim() == 0 => array.primitive().ok()?.tensor()?.integer(),
            _ => None,
        }
    }

    /// The dtype that it has by itself.
    pub(crate) fn dtype(&self) -> DType {
        match &self.0 {
            Repr::Array(array) | Repr::Other(array) => array.dtype(),
            Repr::Integer(integer) if *integer > i64::MAX.into() => DType::UINT64,
            Repr::Integer(_) => DType::INT64,
            Repr::Float(_) => DType::FLOAT64,
        }
    }

    /// The dtype that it takes beside an array.
    pub(crate) fn dtype_beside(&self, array: &DType) -> DType {
        self.array().map_or_else(|| scalar_dtype(array, &self.dtype()), Array::dtype)
    }

    pub(crate) fn alone(&self) -> Result<Array> {
        self.to_dtype(&self.dtype())
    }

    /// Converts it. Unlike an array's items, a weak number has to be in the dtype's range.
    pub(crate) fn to_dtype(&self, dtype: &DType) -> Result<Array> {
        let element = dtype.element().filter(|&element| element.is_number() || element == Bool);
        let range =
            element.filter(|element| element.is_integer()).map(|element| element.integer_range());
        match (&self.0, element) {
            (Repr::Array(array) | Repr::Other(array), _) => array.cast(dtype),
            (&Repr::Integer(integer), Some(element)) => {
                ensure!(
                    range.is_none_or(|(least, most)| (least..=most).contains(&integer)),
                    Overflow,
                    "{integer} does not fit {dtype}"
                );
                Ok(Array::constant(Tensor::from_integer(integer, element)))
            }
            (&Repr::Float(float), Some(element)) => {
                let fits =
                    |(least, most)| !float.is_nan() && (least..=most).contains(&(float as i128));
                ensure!(range.is_none_or(fits), Overflow, "{float:?} does not fit {dtype}");
                Ok(Array::constant(Tensor::from_float(float, element)))
            }
            // Going by way of the first field checks the range there, and keeps a huge integer.
            (_, None) => match dtype.tensors().first() {
                Some(&(_, field)) if field.is_integer() => {
                    self.to_dtype(&DType::primitive(field)).and_then(|_| self.alone())
                }
                Some(&(_, field)) if field.is_float() => {
                    self.alone().or_else(|_| self.to_dtype(&DType::primitive(F64)))
                }
                _ => self.alone(),
            }?
            .cast(dtype),
        }
    }

    /// Two arrays, with a scalar in the dtype that the other operand gives it.
    pub(crate) fn resolve_pair(x: &Self, y: &Self) -> Result<[Array; 2]> {
        let resolve = |own: &Self, other: &Self| match (own.array(), other.array()) {
            (Some(array), _) => Ok(array.clone()),
            (None, Some(array)) => own.to_dtype(&own.dtype_beside(&array.dtype)),
            (None, None) => own.to_dtype(
                &common_dtype(&own.dtype(), &other.dtype()).unwrap_or_else(|_| own.dtype()),
            ),
        };
        Ok([resolve(x, y)?, resolve(y, x)?])
    }

    /// An integer of rank 0 as int64, for use as a size or a position.
    pub(crate) fn to_size(&self) -> Result<Array> {
        if let Some(integer) = self.integer() {
            return Self::from(integer).to_dtype(&DType::INT64);
        }
        let array = self.alone()?;
        ensure!(array.ndim() == 0, Shape, "a size or a bound has shape {}, not ()", array.shape());
        array.to_indices()
    }
}

impl Array {
    /// This array as an operand that takes the dtype of the array beside it, as a Rust number does.
    /// It converts as by [`astype`](Self::astype), so an item that does not fit is no error.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = argument(shape!["N"], DType::FLOAT32)?;
    /// assert_eq!((&x / x.dynamic_size()).dtype(), DType::FLOAT64);
    /// assert_eq!((&x / x.dynamic_size().weak()).dtype(), DType::FLOAT32);
    /// # Ok::<(), ox::Error>(())
    /// ```
    #[must_use]
    pub fn weak(&self) -> Operand {
        Operand::weak(self.clone())
    }
}

impl super::call::Describe for Operand {
    fn describe(&self) -> String {
        match &self.0 {
            Repr::Array(array) => array.describe(),
            Repr::Integer(integer) => integer.to_string(),
            Repr::Float(float) => format!("{float:?}"),
            Repr::Other(scalar) => scalar.to_string(),
        }
    }
}

macro_rules! operands {
    ($($($rust:ty),+ => |$value:ident| $repr:expr;)+) => {$($(
        impl From<$rust> for Operand {
            fn from($value: $rust) -> Self { Self($repr) }
        }
    )+)+};
}

operands! {
    Array => |array| Repr::Array(array);
    &Array => |array| Repr::Array(array.clone());
    &Operand => |operand| operand.0.clone();
    i8, i16, i32, i64, u8, u16, u32, u64 => |integer| Repr::Integer(integer.into());
    i128 => |integer| Repr::Integer(integer);
    isize, usize => |integer| Repr::Integer(integer as i128);
    half::f16, half::bf16, f32 => |float| Repr::Float(float.into());
    f64 => |float| Repr::Float(float);
    bool => |flag| Repr::Other(Array::constant(Tensor::scalar(flag)));
    &str => |text| Repr::Other(Array::constant(Tensor::scalar(text.to_owned())));
    String => |text| Repr::Other(Array::constant(Tensor::scalar(text)));
}

impl<T: Into<Operand>> From<T> for OptionalOperand {
    fn from(operand: T) -> Self {
        Self(Some(operand.into()))
    }
}

impl From<Option<Operand>> for OptionalOperand {
    fn from(operand: Option<Operand>) -> Self {
        Self(operand)
    }
}
