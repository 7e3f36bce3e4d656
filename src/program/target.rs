//! What a function is lowered for.

use crate::element::ElementType::{self, Utf8};
use crate::error::{Result, ensure};
use crate::graph::{Math, OPSETS};

/// The runtime that a model is built for. Every model holds standard operators only, so others may
/// load it too, but its answers are worked out for this one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Runtime {
    /// The CPU provider of ONNX Runtime, from 1.22 on.
    #[default]
    OnnxRuntime,
    /// Any that follows ONNX's specification. The model works around no runtime's faults, and
    /// relies on nothing that the specification leaves open.
    Generic,
    /// [tract](https://github.com/sonos/tract) 0.23.
    Tract,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    pub(crate) opset: u32,
    /// Whether the caller chose the opset. Otherwise it rises to what raw operators need.
    pub(crate) is_chosen: bool,
    pub(crate) math: Math,
    pub(crate) runtime: Runtime,
}

impl Default for Target {
    fn default() -> Self {
        Self { opset: 21, is_chosen: false, math: Math::Exact, runtime: Runtime::default() }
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

    /// Whether lowering may take an operator for which it has a formula too.
    pub(crate) fn defines(self, operator: &str, element: ElementType) -> bool {
        // It reads the last three, but Resize takes no symbolic batch, Softplus overflows, and
        // Attention takes no boolean mask.
        let is_lacking = self.runtime == Runtime::Tract
            && matches!(
                operator,
                "BitCast"
                    | "CumProd"
                    | "SoftmaxCrossEntropyLoss"
                    | "Resize"
                    | "Softplus"
                    | "Attention"
            );
        first_opset(operator, element) <= self.opset && !is_lacking
    }

    /// Whether a Scan of no steps gives its initial state and empty stacks, which ONNX leaves open.
    pub(crate) fn scans_no_items(self) -> bool {
        self.runtime == Runtime::Tract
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
