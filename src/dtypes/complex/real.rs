//! Real arrays whose operators carry a failure along, so that formulas read as they are printed.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use num_complex::Complex;

use crate::array::{Array, DType, Operand};
use crate::error::Result;
use crate::functions::{self, FloatInfo};

/// An array of floats or booleans, or the first failure on the way to it.
#[derive(Clone)]
pub(super) struct Real(pub(super) Result<Array>);

/// A complex array that is being computed.
pub(super) type Parts = Complex<Real>;

/// A [`Real`], or a number that takes the dtype of the one beside it.
pub(super) trait Term {
    fn operand(self) -> Result<Operand>;
}

impl Term for Real {
    fn operand(self) -> Result<Operand> {
        self.0.map(Into::into)
    }
}

impl Term for &Real {
    fn operand(self) -> Result<Operand> {
        self.clone().operand()
    }
}

impl Term for f64 {
    fn operand(self) -> Result<Operand> {
        Ok(self.into())
    }
}

fn zip(x: impl Term, y: impl Term, function: fn(Operand, Operand) -> Result<Array>) -> Real {
    Real(x.operand().and_then(|x| function(x, y.operand()?)))
}

macro_rules! methods {
    (unary: $($unary:ident)+; binary: $($binary:ident)+;) => {
        impl Real {
            $(pub(super) fn $unary(&self) -> Self { self.map(functions::$unary) })+
            $(pub(super) fn $binary(&self, other: impl Term) -> Self { zip(self, other, functions::$binary) })+
        }
    };
}

methods! {
    unary: abs asinh cos cosh exp expm1 isfinite isinf isnan log log1p round sign sin sinh sqrt square;
    binary: atan2 copysign equal greater hypot less maximum minimum;
}

impl Real {
    pub(super) fn map(&self, function: impl FnOnce(&Array) -> Result<Array>) -> Self {
        Self(self.0.as_ref().map_err(Clone::clone).and_then(function))
    }

    /// `if self { yes } else { no }`.
    pub(super) fn select(&self, yes: impl Term, no: impl Term) -> Self {
        self.map(|condition| functions::r#where(condition, yes.operand()?, no.operand()?))
    }

    /// A scalar of this dtype.
    pub(super) fn like(&self, number: f64) -> Self {
        self.map(|x| functions::full((), number, x.dtype()))
    }

    /// The limits of this dtype; after a failure, any will do.
    pub(super) fn limits(&self) -> FloatInfo {
        let dtype = self.0.as_ref().map_or(DType::FLOAT64, Array::dtype);
        functions::finfo(&dtype).expect("the parts of a complex number are floats")
    }
}

macro_rules! operators {
    ($($operator:ident::$method:ident => $function:ident),+) => {$(
        operators!(@impl $operator::$method => $function:
            [T: Term] Real, T; [T: Term] &Real, T; [] f64, Real; [] f64, &Real;);
    )+};
    (@impl $operator:ident::$method:ident => $function:ident: $([$($generics:tt)*] $left:ty, $right:ty;)+) => {$(
        impl<$($generics)*> $operator<$right> for $left {
            type Output = Real;

            fn $method(self, other: $right) -> Real { zip(self, other, functions::$function) }
        }
    )+};
    (@unary $($operator:ident::$method:ident for $operand:ty => $function:ident),+) => {$(
        impl $operator for $operand {
            type Output = Real;

            fn $method(self) -> Real { self.map(functions::$function) }
        }
    )+};
}

operators!(Add::add => add, Sub::sub => subtract, Mul::mul => multiply, Div::div => divide);
operators!(BitAnd::bitand => logical_and, BitOr::bitor => logical_or);
operators!(@unary Neg::neg for Real => negative, Neg::neg for &Real => negative);
operators!(@unary Not::not for Real => logical_not);
