//! Real and complex arithmetic on terms, and exact scaling by powers of two.

use std::f64::consts::LOG2_E;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::Term;
use crate::array::Array;
use crate::error::Result;
use crate::functions as ox;

impl Term {
    fn plus(&self, other: &Self) -> Self {
        let add = |x: &Self, y: Self| x.with(y, |x, y| ox::add(x, y));
        let re = add(&self.re(), other.re());
        match (self.im(), other.im()) {
            (None, None) => re,
            (Some(x), Some(y)) => Self::complex(re, add(&x, y)),
            (Some(im), None) | (None, Some(im)) => {
                let im = im.with(&re, |im, re| im.expand(&re.dynamic_shape()));
                Self::complex(re, im)
            }
        }
    }

    fn minus(&self, other: &Self) -> Self {
        let subtract = |x: Self, y: Self| x.with(y, |x, y| ox::subtract(x, y));
        match (self.im(), other.im()) {
            (None, None) => subtract(self.re(), other.re()),
            (Some(x), Some(y)) => Self::complex(subtract(self.re(), other.re()), subtract(x, y)),
            _ => self + -other,
        }
    }

    /// Extends a product of real arrays to complex ones.
    pub(super) fn product(&self, other: &Self, real: fn(&Array, &Array) -> Result<Array>) -> Self {
        let by_re = self.with(other, real);
        let Some(im) = other.im() else { return by_re };
        let by_im = self.with(im, real);
        match (by_re.im(), by_im.im()) {
            (Some(im_re), Some(im_im)) => Self::complex(by_re.re() - im_im, by_im.re() + im_re),
            _ => Self::complex(by_re, by_im),
        }
    }

    fn times(&self, other: &Self) -> Self {
        self.product(other, |x, y| ox::multiply(x, y))
    }

    fn over(&self, other: &Self) -> Self {
        if other.im().is_none() {
            return self.with(other, |x, y| ox::divide(x, y));
        }
        // Only a number of size 1 is squared, so nothing overflows unless the quotient does.
        let size = other.size();
        let direction = other / &size;
        self * (direction.conj() / direction.norm_squared()) / size
    }

    pub(in crate::linalg) fn conj(&self) -> Self {
        self.im().map_or_else(|| self.clone(), |im| Self::complex(self.re(), -im))
    }

    /// Combines the two parts, if there are two.
    pub(in crate::linalg) fn merge(&self, combine: impl FnOnce(Self, Self) -> Self) -> Self {
        self.im().map_or_else(|| self.clone(), |im| combine(self.re(), im))
    }

    /// `|re| + |im|`, which stands in for the modulus where a factor of √2 does not matter.
    pub(in crate::linalg) fn size(&self) -> Self {
        self.abs().merge(Add::add)
    }

    pub(in crate::linalg) fn norm_squared(&self) -> Self {
        self.map(|part| ox::multiply(part, part)).merge(Add::add)
    }

    pub(in crate::linalg) fn modulus(&self) -> Self {
        self.abs().merge(|re, im| re.with(im, |re, im| ox::hypot(re, im)))
    }

    /// A divisor, with 1 in place of 0.
    pub(in crate::linalg) fn or_one(&self) -> Self {
        self + self.size().equal(0.0).float()
    }

    /// -1 below zero, and otherwise 1.
    pub(in crate::linalg) fn side(&self) -> Self {
        self.less(0.0).select(-1.0, 1.0)
    }

    pub(in crate::linalg) fn clamp(&self, low: f64, high: f64) -> Self {
        self.maximum(low).minimum(high)
    }

    /// The base 2 logarithm, to a few ULP.
    pub(in crate::linalg) fn log2(&self) -> Self {
        self.log() * LOG2_E
    }

    /// The exponent of the power of two nearest to a magnitude. Zero has the least.
    pub(in crate::linalg) fn exponent(&self) -> Self {
        self.log2().round().clamp(-1074.0, 1024.0)
    }

    pub(in crate::linalg) fn exp2(&self) -> Self {
        Self::from(2.0).pow(self)
    }

    /// Multiplies by two to a whole power, which by itself may be out of range.
    pub(in crate::linalg) fn shifted(&self, exponent: &Self) -> Self {
        let exponent = exponent.clamp(-2046.0, 2046.0);
        let half = (&exponent * 0.5).floor();
        self * half.exp2() * (exponent - half).exp2()
    }
}

macro_rules! operators {
    ($($operator:ident::$method:ident => $function:ident;)+) => {$(
        impl<T: Into<Term>> $operator<T> for &Term {
            type Output = Term;

            fn $method(self, other: T) -> Term { self.$function(&other.into()) }
        }

        impl<T: Into<Term>> $operator<T> for Term {
            type Output = Term;

            fn $method(self, other: T) -> Term { self.$function(&other.into()) }
        }
    )+};
}

operators! {
    Add::add => plus;
    Sub::sub => minus;
    Mul::mul => times;
    Div::div => over;
}

impl Neg for &Term {
    type Output = Term;

    fn neg(self) -> Term {
        self.map(ox::negative)
    }
}

impl Neg for Term {
    type Output = Self;

    fn neg(self) -> Self {
        -&self
    }
}
