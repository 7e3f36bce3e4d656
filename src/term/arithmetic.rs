//! Real and complex arithmetic on terms, and their operators.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::Term;
use crate::array::{Array, Operand};
use crate::error::Result;
use crate::functions as ox;

impl Term {
    fn plus(&self, other: &Self) -> Self {
        let re = self.re().zip(other.re(), ox::add);
        match (self.im(), other.im()) {
            (None, None) => re,
            (Some(x), Some(y)) => Self::complex(re, x + y),
            (Some(im), None) | (None, Some(im)) => {
                let im = im.with(&re, |im, re| im.expand(&re.dynamic_shape()));
                Self::complex(re, im)
            }
        }
    }

    fn minus(&self, other: &Self) -> Self {
        match (self.im(), other.im()) {
            (None, None) => self.zip(other, ox::subtract),
            (Some(x), Some(y)) => Self::complex(self.re() - other.re(), x - y),
            _ => self + -other,
        }
    }

    /// Extends a product of real arrays to complex ones.
    pub(crate) fn product(
        &self,
        other: &Self,
        real: fn(Operand, Operand) -> Result<Array>,
    ) -> Self {
        let by_re = self.zip(other, real);
        let Some(im) = other.im() else { return by_re };
        let by_im = self.zip(im, real);
        match (by_re.im(), by_im.im()) {
            (Some(im_re), Some(im_im)) => Self::complex(by_re.re() - im_im, by_im.re() + im_re),
            _ => Self::complex(by_re, by_im),
        }
    }

    fn times(&self, other: &Self) -> Self {
        self.product(other, ox::multiply)
    }

    fn over(&self, other: &Self) -> Self {
        if other.im().is_none() {
            return self.zip(other, ox::divide);
        }
        // Only a number of size 1 is squared, so nothing overflows unless the quotient does.
        let size = other.size();
        let direction = other / &size;
        self * (direction.conj() / direction.norm_squared()) / size
    }

    fn and(&self, other: &Self) -> Self {
        self.zip(other, ox::logical_and)
    }

    fn or(&self, other: &Self) -> Self {
        self.zip(other, ox::logical_or)
    }

    pub(crate) fn conj(&self) -> Self {
        self.im().map_or_else(|| self.clone(), |im| Self::complex(self.re(), -im))
    }

    /// Combines the two parts, if there are two.
    pub(crate) fn merge(&self, combine: impl FnOnce(Self, Self) -> Self) -> Self {
        self.im().map_or_else(|| self.clone(), |im| combine(self.re(), im))
    }

    /// `|re| + |im|`, which stands in for the modulus where a factor of √2 does not matter.
    pub(crate) fn size(&self) -> Self {
        self.abs().merge(Add::add)
    }

    pub(crate) fn norm_squared(&self) -> Self {
        self.map(|part| ox::multiply(part, part)).merge(Add::add)
    }

    pub(crate) fn modulus(&self) -> Self {
        self.abs().merge(|re, im| re.hypot(im))
    }
}

macro_rules! operators {
    ($own:ty) => {
        operators!($own: Add::add => plus, Sub::sub => minus, Mul::mul => times,
            Div::div => over, BitAnd::bitand => and, BitOr::bitor => or);

        impl Neg for $own {
            type Output = Term;

            fn neg(self) -> Term { self.map(ox::negative) }
        }

        impl Not for $own {
            type Output = Term;

            fn not(self) -> Term { self.map(ox::logical_not) }
        }

        impl Sub<$own> for f64 {
            type Output = Term;

            fn sub(self, other: $own) -> Term { Term::from(self) - other }
        }
    };
    ($own:ty: $($operator:ident::$method:ident => $function:ident),+) => {$(
        impl<T: Into<Term>> $operator<T> for $own {
            type Output = Term;

            fn $method(self, other: T) -> Term { self.$function(&other.into()) }
        }
    )+};
}

operators!(Term);
operators!(&Term);
