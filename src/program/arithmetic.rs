//! Elementwise operators on wires, as Rust's operators where there are such.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Sub};

use super::facts::Facts;
use super::graph::Hint;
use super::wire::{Operand, PendingNode, Wire};
use crate::element::ElementType::{self, Bool, F64, Utf8};
use crate::tensor::Tensor;

impl<'b> Wire<'b> {
    fn plus(self, other: Self) -> Self {
        let changes_nothing = |x: Self, addend: Self| {
            let keeps_zeros =
                |zero: f64| zero.is_sign_negative() || !x.may_be(Facts::NEGATIVE_ZERO);
            addend.scalar().is_some_and(|addend| addend == 0.0 && keeps_zeros(addend))
        };
        match self.element() {
            Utf8 => self.zip("StringConcat", other),
            _ if changes_nothing(self, other) => self,
            _ if changes_nothing(other, self) => other,
            _ => self.zip("Add", other),
        }
    }

    fn minus(self, other: Self) -> Self {
        if other.scalar() == Some(0.0) { self + -other } else { self.zip("Sub", other) }
    }

    fn times(self, other: Self) -> Self {
        match (self.scalar(), other.scalar()) {
            (_, Some(1.0)) => self,
            (Some(1.0), _) => other,
            (Some(_), None) => other.zip("Mul", self),
            _ => self.zip("Mul", other),
        }
    }

    /// Division that truncates integers. The caller has ruled out divisors that trap.
    fn over(self, other: Self) -> Self {
        match (self.scalar(), other.scalar()) {
            (_, Some(1.0)) => self,
            (Some(1.0), _) if self.element().is_float() => other.map("Reciprocal"),
            _ => self.zip("Div", other),
        }
    }

    fn bitwise(self, logical: &'static str, bitwise: &'static str, other: Self) -> Self {
        if self.element() != Bool {
            return self.zip(bitwise, other);
        }
        let neutral = f64::from(logical == "And");
        let keeps = |x: Self, y: Self| y.is_always(|flag| flag == neutral) && y.is_within(&[x]);
        if keeps(self, other) { self } else { self.zip(logical, other) }
    }

    pub(crate) fn abs(self) -> Self {
        // Even a NaN may carry a sign.
        if self.may_be(Facts::SIGNED | Facts::NAN) { self.map("Abs") } else { self }
    }

    pub(crate) fn sqrt(self) -> Self {
        self.map("Sqrt")
    }

    pub(crate) fn maximum(self, other: impl Operand<'b>) -> Self {
        self.zip("Max", other)
    }

    pub(crate) fn minimum(self, other: impl Operand<'b>) -> Self {
        self.zip("Min", other)
    }

    /// Limits it to scalar bounds that are numbers and ascend.
    pub(crate) fn clamp(self, low: impl Operand<'b>, high: impl Operand<'b>) -> Self {
        self.elementwise("Clip", [low.beside(self), high.beside(self)]).emit()
    }

    pub(crate) fn compare(self, operator: &'static str, other: impl Operand<'b>) -> Self {
        self.elementwise(operator, [other.beside(self)]).typed(Bool).emit()
    }

    pub(crate) fn equal(self, other: impl Operand<'b>) -> Self {
        self.compare("Equal", other)
    }

    pub(crate) fn less(self, other: impl Operand<'b>) -> Self {
        self.compare("Less", other)
    }

    pub(crate) fn greater(self, other: impl Operand<'b>) -> Self {
        self.compare("Greater", other)
    }

    /// `if self { yes } else { no }`.
    pub(crate) fn select(self, yes: impl Operand<'b>, no: Self) -> Self {
        self.pending_where(yes, no).emit()
    }

    /// Like [`select`](Self::select), where only `no` has zeros whose sign matters.
    pub(crate) fn choose(self, yes: impl Operand<'b>, no: Self) -> Self {
        self.pending_where(yes, no).hint(Hint::PlainFirstBranch).emit()
    }

    fn pending_where(self, yes: impl Operand<'b>, no: Self) -> PendingNode<'b> {
        self.elementwise("Where", [yes.beside(no), no]).typed(no.element())
    }

    /// ONNX's Cast. That of a small numeric constant is computed, and a lossless one is skipped.
    pub(crate) fn cast(self, to: ElementType) -> Self {
        let from = self.element();
        if from == to {
            return self;
        }
        if from != Utf8 && to != Utf8 {
            if let Some(Ok(tensor)) = self.tensor().map(|tensor| tensor.cast(to)) {
                return self.builder.constant(tensor);
            }
            if let Some([source]) = self.made_by("Cast")
                && from.holds(source.element())
            {
                return source.cast(to);
            }
        }
        self.elementwise("Cast", []).int("to", to.code()).typed(to).emit()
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
        let element = self.element();
        let negated = |tensor: Tensor| tensor.cast(F64)?.map(|x: &f64| -x)?.cast(element);
        let is_exact = element.is_float() || self.is_always(|x| x == 0.0);
        match self.tensor().filter(|_| is_exact).map(negated) {
            Some(Ok(tensor)) => self.builder.constant(tensor),
            _ if element.is_unsigned() => self.like(0.0).zip("Sub", self),
            _ => self.made_by("Neg").map_or_else(|| self.map("Neg"), |[x]| x),
        }
    }
}

impl Not for Wire<'_> {
    type Output = Self;

    fn not(self) -> Self {
        let operator = if self.element() == Bool { "Not" } else { "BitwiseNot" };
        let undone = self.made_by(operator).map(|[x]| x);
        undone.or_else(|| self.opposite_test()).unwrap_or_else(|| self.map(operator))
    }
}
