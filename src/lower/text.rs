//! Text, which the runtime orders only in Unique, and converts in its own way.

use super::wire::Wire;
use crate::element::ElementType::{self, Bool, F16, F64, I64, Utf8};
use crate::tensor::Tensor;

impl Wire<'_> {
    fn text(self, text: &str) -> Self {
        self.builder.literal(Tensor::scalar(text.to_owned()))
    }

    fn flat(self) -> Self {
        if self.dims().len() == 1 { self } else { self.reshape(self.builder.numbers([-1])) }
    }

    /// A vector of numbers in the shape of `original`.
    fn shaped_like(self, original: Self) -> Self {
        let dims = original.dims();
        let shaped =
            if dims.len() == 1 { self } else { self.reshape(original.sizes(0..dims.len())) };
        shaped.described(&dims)
    }

    /// The position of each item of a vector among the distinct ones, in the order of code points.
    fn flat_ranks(self) -> Self {
        self.node("Unique").emit_all(&[(Utf8, None), (I64, None), (I64, None)])[2]
    }

    /// Numbers that are ordered as the items are.
    pub(super) fn ranks(self) -> Self {
        self.flat().flat_ranks().shaped_like(self)
    }

    /// Numbers that are ordered as the items of both wires are.
    pub(super) fn ranks_with(self, other: Self) -> [Self; 2] {
        // With the one of known size first, the two part at a constant position.
        if self.dims().count().is_none() && other.dims().count().is_some() {
            let [other, own] = other.ranks_with(self);
            return [own, other];
        }
        let count = self.dims().count();
        let first = self.flat().described(&[count].into());
        let ranks = Self::concat(&[first, other.flat()], 0).flat_ranks();
        let bound = |position: i64| self.builder.literal(Tensor::vector(vec![position]));
        let (start, middle, end) = (bound(0), first.sizes(0..1), bound(i64::MAX));
        [(self, [start, middle]), (other, [middle, end])]
            .map(|(original, bounds)| ranks.node("Slice").with(bounds).emit().shaped_like(original))
    }

    pub(super) fn parse(self, to: ElementType) -> Self {
        match to {
            Bool => !self.equal(self.text("")),
            F16 => self.convert(F64).cast(F16),
            _ => self.convert(to),
        }
    }

    /// The runtime writes `1` for true and for 1.0, and `NaN` and `INF`.
    pub(super) fn to_text(self) -> Self {
        let element = self.element();
        if element == Bool {
            return self.choose(self.text("True"), self.text("False"));
        }
        if !element.is_float() {
            return self.convert(Utf8);
        }
        let x = self.cast(F64);
        // From 1e8 on, its 8 digits come with an exponent.
        let is_whole = x.map("Floor").equal(x) & x.abs().less(1e8);
        let finite = x.convert(Utf8) + is_whole.choose(self.text(".0"), self.text(""));
        if self.builder.is_fast() {
            return finite;
        }
        let infinite = x.less(0.0).choose(self.text("-inf"), self.text("inf"));
        x.test("IsNaN").choose(self.text("nan"), x.test("IsInf").choose(infinite, finite))
    }
}
