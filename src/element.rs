//! The types that a single ONNX tensor can hold.

use std::fmt;

/// The type of a tensor's items. Each discriminant is the type's code in ONNX.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ElementType {
    F32 = 1,
    U8 = 2,
    I8 = 3,
    U16 = 4,
    I16 = 5,
    I32 = 6,
    I64 = 7,
    Utf8 = 8,
    Bool = 9,
    F16 = 10,
    F64 = 11,
    U32 = 12,
    U64 = 13,
    BF16 = 16,
}

use ElementType::*;

impl ElementType {
    /// Every type, ordered so that the first to hold two others is their common type.
    pub(crate) const ALL: [Self; 14] =
        [Bool, I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64, Utf8];

    pub(crate) fn code(self) -> i32 {
        self as i32
    }

    pub(crate) fn from_code(code: i32) -> Option<Self> {
        Self::ALL.into_iter().find(|element| element.code() == code)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Bool => "bool",
            I8 => "int8",
            I16 => "int16",
            I32 => "int32",
            I64 => "int64",
            U8 => "uint8",
            U16 => "uint16",
            U32 => "uint32",
            U64 => "uint64",
            F16 => "float16",
            BF16 => "bfloat16",
            F32 => "float32",
            F64 => "float64",
            Utf8 => "utf8",
        }
    }

    /// The bytes that one item takes in memory, not counting a string's text.
    pub(crate) fn width(self) -> usize {
        match self {
            Bool | I8 | U8 => 1,
            I16 | U16 | F16 | BF16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
            Utf8 => size_of::<String>(),
        }
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64)
    }

    pub(crate) fn is_unsigned(self) -> bool {
        matches!(self, U8 | U16 | U32 | U64)
    }

    pub(crate) fn is_integer(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, F16 | BF16 | F32 | F64)
    }

    /// Whether it is a float of 16 bits.
    pub(crate) fn is_half(self) -> bool {
        matches!(self, F16 | BF16)
    }

    pub(crate) fn is_number(self) -> bool {
        self.is_integer() || self.is_float()
    }

    /// The binary digits of magnitude that the type holds exactly.
    pub(crate) fn digits(self) -> u32 {
        match self {
            Utf8 => 0,
            Bool => 1,
            BF16 => 8,
            F16 => 11,
            F32 => 24,
            F64 => 53,
            _ => 8 * self.width() as u32 - u32::from(self.is_signed()),
        }
    }

    /// The least and greatest value of an integer type.
    pub(crate) fn integer_range(self) -> (i128, i128) {
        let limit = 1 << self.digits();
        (if self.is_signed() { -limit } else { 0 }, limit - 1)
    }

    /// Whether every value of `other` is also a value of this type.
    pub(crate) fn holds(self, other: Self) -> bool {
        if self == Utf8 || other == Utf8 {
            return self == other;
        }
        self.digits() >= other.digits()
            && (self.is_float() || !other.is_float())
            && !(self.is_unsigned() && other.is_signed())
            && (self, other) != (F16, BF16)
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The Rust type that stores the items of one [`ElementType`].
pub(crate) trait Primitive: Clone + Default + PartialOrd + Send + Sync + 'static {
    const ELEMENT: ElementType;
}

macro_rules! primitives {
    ($($rust:ty => $element:ident),+) => {
        $(impl Primitive for $rust { const ELEMENT: ElementType = $element; })+
    };
}

primitives! {
    bool => Bool, i8 => I8, i16 => I16, i32 => I32, i64 => I64, u8 => U8, u16 => U16, u32 => U32,
    u64 => U64, half::f16 => F16, half::bf16 => BF16, f32 => F32, f64 => F64, String => Utf8
}

/// Evaluates an expression with `$t` naming the Rust type of an [`ElementType`].
///
/// It takes one expression for all types, or one for each of integers, floats, `bool` and text.
macro_rules! with_type {
    ($element:expr, $t:ident => $any:expr) => {
        $crate::element::with_type!($element, $t; integer => $any, float => $any,
            bool => { type $t = bool; $any }, text => { type $t = String; $any })
    };
    ($element:expr, $t:ident; integer => $integer:expr, float => $float:expr,
        bool => $bool:expr, text => $text:expr $(,)?) => {{
        use $crate::element::ElementType as E;
        match $element {
            E::I8 => { type $t = i8; $integer }
            E::I16 => { type $t = i16; $integer }
            E::I32 => { type $t = i32; $integer }
            E::I64 => { type $t = i64; $integer }
            E::U8 => { type $t = u8; $integer }
            E::U16 => { type $t = u16; $integer }
            E::U32 => { type $t = u32; $integer }
            E::U64 => { type $t = u64; $integer }
            E::F16 => { type $t = half::f16; $float }
            E::BF16 => { type $t = half::bf16; $float }
            E::F32 => { type $t = f32; $float }
            E::F64 => { type $t = f64; $float }
            E::Bool => $bool,
            E::Utf8 => $text,
        }
    }};
}

pub(crate) use with_type;
