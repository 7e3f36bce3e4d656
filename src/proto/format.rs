//! Every element type of ONNX, and how its items are stored.

use super::tensor_proto::DataType;
use crate::error::{Result, error};

/// One element type. Unlike the library's own dtypes, these cover all that a model can hold.
#[derive(Debug, PartialEq)]
pub(crate) struct Format {
    pub(crate) data_type: DataType,
    /// The name in NumPy, or that of ONNX in lower case where NumPy has no such type.
    pub(crate) name: &'static str,
    /// The bits that one item takes in `raw_data`; 0 for text.
    pub(crate) bits: usize,
    pub(crate) class: Class,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
    /// A float of at most 8 bits: its mantissa's bits, its exponent's bias and its special values.
    Minifloat(u32, i32, Specials),
    Complex,
    Text,
}

/// Which bit patterns of a small float are not ordinary numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Specials {
    None,
    /// The largest exponent holds the infinities and NaN.
    Ieee,
    /// The largest magnitude is NaN.
    LargestIsNan,
    /// The pattern of negative zero is NaN.
    NegativeZeroIsNan,
    /// There is no sign and no zero, and the largest pattern is NaN.
    PowerOfTwo,
}

use Class::*;

macro_rules! formats {
    ($($data_type:ident $name:literal $bits:literal $class:expr;)+) => {
        &[$(Format { data_type: DataType::$data_type, name: $name, bits: $bits, class: $class }),+]
    };
}

const FORMATS: &[Format] = formats! {
    Float "float32" 32 Float;
    Double "float64" 64 Float;
    Float16 "float16" 16 Float;
    Bfloat16 "bfloat16" 16 Float;
    Int64 "int64" 64 Signed;
    Int32 "int32" 32 Signed;
    Int16 "int16" 16 Signed;
    Int8 "int8" 8 Signed;
    Int4 "int4" 4 Signed;
    Int2 "int2" 2 Signed;
    Uint64 "uint64" 64 Unsigned;
    Uint32 "uint32" 32 Unsigned;
    Uint16 "uint16" 16 Unsigned;
    Uint8 "uint8" 8 Unsigned;
    Uint4 "uint4" 4 Unsigned;
    Uint2 "uint2" 2 Unsigned;
    Bool "bool" 8 Bool;
    String "string" 0 Text;
    Complex64 "complex64" 64 Complex;
    Complex128 "complex128" 128 Complex;
    Float8e4m3fn "float8e4m3fn" 8 Minifloat(3, 7, Specials::LargestIsNan);
    Float8e4m3fnuz "float8e4m3fnuz" 8 Minifloat(3, 8, Specials::NegativeZeroIsNan);
    Float8e5m2 "float8e5m2" 8 Minifloat(2, 15, Specials::Ieee);
    Float8e5m2fnuz "float8e5m2fnuz" 8 Minifloat(2, 16, Specials::NegativeZeroIsNan);
    Float8e8m0 "float8e8m0" 8 Minifloat(0, 127, Specials::PowerOfTwo);
    Float6e2m3 "float6e2m3" 6 Minifloat(3, 1, Specials::None);
    Float6e3m2 "float6e3m2" 6 Minifloat(2, 3, Specials::None);
    Float4e2m1 "float4e2m1" 4 Minifloat(1, 1, Specials::None);
};

impl Format {
    pub(crate) fn all() -> impl Iterator<Item = &'static Self> {
        FORMATS.iter()
    }

    pub(crate) fn of(code: i32) -> Result<&'static Self> {
        let found = Self::all().find(|format| format.data_type as i32 == code);
        found.ok_or_else(|| error!(Model, "{code} is not the code of an element type"))
    }

    /// The nearest type that NumPy has too, which holds each item exactly.
    pub(crate) fn widened(&'static self) -> &'static Self {
        let wide = match (self.data_type, self.class) {
            (DataType::Bfloat16, _) | (_, Minifloat(..)) => DataType::Float,
            (_, Signed) if self.bits < 8 => DataType::Int8,
            (_, Unsigned) if self.bits < 8 => DataType::Uint8,
            _ => return self,
        };
        Self::of(wide.into()).expect("the table has every type")
    }

    /// The bytes that `count` items take in `raw_data`.
    pub(crate) fn byte_len(&self, count: usize) -> u64 {
        (count as u64 * self.bits as u64).div_ceil(8)
    }

    /// The value of a real float's bit pattern.
    pub(crate) fn float(&self, pattern: u64) -> f64 {
        match (self.data_type, self.class) {
            (_, Minifloat(mantissa_bits, bias, specials)) => {
                self.minifloat(pattern as u32, mantissa_bits, bias, specials)
            }
            (DataType::Float16, _) => half::f16::from_bits(pattern as u16).into(),
            (DataType::Bfloat16, _) => half::bf16::from_bits(pattern as u16).into(),
            (DataType::Float | DataType::Complex64, _) => f32::from_bits(pattern as u32).into(),
            _ => f64::from_bits(pattern),
        }
    }

    fn minifloat(&self, pattern: u32, mantissa_bits: u32, bias: i32, specials: Specials) -> f64 {
        let sign = 1 << (self.bits - 1);
        let magnitude = pattern & (sign - 1);
        let (exponent, mantissa) = (magnitude >> mantissa_bits, magnitude % (1 << mantissa_bits));
        let value = match specials {
            Specials::PowerOfTwo if pattern == 0xff => return f64::NAN,
            Specials::PowerOfTwo => return 2_f64.powi(pattern as i32 - bias),
            Specials::LargestIsNan if magnitude == sign - 1 => f64::NAN,
            Specials::NegativeZeroIsNan if pattern == sign => f64::NAN,
            Specials::Ieee if exponent == (sign - 1) >> mantissa_bits => {
                if mantissa == 0 {
                    f64::INFINITY
                } else {
                    f64::NAN
                }
            }
            _ => {
                let digits = mantissa + (u32::from(exponent > 0) << mantissa_bits);
                f64::from(digits) * 2_f64.powi(exponent.max(1) as i32 - bias - mantissa_bits as i32)
            }
        };
        if pattern & sign == 0 { value } else { -value }
    }
}
