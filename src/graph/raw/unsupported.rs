//! Operators that ONNX Runtime runs in one opset and not in a later one.

use super::catalog::is_among;
use crate::error::{Result, ensure};
use crate::proto::NodeProto;

/// The opsets whose new versions of some operators have no kernel for the CPU, up to release 1.32.
/// Bernoulli is a function of RandomUniformLike.
const WITHOUT_KERNEL: &[(u32, &str)] = &[
    (
        22,
        "Bernoulli GlobalLpPool MaxRoiPool Multinomial RandomNormal RandomNormalLike RandomUniform
        RandomUniformLike RoiAlign",
    ),
    (28, "DequantizeLinear Optional OptionalGetElement OptionalHasElement QuantizeLinear"),
];

/// Fails if a node of opset `from` loses its kernel in a model of opset `to`. One that was written
/// for the later opset passes, since its author may have a runtime for it.
pub(super) fn check_kernel(node: &NodeProto, from: u32, to: u32) -> Result<()> {
    for &(opset, operators) in WITHOUT_KERNEL {
        ensure!(
            !(from < opset && opset <= to && is_among(node, operators)),
            Build,
            "ONNX Runtime has no kernel for {} from opset {opset} on, and this model has opset \
             {to}; build it for an earlier one, without what needs opset {to}",
            node.op_type()
        );
    }
    Ok(())
}
