//! What a function is lowered for.

use crate::element::ElementType::{self, Utf8};
use crate::error::{Result, ensure};
use crate::graph::{Math, OPSETS};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    pub(crate) opset: u32,
    /// Whether the caller chose the opset. Otherwise it rises to what raw operators need.
    pub(crate) is_chosen: bool,
    pub(crate) math: Math,
}

impl Default for Target {
    fn default() -> Self {
        Self { opset: 21, is_chosen: false, math: Math::Exact }
    }
}

impl Target {
    pub(crate) fn check(self) -> Result<()> {
        let (opset, (oldest, newest)) = (self.opset, OPSETS.into_inner());
        ensure!(
            OPSETS.contains(&opset),
            Build,
            "opset {opset} is not supported; choose one from {oldest} to {newest}"
        );
        Ok(())
    }

    /// Fails unless the opset defines an operator on an element type.
    pub(crate) fn require(self, operator: &str, element: ElementType) -> Result<()> {
        let (needed, opset) = (first_opset(operator, element), self.opset);
        ensure!(
            needed <= opset,
            Build,
            "{operator} on {element} needs opset {needed} or later, not {opset}"
        );
        Ok(())
    }

    pub(crate) fn defines(self, operator: &str, element: ElementType) -> bool {
        first_opset(operator, element) <= self.opset
    }

    /// The oldest IR version that has the opset, which the most runtimes can read.
    pub(crate) fn ir_version(self) -> i64 {
        match self.opset {
            ..=18 => 8,
            19 | 20 => 9,
            21 | 22 => 10,
            23 => 11,
            24 => 12,
            25..=27 => 13,
            _ => 14,
        }
    }
}

/// The first opset that defines an operator on an element type, or 0 for any before 18.
fn first_opset(operator: &str, element: ElementType) -> u32 {
    match (operator, element) {
        ("Equal", Utf8) => 19,
        ("StringConcat", _) => 20,
        ("DequantizeLinear", _) => 21,
        ("BitCast" | "CumProd", _) => 26,
        _ => 0,
    }
}
