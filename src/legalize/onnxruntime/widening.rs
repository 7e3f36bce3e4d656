//! The third sweep: runs an operator in a wider type where it has no kernel for its own.

use super::{kernels, select};
use crate::element::ElementType::I64;
use crate::program::{Hint, Wire, Wires};

pub(super) fn widen(y: Wire<'_>) -> Option<Wires<'_>> {
    let (operator, inputs) = (y.operator(), y.inputs());
    if operator == "Where" {
        return select::exact_where(y).map(Into::into);
    }
    let (x, element) = (*inputs.first()?, inputs.first()?.element());
    // The first sweep's own formulas use these where they are right.
    if kernels::has(operator, element)
        || y.has_hint(Hint::Composite)
        || matches!(operator, "ReduceSum" | "Sin")
    {
        return None;
    }
    let carrier = kernels::carrier(operator, element);
    let carried = |input: Wire<'_>| input.element() == element;
    let widened: Wires<'_> = match (operator, carrier) {
        ("Max", None) => return Some(x.greater(inputs[1]).choose(x, inputs[1]).into()),
        ("Min", None) => return Some(x.less(inputs[1]).choose(x, inputs[1]).into()),
        ("Clip", None) => {
            let raised = x.less(inputs[1]).choose(inputs[1], x);
            return Some(x.greater(inputs[2]).choose(inputs[2], raised).into());
        }
        ("Sign", _) => return Some((x.greater(0.0).cast(I64) - x.less(0.0).cast(I64)).into()),
        // With its top bit flipped, a uint64 is ordered as an int64. No recipe uses TopK's values.
        ("ArgMax" | "ArgMin" | "TopK", None) => {
            [x.cast(I64) ^ i64::MIN as f64].into_iter().chain(inputs[1..].iter().copied()).collect()
        }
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
