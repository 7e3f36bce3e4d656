//! What the runtime cannot run, and no other operators stand in for.

use crate::element::ElementType::Utf8;
use crate::error::{Result, ensure};
use crate::program::{Attribute, Program};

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

pub(super) fn check(program: &Program) -> Result<()> {
    for node in &program.nodes {
        // 1.22 copies the texts that a Loop stacks as bytes, and then frees them twice.
        let mut stacks = node.outputs().skip(node.inputs.len().saturating_sub(2));
        ensure!(
            node.operator != "Loop" || stacks.all(|stack| program[stack].element != Utf8),
            Build,
            "a scan whose state changes size cannot stack text; append it to the state instead"
        );
        if node.operator == "DequantizeLinear" {
            check_kernel(node.operator, 21, program.target.opset)?;
        }
        if let (Some(fragment), Some(&Attribute::Int(from))) =
            (node.fragment(), node.attribute("opset"))
        {
            let mut operators = fragment.nested_nodes().map(|own| own.op_type());
            operators.try_for_each(|own| check_kernel(own, from as u32, program.target.opset))?;
        }
    }
    Ok(())
}

/// Fails if a raw operator loses its kernel in a later opset. One that was written for that opset
/// passes, since its author may have a runtime for it.
fn check_kernel(operator: &str, from: u32, to: u32) -> Result<()> {
    for &(opset, operators) in WITHOUT_KERNEL {
        ensure!(
            !(from < opset
                && opset <= to
                && operators.split_whitespace().any(|own| own == operator)),
            Build,
            "ONNX Runtime has no kernel for {operator} from opset {opset} on, and this model has \
             opset {to}; build it for an earlier one, without what needs opset {to}"
        );
    }
    Ok(())
}
