//! Runs an operator in a wider type where a runtime has no kernel for its own.

use crate::element::ElementType::{self, I64};
use crate::program::{Hint, Wire, Wires};

/// A runtime's kernel table: whether an operator runs on an element type, and runs right.
pub(super) type Kernels<'a> = &'a dyn Fn(&str, ElementType) -> bool;

/// The narrowest type with a kernel that holds every value of `element`.
pub(super) fn carrier(
    has: Kernels<'_>,
    operator: &str,
    element: ElementType,
) -> Option<ElementType> {
    ElementType::ALL.into_iter().find(|&wider| wider.holds(element) && has(operator, wider))
}

pub(super) fn widen<'b>(y: Wire<'b>, has: Kernels<'_>) -> Option<Wires<'b>> {
    let (operator, inputs) = (y.operator(), y.inputs());
    let (x, element) = (*inputs.first()?, inputs.first()?.element());
    if has(operator, element) || y.has_hint(Hint::Composite) {
        return None;
    }
    let carrier = carrier(has, operator, element);
    let carried = |input: Wire<'_>| input.element() == element;
    // With its top bit flipped, a uint64 is ordered as an int64.
    let flip = |x: Wire<'b>| x.cast(I64) ^ i64::MIN as f64;
    let flipped = || [flip(x)].into_iter().chain(inputs[1..].iter().copied());
    let widened: Wires<'_> = match (operator, carrier) {
        ("Max", None) => return Some(x.greater(inputs[1]).choose(x, inputs[1]).into()),
        ("Min", None) => return Some(x.less(inputs[1]).choose(x, inputs[1]).into()),
        ("Clip", None) => {
            let raised = x.less(inputs[1]).choose(inputs[1], x);
            return Some(x.greater(inputs[2]).choose(inputs[2], raised).into());
        }
        ("Sign", _) => return Some((x.greater(0.0).cast(I64) - x.less(0.0).cast(I64)).into()),
        ("ReduceMax" | "ReduceMin", None) => {
            return Some(flip(y.again(flipped()).typed(I64).emit()).cast(element).into());
        }
        // No recipe uses TopK's values.
        ("ArgMax" | "ArgMin" | "TopK", None) => flipped().collect(),
        // A uint64 passes through int64 with its bits unchanged, and sums and products wrap alike.
        _ => {
            let wide = carrier.unwrap_or(I64);
            inputs
                .iter()
                .map(|&input| if carried(input) { input.cast(wide) } else { input })
                .collect()
        }
    };
    let is_carried = carried(y);
    let node = y.again(widened.iter().copied());
    let mut outputs = if is_carried { node.typed(widened[0].element()) } else { node }.emit_all();
    outputs[0] = outputs[0].cast(y.element());
    Some(outputs)
}
