//! Conversions between numeric types, each rounded once, but for those to bfloat16.

use half::{bf16, f16};

use super::Tensor;
use crate::element::{ElementType, Primitive, with_type};
use crate::error::Result;

/// A number in a form that loses nothing. Once inlined, a cast through it is a direct one.
#[derive(Clone, Copy)]
enum Wide {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
}

trait Number: Primitive {
    fn widen(&self) -> Wide;
    fn narrow(wide: Wide) -> Self;
}

macro_rules! numbers {
    ($($rust:ty: $wide:ident, |$float:ident| $from_float:expr;)+) => {$(
        impl Number for $rust {
            fn widen(&self) -> Wide { Wide::$wide((*self).into()) }

            fn narrow(wide: Wide) -> Self {
                match wide {
                    Wide::Signed(x) => x as Self,
                    Wide::Unsigned(x) => x as Self,
                    Wide::Float($float) => $from_float,
                }
            }
        }
    )+};
}

// The standard leaves a float outside an integer type's range open. It wraps here, as in NumPy.
numbers! {
    i8: Signed, |x| x as i64 as i8;
    i16: Signed, |x| x as i64 as i16;
    i32: Signed, |x| x as i64 as i32;
    i64: Signed, |x| x as i64;
    u8: Unsigned, |x| x as i64 as u8;
    u16: Unsigned, |x| x as i64 as u16;
    u32: Unsigned, |x| x as i64 as u32;
    u64: Unsigned, |x| if x < 0.0 { x as i64 as u64 } else { x as u64 };
    f32: Float, |x| x as f32;
    f64: Float, |x| x;
}

impl Number for bool {
    fn widen(&self) -> Wide {
        Wide::Unsigned((*self).into())
    }

    fn narrow(wide: Wide) -> Self {
        f64::narrow(wide) != 0.0
    }
}

impl Number for f16 {
    fn widen(&self) -> Wide {
        Wide::Float(self.to_f64())
    }

    /// `f16::from_f64` may round twice. Rounding to an odd `f32` first makes the second exact.
    fn narrow(wide: Wide) -> Self {
        let exact = f64::narrow(wide);
        let rounded = exact as f32;
        if !rounded.is_finite() || f64::from(rounded) == exact {
            return Self::from_f32(rounded);
        }
        let toward_zero = rounded.to_bits() - u32::from(f64::from(rounded).abs() > exact.abs());
        Self::from_f32(f32::from_bits(toward_zero | 1))
    }
}

impl Number for bf16 {
    fn widen(&self) -> Wide {
        Wide::Float(self.to_f64())
    }

    /// By way of float32, as in ml_dtypes, PyTorch and ONNX Runtime.
    fn narrow(wide: Wide) -> Self {
        Self::from_f32(f32::narrow(wide))
    }
}

macro_rules! with_number {
    ($element:expr, $t:ident => $body:expr) => {
        with_type!($element, $t; integer => $body, float => $body, bool => { type $t = bool; $body },
            text => unreachable!("text is not a number"))
    };
}

impl Tensor {
    /// Converts the items. Fails on text that is not a number of that type.
    pub(crate) fn cast(&self, to: ElementType) -> Result<Self> {
        if self.element() == to {
            return Ok(self.clone());
        }
        if self.element() == ElementType::Utf8 {
            return self.parse(to);
        }
        if to == ElementType::Utf8 {
            return self.to_text();
        }
        with_number!(self.element(), From => with_number!(to, To => self.map(|x: &From| To::narrow(x.widen()))))
    }

    /// A scalar of a numeric type. An integer wraps to the type's width.
    pub(crate) fn from_integer(value: i128, element: ElementType) -> Self {
        let wide = match (i64::try_from(value), u64::try_from(value)) {
            (Ok(signed), _) => Wide::Signed(signed),
            (_, Ok(unsigned)) => Wide::Unsigned(unsigned),
            _ => Wide::Float(value as f64),
        };
        with_number!(element, T => Self::scalar(T::narrow(wide)))
    }

    /// A scalar of a numeric type.
    pub(crate) fn from_float(value: f64, element: ElementType) -> Self {
        with_number!(element, T => Self::scalar(T::narrow(Wide::Float(value))))
    }

    /// The scalar of a numeric type that is nearest to a float.
    pub(crate) fn nearest(value: f64, element: ElementType) -> Self {
        match element {
            ElementType::Bool => Self::scalar(value > 0.0),
            _ if element.is_float() => Self::from_float(value, element),
            _ => {
                let (least, greatest) = element.integer_range();
                Self::from_integer((value as i128).clamp(least, greatest), element)
            }
        }
    }

    /// The number that a tensor of rank 0 holds, as the nearest `f64`.
    pub(crate) fn float(&self) -> Option<f64> {
        let is_number = self.shape().is_empty() && self.element() != ElementType::Utf8;
        is_number
            .then(|| with_number!(self.element(), T => f64::narrow(self.items::<T>()[0].widen())))
    }

    /// The first item, if the items are integers.
    pub(crate) fn integer(&self) -> Option<i128> {
        match with_number!(Some(self.element()).filter(|element| element.is_integer())?, T => self.items::<T>().first()?.widen())
        {
            Wide::Signed(integer) => Some(integer.into()),
            Wide::Unsigned(integer) => Some(integer.into()),
            Wide::Float(_) => None,
        }
    }

    /// Whether every item is a number that, as the nearest `f64`, passes a test.
    pub(crate) fn all(&self, test: &dyn Fn(f64) -> bool) -> bool {
        self.element() != ElementType::Utf8
            && with_number!(self.element(), T => self.items::<T>().iter().all(|x| test(f64::narrow(x.widen()))))
    }
}
