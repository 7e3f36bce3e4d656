//! Items of any dtype that may be null. It uses the crate's public interface alone.

mod aggregate;
mod elementwise;
mod option;

use std::fmt;

use crate::{
    Array, CustomDType, DType, DTypeSchema, Error, ErrorKind, Kind, Operand, Operation, Result,
    isdtype, logical_or, result_type, r#where, zeros,
};

/// Its fields are the values and where they are null. The value under a null may be anything, so
/// whatever could fail on it or show it replaces it first.
struct Nullable(DType);

macro_rules! nullables {
    ($($name:ident = $inner:ident;)+) => {
        impl DType {$(
            #[doc = concat!("[`", stringify!($inner), "`](Self::", stringify!($inner), ") or null.")]
            pub const $name: Self = {
                static DEFINITION: Nullable = Nullable(DType::$inner);
                Self::from_static(&DEFINITION)
            };
        )+}
    };
}

nullables! {
    NBOOL = BOOL;
    NINT8 = INT8;
    NINT16 = INT16;
    NINT32 = INT32;
    NINT64 = INT64;
    NUINT8 = UINT8;
    NUINT16 = UINT16;
    NUINT32 = UINT32;
    NUINT64 = UINT64;
    NFLOAT16 = FLOAT16;
    NBFLOAT16 = BFLOAT16;
    NFLOAT32 = FLOAT32;
    NFLOAT64 = FLOAT64;
    NUTF8 = UTF8;
}

impl DType {
    /// The dtype whose items are those of this one, or null. A nullable dtype is its own.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(DType::INT8.nullable(), DType::NINT8);
    /// assert_eq!(asarray([Some(1_i8), None])?.dtype(), DType::NINT8);
    /// # Ok::<(), ox::Error>(())
    /// ```
    #[must_use]
    pub fn nullable(&self) -> Self {
        if self.is_nullable() { self.clone() } else { Self::new(Nullable(self.clone())) }
    }

    /// Whether items may be null. NaN and NaT are not nulls.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert!(DType::NUTF8.is_nullable() && !DType::FLOAT64.is_nullable());
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn is_nullable(&self) -> bool {
        self.downcast_ref::<Nullable>().is_some()
    }

    /// The dtype of the items that are not null.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(DType::NBOOL.non_nullable(), DType::BOOL);
    /// # Ok::<(), ox::Error>(())
    /// ```
    #[must_use]
    pub fn non_nullable(&self) -> Self {
        self.downcast_ref::<Nullable>().map_or(self, |nullable| &nullable.0).clone()
    }
}

/// The values of an array of any dtype, and where they are null if they can be.
pub(super) fn split(x: &Array) -> (Array, Option<Array>) {
    match &x.fields()[..] {
        [values, null] if x.dtype().is_nullable() => (values.clone(), Some(null.clone())),
        _ => (x.clone(), None),
    }
}

/// An array of any dtype, with nulls where `null` holds and where it has them already.
pub(super) fn join(x: &Array, null: &Array) -> Result<Array> {
    let (values, own) = split(x);
    let null = own.map_or_else(|| Ok(null.clone()), |own| logical_or(own, null))?;
    Array::from_fields(x.dtype().nullable(), &[values, null])
}

/// The values, with `filler` in their dtype under each null.
fn filled(x: &Array, filler: impl Into<Operand>) -> Result<Array> {
    match split(x) {
        (values, Some(null)) => r#where(&null, crate::full((), filler, values.dtype())?, values),
        (values, None) => Ok(values),
    }
}

/// The values, with zero in every field under each null.
fn zeroed(x: &Array) -> Result<Array> {
    filled(x, zeros((), x.dtype().non_nullable())?)
}

/// Whether the dtype is one of ours, whose functions take any bits that its fields can hold.
fn takes_any_value(dtype: &DType) -> bool {
    dtype.fields().is_empty()
        || isdtype(dtype, Kind::ComplexFloating)
        || dtype.time_unit().is_some()
}

/// The values of `x` as `to`, whatever is under its nulls.
fn converted(x: &Array, to: &DType) -> Result<Array> {
    let from = x.dtype().non_nullable();
    let values = if !x.dtype().is_nullable() || from == *to {
        split(x).0
    } else if from == DType::UTF8 {
        // The text of the target's zero is text that converts.
        zeros((), to.clone())?.astype(from).map_or_else(|_| zeroed(x), |text| filled(x, text))?
    } else if takes_any_value(&from) && takes_any_value(to) {
        split(x).0
    } else {
        zeroed(x)?
    };
    values.astype(to.clone())
}

impl CustomDType for Nullable {
    fn name(&self) -> String {
        format!("n{}", self.0)
    }

    fn fields(&self) -> Vec<(String, DType)> {
        vec![("values".into(), self.0.clone()), ("null".into(), DType::BOOL)]
    }

    fn schema(&self) -> DTypeSchema {
        let mut schema = self.0.schema();
        schema.type_name.insert(0, 'N');
        // ndonnx has times, but no nullable ones.
        if self.0.time_unit().is_some() {
            schema.author = "onnxarray".into();
        }
        schema
    }

    fn precedence(&self) -> i32 {
        i32::MAX
    }

    fn promote(&self, other: &DType) -> Option<DType> {
        Some(result_type(&[self.0.clone(), other.non_nullable()], &[]).ok()?.nullable())
    }

    fn scalar_dtype(&self, array: &DType, scalar: &DType) -> Option<DType> {
        let dtype = array.non_nullable().for_scalar(&scalar.non_nullable());
        Some(if scalar.is_nullable() { dtype.nullable() } else { dtype })
    }

    fn cast(&self, x: &Array, to: &DType) -> Result<Option<Array>> {
        if to.is_nullable() {
            let null = split(x).1.map_or_else(|| zeros((), DType::BOOL), Ok)?;
            return join(&converted(x, &to.non_nullable())?, &null).map(Some);
        }
        // Another dtype may have a place for nulls, as times have in NaT.
        if !to.fields().is_empty() {
            return Ok(None);
        }
        let advice = format!("use fill_null first, or convert to {}", to.nullable());
        Err(Error::new(ErrorKind::DType, format!("{to} cannot hold a null; {advice}")))
    }

    fn apply(&self, operation: &Operation, operands: &[Array]) -> Result<Option<Array>> {
        match operation {
            Operation::Elementwise(function) => elementwise::apply(*function, operands).map(Some),
            Operation::Where => {
                let (condition, null) = self.parts(&operands[0]);
                join(&r#where(&condition, &operands[1], &operands[2])?, &null).map(Some)
            }
            Operation::MatMul => aggregate::product(&operands[0], &operands[1]).map(Some),
            _ => aggregate::apply(operation, &operands[0], &self.parts(&operands[0]).1),
        }
    }

    fn split_missing(&self, x: &Array) -> Option<(Array, Array)> {
        Some(self.parts(x))
    }

    fn join_missing(&self, items: &Array, missing: &Array) -> Result<Option<Array>> {
        join(items, missing).map(Some)
    }

    fn fmt_item(&self, item: &Array, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (value, null) = self.parts(item);
        if null.item().map_err(|_| fmt::Error)? {
            f.write_str("null")
        } else {
            fmt::Display::fmt(&value, f)
        }
    }
}

impl Nullable {
    /// The values and the nulls of an array of this dtype.
    fn parts(&self, x: &Array) -> (Array, Array) {
        let (values, null) = split(x);
        (values, null.expect("the array has this dtype"))
    }
}
