//! The types of an array's items.

use std::any::Any;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::CustomDType;
use crate::element::ElementType;

/// The type of an array's items: one that an ONNX tensor can hold, or a [`CustomDType`].
#[derive(Clone)]
pub struct DType(Repr);

#[derive(Clone)]
enum Repr {
    Primitive(ElementType),
    Static(&'static dyn CustomDType),
    Shared(Arc<dyn CustomDType>),
}

/// The standard's classes of dtypes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// `bool`.
    Bool,
    /// `int8` to `int64`.
    SignedInteger,
    /// `uint8` to `uint64`.
    UnsignedInteger,
    /// Signed and unsigned integers.
    Integral,
    /// `float16` to `float64`, and `bfloat16`.
    RealFloating,
    /// Complex numbers.
    ComplexFloating,
    /// Integers and floats, real or complex.
    Numeric,
}

macro_rules! primitives {
    ($($name:ident = $element:ident: $doc:literal;)+) => {
        impl DType {
            $(#[doc = $doc] pub const $name: Self = Self::primitive(ElementType::$element);)+
        }
    };
}

primitives! {
    BOOL = Bool: "`true` or `false`.";
    INT8 = I8: "A signed integer of 8 bits.";
    INT16 = I16: "A signed integer of 16 bits.";
    INT32 = I32: "A signed integer of 32 bits.";
    INT64 = I64: "A signed integer of 64 bits: the default for integers, sizes and indices.";
    UINT8 = U8: "An unsigned integer of 8 bits.";
    UINT16 = U16: "An unsigned integer of 16 bits.";
    UINT32 = U32: "An unsigned integer of 32 bits.";
    UINT64 = U64: "An unsigned integer of 64 bits.";
    FLOAT16 = F16: "An IEEE 754 float of 16 bits.";
    BFLOAT16 = BF16: "The upper 16 bits of a float32: its range, with 8 binary digits.";
    FLOAT32 = F32: "An IEEE 754 float of 32 bits.";
    FLOAT64 = F64: "An IEEE 754 float of 64 bits: the default for floats.";
    UTF8 = Utf8: "Text of any length.";
}

impl DType {
    /// The dtype that a [`CustomDType`] defines. That trait has an example.
    pub fn new(definition: impl CustomDType) -> Self {
        Self(Repr::Shared(Arc::new(definition)))
    }

    /// Like [`new`](Self::new), for constants.
    ///
    /// ```
    /// # use onnxarray::*;
    /// # struct Metres;
    /// # impl CustomDType for Metres {
    /// #     fn name(&self) -> String { "metres".into() }
    /// #     fn fields(&self) -> Vec<(String, DType)> { vec![("length".into(), DType::FLOAT64)] }
    /// # }
    /// const METRES: DType = DType::from_static(&Metres);
    /// assert_eq!(METRES, DType::new(Metres));
    /// ```
    pub const fn from_static(definition: &'static dyn CustomDType) -> Self {
        Self(Repr::Static(definition))
    }

    /// The definition of this dtype, if it is a `T`. [`CustomDType`] has an example.
    pub fn downcast_ref<T: CustomDType>(&self) -> Option<&T> {
        (self.custom()? as &dyn Any).downcast_ref()
    }

    /// The names and dtypes of the fields of a [`CustomDType`]; none for a primitive one.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert!(DType::FLOAT32.fields().is_empty());
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn fields(&self) -> Vec<(String, Self)> {
        self.custom().map_or_else(Vec::new, CustomDType::fields)
    }

    pub(crate) const fn primitive(element: ElementType) -> Self {
        Self(Repr::Primitive(element))
    }

    pub(crate) fn element(&self) -> Option<ElementType> {
        match self.0 {
            Repr::Primitive(element) => Some(element),
            Repr::Static(_) | Repr::Shared(_) => None,
        }
    }

    pub(crate) fn custom(&self) -> Option<&dyn CustomDType> {
        match &self.0 {
            Repr::Primitive(_) => None,
            Repr::Static(definition) => Some(*definition),
            Repr::Shared(definition) => Some(&**definition),
        }
    }

    pub(crate) fn is(&self, kind: Kind) -> bool {
        let own = match self.element() {
            Some(ElementType::Bool) => Some(Kind::Bool),
            Some(element) if element.is_signed() => Some(Kind::SignedInteger),
            Some(element) if element.is_unsigned() => Some(Kind::UnsignedInteger),
            Some(element) if element.is_float() => Some(Kind::RealFloating),
            _ => self.custom().and_then(CustomDType::kind),
        };
        match kind {
            Kind::Integral => {
                matches!(own, Some(Kind::SignedInteger | Kind::UnsignedInteger | Kind::Integral))
            }
            Kind::Numeric => own.is_some_and(|own| own != Kind::Bool),
            _ => own == Some(kind),
        }
    }

    /// The tensors that hold an array in a model: what each adds to the array's name, and its type.
    pub(crate) fn tensors(&self) -> Vec<(String, ElementType)> {
        if let Some(element) = self.element() {
            return vec![(String::new(), element)];
        }
        let fields = self.fields();
        let of_field = |(name, dtype): &(String, Self)| {
            let prefix = if fields.len() == 1 { String::new() } else { format!("_{name}") };
            dtype
                .tensors()
                .into_iter()
                .map(move |(suffix, element)| (format!("{prefix}{suffix}"), element))
        };
        fields.iter().flat_map(of_field).collect()
    }
}

impl PartialEq for DType {
    fn eq(&self, other: &Self) -> bool {
        match (self.custom(), other.custom()) {
            (Some(a), Some(b)) => {
                (a as &dyn Any).type_id() == (b as &dyn Any).type_id()
                    && (std::ptr::addr_eq(a, b) || a.name() == b.name() && a.fields() == b.fields())
            }
            _ => self.element() == other.element(),
        }
    }
}

impl Eq for DType {}

impl Hash for DType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.element(), self.custom().map(CustomDType::name)).hash(state);
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Primitive(element) => f.pad(element.name()),
            Repr::Static(definition) => f.pad(&definition.name()),
            Repr::Shared(definition) => f.pad(&definition.name()),
        }
    }
}

impl fmt::Debug for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
