//! A composite as the one operator that ONNX has for it.

use super::half;
use crate::element::ElementType::{F32, F64};
use crate::graph::{Kernel, Setting, Type};
use crate::program::{ABSENT, Attribute, Hint, Wire};

/// It is `None` where the composite's formula has to serve. For most of these operators, that is so
/// in float64: they take their constants and their statistics as float32.
pub(super) fn by_kernel<'b>(
    kernel: &Kernel,
    inputs: &[Wire<'b>],
    result: &Type,
) -> Option<Wire<'b>> {
    let (builder, element) = (inputs[0].builder, inputs[0].element());
    let is_allowed = builder.target.opset >= kernel.since && (kernel.is_exact || builder.is_fast());
    let is_allowed = is_allowed && builder.target.defines(kernel.operator, element);
    if !is_allowed || element == F64 || inputs.iter().any(|x| x.dims().is_surely_empty()) {
        return None;
    }
    let operands = inputs[1..kernel.operands].iter().map(|&x| half::wide(x));
    let mut node = half::wide(inputs[0]).node(kernel.operator).with(operands).hint(Hint::Composite);
    for (name, setting) in &kernel.settings {
        node = node.attribute(
            name,
            match setting {
                Setting::Float(bits) => Attribute::Float(f32::from_bits(*bits)),
                Setting::Int(number) => Attribute::Int(*number),
                Setting::Ints(numbers) => Attribute::Ints(numbers.clone()),
                Setting::Text(text) => Attribute::Text(text),
            },
        );
    }
    if !kernel.absent.is_empty() {
        node = node.attribute(
            ABSENT,
            Attribute::Ints(kernel.absent.iter().map(|&at| at as i64).collect()),
        );
    }
    let element = if result.element.is_half() { F32 } else { result.element };
    Some(half::narrow(node.typed(element).emit().described(&result.dims), result.element))
}
