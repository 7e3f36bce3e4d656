//! Complex numbers, as a real and an imaginary field.
//!
//! Special cases are those of the standard, which takes them from C99. An operand that is real
//! stays so, and meets each part of the other operand alone.

mod arithmetic;
mod convert;
mod derivatives;
mod dispatch;
mod exponential;
mod inverse;
mod logarithm;
mod sequences;

pub use convert::complex;

use std::fmt;

use crate::array::{Array, CustomDType, DType, DTypeSchema, Kind, Operation};
use crate::error::Result;
use crate::functions::{isdtype, logical_or, result_type, zeros};
use crate::term::Term;

/// A complex array that is being computed, as two real terms.
type Parts = num_complex::Complex<Term>;

impl DType {
    /// A complex number whose fields, `real` and `imag`, are `float32`.
    pub const COMPLEX64: Self = Self::from_static(&ComplexDType::Single);
    /// A complex number whose fields, `real` and `imag`, are `float64`.
    pub const COMPLEX128: Self = Self::from_static(&ComplexDType::Double);
}

#[derive(Clone, Copy)]
enum ComplexDType {
    Single,
    Double,
}

impl ComplexDType {
    fn of(dtype: &DType) -> Option<Self> {
        dtype.downcast_ref().copied()
    }

    /// The narrowest that holds a number or a boolean, or `Double` where neither does.
    fn holding(dtype: &DType) -> Option<Self> {
        if !dtype.fields().is_empty() {
            return Self::of(dtype);
        }
        let part = result_type(&[DType::FLOAT32, dtype.clone()], &[]).ok()?;
        Some(if part == DType::FLOAT32 { Self::Single } else { Self::Double })
    }

    /// The narrowest that holds this one and `other`.
    fn join(self, other: &DType) -> Option<Self> {
        Self::holding(other).map(|other| if matches!(self, Self::Single) { other } else { self })
    }

    fn dtype(self) -> DType {
        match self {
            Self::Single => DType::COMPLEX64,
            Self::Double => DType::COMPLEX128,
        }
    }

    fn part(self) -> DType {
        match self {
            Self::Single => DType::FLOAT32,
            Self::Double => DType::FLOAT64,
        }
    }

    fn assemble(self, real: &Array, imag: &Array) -> Result<Array> {
        Array::from_fields(self.dtype(), &[real.astype(self.part())?, imag.astype(self.part())?])
    }
}

impl CustomDType for ComplexDType {
    fn name(&self) -> String {
        match self {
            Self::Single => "complex64".into(),
            Self::Double => "complex128".into(),
        }
    }

    fn fields(&self) -> Vec<(String, DType)> {
        vec![("real".into(), self.part()), ("imag".into(), self.part())]
    }

    fn schema(&self) -> DTypeSchema {
        DTypeSchema::new("onnxarray", self.name().replacen('c', "C", 1))
    }

    fn fmt_item(&self, item: &Array, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [real, imag] = [0, 1].map(|part| match f.precision() {
            Some(precision) => format!("{:.precision$}", item.fields()[part]),
            None => item.fields()[part].to_string(),
        });
        write!(f, "{real}{}{imag}i", if imag.starts_with('-') { "" } else { "+" })
    }

    fn kind(&self) -> Option<Kind> {
        Some(Kind::ComplexFloating)
    }

    fn promote(&self, other: &DType) -> Option<DType> {
        self.join(other).map(Self::dtype)
    }

    fn scalar_dtype(&self, array: &DType, scalar: &DType) -> Option<DType> {
        Self::holding(scalar)?;
        match (Self::of(array), Self::of(scalar)) {
            (Some(array), Some(_)) => Some(array.dtype()),
            (Some(array), None) => Some(array.part()),
            _ if isdtype(array, Kind::RealFloating) => Self::holding(array).map(Self::dtype),
            _ => Self::holding(array).map(|_| DType::COMPLEX128),
        }
    }

    fn cast(&self, x: &Array, to: &DType) -> Result<Option<Array>> {
        if Self::holding(&x.dtype()).is_none() {
            return Ok(None);
        }
        match (&x.fields()[..], Self::of(to)) {
            ([real, imag], Some(to)) => to.assemble(real, imag).map(Some),
            (_, Some(to)) => to.assemble(x, &zeros((), to.part())?).map(Some),
            ([real, imag], None) if *to == DType::BOOL => {
                logical_or(real.astype(DType::BOOL)?, imag.astype(DType::BOOL)?).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn apply(&self, operation: &Operation, operands: &[Array]) -> Result<Option<Array>> {
        let common = operands.iter().try_fold(*self, |common, x| common.join(&x.dtype()));
        common.map_or(Ok(None), |common| common.compute(operation, operands))
    }
}
