//! Arrays whose operators carry a failure along, so that formulas read as they are printed.

mod arithmetic;
mod slopes;

use smallvec::{SmallVec, smallvec};

use crate::array::{Array, DType, Operand};
use crate::error::Result;
use crate::functions::{self as ox, FloatInfo};

/// A real array, the two parts of a complex one, or the first failure on the way to either.
///
/// A number takes the dtype of the array beside it. Complex arithmetic is the textbook's, without
/// the standard's special cases: linear algebra scales its operands, and a loop's body stays
/// several times smaller. The complex dtypes write those cases out in real terms.
#[derive(Clone)]
pub(crate) struct Term(Result<SmallVec<[Operand; 2]>>);

impl From<Result<Array>> for Term {
    fn from(real: Result<Array>) -> Self {
        Self(real.map(|real| smallvec![real.into()]))
    }
}

impl From<&Array> for Term {
    fn from(array: &Array) -> Self {
        let parts = array.fields();
        if parts.is_empty() { Self::of_parts([array]) } else { Self::of_parts(parts) }
    }
}

impl From<&Self> for Term {
    fn from(term: &Self) -> Self {
        term.clone()
    }
}

impl From<f64> for Term {
    fn from(number: f64) -> Self {
        Self::of_parts([number])
    }
}

impl From<i64> for Term {
    fn from(number: i64) -> Self {
        Self::of_parts([number])
    }
}

impl Term {
    pub(crate) fn of_parts(parts: impl IntoIterator<Item: Into<Operand>>) -> Self {
        Self(Ok(parts.into_iter().map(Into::into).collect()))
    }

    /// A result that nobody asked for. What is computed from it is absent too, and costs nothing.
    pub(crate) fn absent() -> Self {
        Self(Ok(SmallVec::new()))
    }

    pub(crate) fn complex(re: Self, im: Self) -> Self {
        Self(re.0.and_then(|re| Ok(re.into_iter().chain(im.0?).collect())))
    }

    fn operands(&self) -> Result<&[Operand]> {
        self.0.as_deref().map_err(Clone::clone)
    }

    pub(crate) fn parts(&self) -> Result<Vec<Array>> {
        self.operands()?.iter().map(Operand::alone).collect()
    }

    /// The array of a term that is real, or the real part of one that is not.
    pub(crate) fn array(&self) -> Result<Array> {
        self.operands()?[0].alone()
    }

    /// The array that it stands for, rounded to a dtype.
    pub(crate) fn to_dtype(&self, dtype: &DType) -> Result<Array> {
        self.joined()?.cast(dtype)
    }

    /// The real or complex array that it stands for.
    pub(crate) fn joined(&self) -> Result<Array> {
        match &self.parts()?[..] {
            [real] => Ok(real.clone()),
            parts if parts[0].dtype() == DType::FLOAT32 => {
                Array::from_fields(DType::COMPLEX64, parts)
            }
            parts => Array::from_fields(DType::COMPLEX128, parts),
        }
    }

    /// Applies a function to the numbers as a whole, and not to each part.
    pub(crate) fn whole(&self, function: impl FnOnce(&Array) -> Result<Array>) -> Self {
        self.joined()
            .and_then(|x| function(&x))
            .map_or_else(|error| Self(Err(error)), |y| (&y).into())
    }

    pub(crate) fn re(&self) -> Self {
        Self(self.operands().map(|parts| parts.iter().take(1).cloned().collect()))
    }

    pub(crate) fn im(&self) -> Option<Self> {
        Some(Self::of_parts([self.operands().ok()?.get(1)?]))
    }

    /// The same numbers, with an imaginary part.
    pub(crate) fn to_complex(&self) -> Self {
        let im = self.im().unwrap_or_else(|| self.map(|re| ox::zeros_like(re, None)));
        Self::complex(self.re(), im)
    }

    /// Applies a function to each part.
    pub(crate) fn map(&self, function: impl Fn(&Array) -> Result<Array>) -> Self {
        self.each(|part| function(&part.alone()?))
    }

    /// Applies a function to each part and a real term.
    pub(crate) fn with(
        &self,
        real: impl Into<Self>,
        function: impl Fn(&Array, &Array) -> Result<Array>,
    ) -> Self {
        self.zip(real, |part, real| function(&part.alone()?, &real.alone()?))
    }

    fn each(&self, function: impl Fn(Operand) -> Result<Array>) -> Self {
        let result = |part: &Operand| function(part.clone()).map(Operand::from);
        Self(self.operands().and_then(|parts| parts.iter().map(result).collect()))
    }

    /// Like [`with`](Self::with), for a function that gives a number its dtype.
    fn zip(
        &self,
        real: impl Into<Self>,
        function: impl Fn(Operand, Operand) -> Result<Array>,
    ) -> Self {
        match real.into().operands() {
            Ok([]) => Self::absent(),
            Ok([real, ..]) => self.each(|part| function(part, real.clone())),
            Err(error) => Self(Err(error)),
        }
    }

    /// `yes` where this boolean term holds, and the real term `no` elsewhere.
    pub(crate) fn select(&self, yes: impl Into<Self>, no: impl Into<Self>) -> Self {
        yes.into().zip(no, |yes, no| ox::r#where(&self.array()?, yes, no))
    }

    /// A scalar of this dtype.
    pub(crate) fn scalar(&self, number: f64) -> Self {
        self.map(|x| ox::full((), number, x.dtype()))
    }

    /// The limits of this float dtype; after a failure, any will do.
    pub(crate) fn limits(&self) -> FloatInfo {
        let dtype = self.array().map_or(DType::FLOAT64, |x| x.dtype());
        ox::finfo(&dtype).expect("the term holds floats")
    }

    /// Booleans as 0 and 1, and other numbers as they are, in float64.
    pub(crate) fn float(&self) -> Self {
        self.map(|part| part.cast(&DType::FLOAT64))
    }

    /// Zero where a condition does not hold, provided that the numbers there are finite.
    pub(crate) fn only(&self, condition: Self) -> Self {
        self * condition.float()
    }
}

macro_rules! real_functions {
    (unary: $($unary:ident),+; binary: $($binary:ident),+;) => {
        impl Term {
            $(pub(crate) fn $unary(&self) -> Self { self.map(ox::$unary) })+
            $(pub(crate) fn $binary(&self, other: impl Into<Self>) -> Self { self.zip(other, ox::$binary) })+
        }
    };
}

real_functions! {
    unary: abs, asinh, cos, cosh, exp, expm1, floor, isfinite, isinf, isnan, log, log1p, round, sign,
        sin, sinh, sqrt, square;
    binary: atan2, copysign, equal, greater, greater_equal, hypot, less, less_equal, maximum,
        minimum, not_equal, pow, remainder;
}
