//! What keeps the numbers of a method in range: safe divisors, and exact scaling by powers of two.

use std::f64::consts::LOG2_E;

use super::Term;

impl Term {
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
