//! Conversions between element types.

use std::f64::consts::LN_2;

use super::wire::Wire;
use crate::element::ElementType::{self, F16, F32, F64, I64, U64, Utf8};

impl Wire<'_> {
    pub(super) fn cast(self, to: ElementType) -> Self {
        let from = self.element();
        if from == to {
            return self;
        }
        if from == Utf8 {
            return self.parse(to);
        }
        if to == Utf8 {
            return self.to_text();
        }
        if let Some(Ok(tensor)) = self.tensor().map(|tensor| tensor.cast(to)) {
            return self.builder.constant(tensor);
        }
        if let Some([source]) = self.made_by("Cast")
            && from.holds(source.element())
            && (source.element() != F16 || to == F16)
        {
            return source.cast(to);
        }
        // The only rounding to float16 that the runtime always keeps is one from and to float32.
        match (from, to) {
            (F16, F32) | (F32, F16) => self.convert(to),
            (F64, F16) => self.rounded_to_half().convert(F32).convert(F16),
            (_, F16) => self.convert(F32).convert(F16),
            (F16, _) if self.comes_from("Cast") => self.convert(F32).convert(to),
            _ => self.convert(to),
        }
    }

    /// One Cast. The runtime merges it with one before it, even if that one changes values.
    pub(super) fn convert(self, to: ElementType) -> Self {
        let x =
            if self.comes_from("Cast") && self.element() != F16 { self.barrier() } else { self };
        x.elementwise("Cast", []).int("to", to.code()).typed(to).emit()
    }

    /// The nearest float16 value, still as float64. The runtime's own cast rounds twice.
    fn rounded_to_half(self) -> Self {
        let exponent = (self.abs().map("Log") / LN_2).map("Floor").clamp(-14.0, 16.0);
        let spacing = self.like(2.0).zip("Pow", exponent - 10.0);
        (self / spacing).map("Round") * spacing
    }

    /// Items in the same order, in a type that `operator` has a kernel for.
    pub(super) fn ordered_for(self, operator: &str) -> Self {
        match self.element() {
            U64 => self.cast(I64) ^ i64::MIN as f64,
            Utf8 => self.ranks(),
            _ => self.widened_for(operator),
        }
    }
}
