//! Rust's operators on wires, emitted so that the runtime's optimizer leaves their results alone.
//!
//! The optimizer drops `x + c` and `x - c` when a lone constant is 0 as a float32, and `x * c` and
//! `x / c` when it is 1 as a float32. It also turns `(1 / x) * y` into `y / x`.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Sub};

use super::facts::Facts;
use super::kernels;
use super::wire::{Operand, Wire};
use crate::element::ElementType::{Bool, F32, F64, Utf8};

impl<'b> Wire<'b> {
    fn plus(self, other: Self) -> Self {
        if self.element() == Utf8 {
            return self.zip("StringConcat", other);
        }
        for (x, c) in [(self, other), (other, self)] {
            if c.scalar().is_some_and(|c| {
                c == 0.0 && (c.is_sign_negative() || !x.may_be(Facts::NEGATIVE_ZERO))
            }) {
                return x;
            }
        }
        let is_at_risk =
            self.element().is_float() && (self.may_pass_for(0.0) || other.may_pass_for(0.0));
        self.zip(if is_at_risk { "Sum" } else { "Add" }, other)
    }

    fn minus(self, other: Self) -> Self {
        if other.may_pass_for(0.0) && (self.element().is_float() || other.scalar().is_some()) {
            return self + -other;
        }
        self.zip("Sub", other)
    }

    fn times(self, other: Self) -> Self {
        if self.may_be_lone_constant() && !other.may_be_lone_constant() {
            other.scaled("Mul", self)
        } else {
            self.scaled("Mul", other)
        }
    }

    /// Division that truncates integers. The caller has ruled out divisors that trap.
    fn over(self, other: Self) -> Self {
        match self.scalar() {
            Some(1.0) if self.element().is_float() => other.map("Reciprocal"),
            _ if self.may_pass_for(1.0) => self.scaled("Div", other).barrier(),
            _ => self.scaled("Div", other),
        }
    }

    fn scaled(self, operator: &'static str, factor: Self) -> Self {
        if factor.scalar() == Some(1.0) {
            return self;
        }
        if !factor.may_be_lone_constant() {
            return self.zip(operator, factor);
        }
        // The factor would move into a MatMul as a float32 (1.26), and lose its rank there (1.22).
        let survives_fusion = self.element() == F32
            && factor.scalar().is_some_and(|factor| (factor as f32).is_normal())
            && self.made_by("MatMul").is_none_or(|[a, b]| super::matmul::has_terms(a, b));
        let x = if self.comes_from("MatMul") && !survives_fusion { self.barrier() } else { self };
        match factor.tensor() {
            _ if x.element() != F64 || !factor.may_pass_for(1.0) => x.zip(operator, factor),
            Some(_) => -x.zip(operator, -factor),
            // Only the optimizer will know the factor, so neither sign of it is safe.
            None => x
                .zip(operator, -factor.abs())
                .zip("Mul", factor.sign_bit().choose(1.0, x.like(-1.0))),
        }
    }

    /// Whether the optimizer may take this for the constant `number`.
    fn may_pass_for(self, number: f32) -> bool {
        self.may_be_lone_constant() && !self.is_always(|item| item as f32 != number)
    }

    pub(super) fn abs(self) -> Self {
        // Even a NaN may carry a sign.
        if self.may_be(Facts::SIGNED | Facts::NAN) { self.map("Abs") } else { self }
    }

    pub(super) fn sqrt(self) -> Self {
        self.map("Sqrt")
    }

    pub(super) fn maximum(self, other: impl Operand<'b>) -> Self {
        self.extreme("Max", "Greater", other.beside(self))
    }

    pub(super) fn minimum(self, other: impl Operand<'b>) -> Self {
        let high = other.beside(self);
        // Clip ignores a bound that is NaN, which fails this comparison.
        if let Some([x, low]) = self.made_by("Max")
            && let (Some(least), Some(most)) = (low.scalar(), high.scalar())
            && least < most
        {
            return x.elementwise("Clip", [low, high]).emit();
        }
        self.extreme("Min", "Less", high)
    }

    pub(super) fn clamp(self, low: f64, high: f64) -> Self {
        self.maximum(low).minimum(high)
    }

    fn extreme(self, operator: &'static str, wins: &'static str, other: Self) -> Self {
        if kernels::has(operator, kernels::carrier(operator, self.element())) {
            self.zip(operator, other)
        } else {
            self.compare(wins, other).choose(self, other)
        }
    }

    fn bitwise(self, logical: &'static str, bitwise: &'static str, other: Self) -> Self {
        self.zip(if self.element() == Bool { logical } else { bitwise }, other)
    }
}

macro_rules! operators {
    ($($operator:ident::$method:ident => |$x:ident, $y:ident| $result:expr;)+) => {$(
        impl<'b, T: Operand<'b>> $operator<T> for Wire<'b> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                let ($x, $y) = (self, other.beside(self));
                $result
            }
        }

        impl<'b> $operator<Wire<'b>> for f64 {
            type Output = Wire<'b>;

            fn $method(self, other: Wire<'b>) -> Wire<'b> { self.beside(other).$method(other) }
        }
    )+};
}

operators! {
    Add::add => |x, y| x.plus(y);
    Sub::sub => |x, y| x.minus(y);
    Mul::mul => |x, y| x.times(y);
    Div::div => |x, y| x.over(y);
    BitAnd::bitand => |x, y| x.bitwise("And", "BitwiseAnd", y);
    BitOr::bitor => |x, y| x.bitwise("Or", "BitwiseOr", y);
    BitXor::bitxor => |x, y| x.bitwise("Xor", "BitwiseXor", y);
}

impl Neg for Wire<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        let negated = |tensor: crate::tensor::Tensor| {
            tensor.cast(F64)?.map(|x: &f64| -x)?.cast(self.element())
        };
        match self
            .tensor()
            .filter(|_| self.element().is_float() || self.is_always(|x| x == 0.0))
            .map(negated)
        {
            Some(Ok(tensor)) => self.builder.constant(tensor),
            _ if kernels::has("Neg", self.element()) => {
                self.made_by("Neg").map_or_else(|| self.map("Neg"), |[x]| x)
            }
            _ => self.like(0.0).zip("Sub", self),
        }
    }
}

impl Not for Wire<'_> {
    type Output = Self;

    fn not(self) -> Self {
        let operator = if self.element() == Bool { "Not" } else { "BitwiseNot" };
        self.made_by(operator).map_or_else(|| self.map(operator), |[x]| x)
    }
}
