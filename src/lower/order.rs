//! Extremes and sorting, with NaN handled as the standard says and not as the kernels do.

use super::reduce::{Over, nan_witness};
use super::wire::Wire;
use super::{kernels, loops};
use crate::element::ElementType::{F32, F64, I32, I64, U8};
use crate::graph::Extreme;

pub(super) fn extreme<'b>(kind: Extreme, x: Wire<'b>, over: Over<'_>) -> Wire<'b> {
    let operator = if kind == Extreme::Max { "ReduceMax" } else { "ReduceMin" };
    if !kernels::has(operator, kernels::carrier(operator, x.element())) {
        return over.each(x, |x, axis| x.take_along(position(kind, x, axis, true), axis));
    }
    let extreme = over.apply(operator, x.widened_for(operator)).cast(x.element());
    nan_witness(x, over).map_or(extreme, |witness| witness.test("IsNaN").choose(witness, extreme))
}

pub(super) fn arg_extreme(kind: Extreme, x: Wire<'_>, axis: usize, keepdims: bool) -> Wire<'_> {
    let of_numbers = position(kind, x, axis, keepdims);
    nan_witness(x, Over { axes: &[axis], keepdims }).map_or(of_numbers, |witness| {
        witness
            .test("IsNaN")
            .choose(position(Extreme::Max, x.test("IsNaN").cast(U8), axis, keepdims), of_numbers)
    })
}

fn position(kind: Extreme, x: Wire<'_>, axis: usize, keepdims: bool) -> Wire<'_> {
    let operator = if kind == Extreme::Max { "ArgMax" } else { "ArgMin" };
    x.ordered_for(operator).node(operator).axis(axis).int("keepdims", keepdims).typed(I64).emit()
}

pub(super) fn argsort<'b>(x: Wire<'b>, axis: usize, descending: bool) -> Wire<'b> {
    top(x, x.sizes(axis..axis + 1), axis, descending)
}

/// The first `count` positions of the stable order.
pub(super) fn top<'b>(x: Wire<'b>, count: Wire<'b>, axis: usize, descending: bool) -> Wire<'b> {
    // ONNX's checker refuses a TopK of no items.
    if count.is_always(|count| count == 0.0) {
        return x.slice(&[(axis, 0, 0, 1)]).cast(I64);
    }
    let dims = x.dims();
    // TopK on no rows kills 1.22, so an axis before the sorted one gets a spare row if it may be empty.
    let spare: Vec<_> = (0..axis).filter(|&axis| dims[axis].may_be_zero()).collect();
    let keys = x.ordered_for("TopK").padded(&spare);
    let sort = |keys: Wire<'b>, count: Wire<'b>| {
        let top = keys.node("TopK").with([count]).axis(axis).int("largest", descending);
        top.emit_all(&[(keys.element(), None), (I64, None)])[1]
    };
    let with_nan = || match keys.element() {
        // A wider type has room for NaN above infinity.
        F32 => {
            sort(keys.test("IsNaN").choose(f64::INFINITY, keys.cast(F64).minimum(f64::MAX)), count)
        }
        // TopK is stable, so a second pass parts NaN from infinity and keeps the rest.
        _ => {
            let is_nan = keys.test("IsNaN");
            let first = sort(is_nan.choose(f64::INFINITY, keys), x.sizes(axis..axis + 1));
            first.take_along(sort(is_nan.cast(I32).take_along(first, axis), count), axis)
        }
    };
    let order = match nan_witness(
        x,
        Over { axes: &(0..dims.len()).collect::<Vec<_>>(), keepdims: false },
    ) {
        Some(witness) if x.element() == F64 => {
            loops::branch(witness.test("IsNaN"), I64, with_nan, || sort(keys, count))
        }
        Some(_) => with_nan(),
        None => sort(keys, count),
    };
    order.slice(&spare.iter().map(|&axis| (axis, 0, -1, 1)).collect::<Vec<_>>())
}
