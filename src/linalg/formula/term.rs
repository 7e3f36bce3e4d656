//! An array, real or complex, in a formula.

use smallvec::{SmallVec, smallvec};

use crate::array::{Array, DType, Operand};
use crate::error::Result;
use crate::functions as ox;

/// A real array, or the two parts of a complex one.
///
/// Its complex arithmetic is the textbook's, without the standard's special cases: the methods
/// scale their operands, and a loop's body stays several times smaller. A term keeps the first
/// failure on the way to it, so that a method reads as its formulas.
#[derive(Clone)]
pub(in crate::linalg) struct Term(pub(super) Result<SmallVec<[Array; 2]>>);

impl From<Result<Array>> for Term {
    fn from(real: Result<Array>) -> Self {
        Self(real.map(|real| smallvec![real]))
    }
}

impl From<&Array> for Term {
    fn from(array: &Array) -> Self {
        let parts = array.fields();
        Self(Ok(if parts.is_empty() { smallvec![array.clone()] } else { parts.into() }))
    }
}

impl From<&Self> for Term {
    fn from(term: &Self) -> Self {
        term.clone()
    }
}

impl From<f64> for Term {
    fn from(number: f64) -> Self {
        Operand::from(number).alone().into()
    }
}

impl From<i64> for Term {
    fn from(number: i64) -> Self {
        Operand::from(number).alone().into()
    }
}

impl Term {
    /// A result that nobody asked for. What is computed from it is absent too, and costs nothing.
    pub(in crate::linalg) fn absent() -> Self {
        Self(Ok(SmallVec::new()))
    }

    pub(in crate::linalg) fn complex(re: Self, im: Self) -> Self {
        Self(re.0.and_then(|re| Ok(re.into_iter().chain(im.0?).collect())))
    }

    pub(in crate::linalg) fn parts(&self) -> Result<&[Array]> {
        self.0.as_deref().map_err(Clone::clone)
    }

    /// The array of a term that is real, or the real part of one that is not.
    pub(in crate::linalg) fn array(&self) -> Result<&Array> {
        Ok(&self.parts()?[0])
    }

    /// The array that it stands for, rounded to a dtype.
    pub(in crate::linalg) fn to_dtype(&self, dtype: &DType) -> Result<Array> {
        match self.parts()? {
            [re, im] => Array::from_fields(DType::COMPLEX128, &[re.clone(), im.clone()])?,
            parts => parts[0].clone(),
        }
        .cast(dtype)
    }

    pub(in crate::linalg) fn re(&self) -> Self {
        Self(self.parts().map(|parts| parts.iter().take(1).cloned().collect()))
    }

    pub(in crate::linalg) fn im(&self) -> Option<Self> {
        self.parts().ok()?.get(1).map(Self::from)
    }

    /// The same numbers, with an imaginary part.
    pub(in crate::linalg) fn to_complex(&self) -> Self {
        let im = self.im().unwrap_or_else(|| self.map(|re| ox::zeros_like(re, None)));
        Self::complex(self.re(), im)
    }

    /// Applies a function to each part.
    pub(in crate::linalg) fn map(&self, function: impl Fn(&Array) -> Result<Array>) -> Self {
        Self(self.parts().and_then(|parts| parts.iter().map(function).collect()))
    }

    /// Applies a function to each part and a real term.
    pub(in crate::linalg) fn with(
        &self,
        real: impl Into<Self>,
        function: impl Fn(&Array, &Array) -> Result<Array>,
    ) -> Self {
        match real.into().0.as_deref() {
            Ok([]) => Self::absent(),
            Ok([real, ..]) => self.map(|part| function(part, real)),
            Err(error) => Self(Err(error.clone())),
        }
    }

    /// `yes` where this boolean term holds, and the real term `no` elsewhere.
    pub(in crate::linalg) fn select(&self, yes: impl Into<Self>, no: impl Into<Self>) -> Self {
        yes.into().with(no, |yes, no| ox::r#where(self.array()?, yes, no))
    }

    /// Booleans as 0 and 1, and other numbers as they are, in float64.
    pub(in crate::linalg) fn float(&self) -> Self {
        self.map(|part| part.cast(&DType::FLOAT64))
    }

    /// Zero where a condition does not hold, provided that the numbers there are finite.
    pub(in crate::linalg) fn only(&self, condition: Self) -> Self {
        self * condition.float()
    }
}

macro_rules! real_functions {
    (unary: $($unary:ident),+; binary: $($binary:ident),+;) => {
        impl Term {
            $(pub(in crate::linalg) fn $unary(&self) -> Self { self.map(ox::$unary) })+

            $(pub(in crate::linalg) fn $binary(&self, other: impl Into<Self>) -> Self {
                self.with(other, |x, y| ox::$binary(x, y))
            })+
        }
    };
}

real_functions! {
    unary: abs, floor, isfinite, log, round, sign, sqrt;
    binary: equal, greater, greater_equal, less, less_equal, logical_and, maximum, minimum,
        not_equal, pow, remainder;
}
