//! Extremes and sorting. ONNX does not say what its operators make of NaN.

use super::text;
use crate::element::ElementType::{Bool, F32, F64, I16, I32, I64, U8, U16, Utf8};
use crate::graph::Extreme;
use crate::program::{Facts, Over, Wire, branch};

pub(super) fn extreme<'b>(kind: Extreme, x: Wire<'b>, over: Over<'_>) -> Wire<'b> {
    let operator = if kind == Extreme::Max { "ReduceMax" } else { "ReduceMin" };
    let numbers = match x.element() {
        Utf8 => return over.each(x, |x, axis| x.take_along(position(kind, x, axis, true), axis)),
        I16 | U16 => x.cast(I32),
        _ => as_numbers(x),
    };
    let extreme = over.apply(operator, numbers).cast(x.element());
    nan_witness(x, over).map_or(extreme, |witness| witness.test("IsNaN").choose(witness, extreme))
}

pub(super) fn arg_extreme(kind: Extreme, x: Wire<'_>, axis: usize, keepdims: bool) -> Wire<'_> {
    if !x.may_be(Facts::NAN) {
        return position(kind, x, axis, keepdims);
    }
    // A vector is read at a scalar position, and all else at positions of its own rank.
    let (is_nan, has_rank) = (x.test("IsNaN"), keepdims || x.dims().len() > 1);
    let first_nan = position(Extreme::Max, is_nan, axis, has_rank);
    let has_nan = if has_rank {
        is_nan.take_along(first_nan, axis)
    } else {
        is_nan.node("Gather").with([first_nan]).shaped(first_nan.try_dims()).emit()
    };
    let found = has_nan.choose(first_nan, position(kind, x, axis, has_rank));
    if has_rank && !keepdims { found.squeeze(&[axis]) } else { found }
}

fn position(kind: Extreme, x: Wire<'_>, axis: usize, keepdims: bool) -> Wire<'_> {
    as_numbers(x).position(if kind == Extreme::Max { "ArgMax" } else { "ArgMin" }, axis, keepdims)
}

/// Numbers that are ordered as the items are.
fn as_numbers(x: Wire<'_>) -> Wire<'_> {
    match x.element() {
        Bool => x.cast(U8),
        Utf8 => text::ranks(x),
        _ => x,
    }
}

/// Whether each group has a NaN, as a float that is NaN if so; `None` if no item can be.
///
/// A sum of magnitudes is NaN for no other reason.
fn nan_witness<'b>(x: Wire<'b>, over: Over<'_>) -> Option<Wire<'b>> {
    x.may_be(Facts::NAN).then(|| over.apply("ReduceL1", x))
}

pub(super) fn argsort(x: Wire<'_>, axis: usize, descending: bool) -> Wire<'_> {
    top(x, x.sizes(axis..axis + 1), axis, descending)
}

/// The first `count` positions of the stable order.
pub(super) fn top<'b>(x: Wire<'b>, count: Wire<'b>, axis: usize, descending: bool) -> Wire<'b> {
    // ONNX's checker refuses a TopK of no items.
    if count.is_always(|count| count == 0.0) {
        return as_numbers(x).slice(&[(axis, 0, 0, 1)]).cast(I64);
    }
    let sort = |keys: Wire<'b>, count: Wire<'b>| {
        let top = keys.node("TopK").with([count]).axis(axis).int("largest", descending);
        top.outputs([(keys.element(), None), (I64, None)]).emit_all()[1]
    };
    let every_axis: Vec<_> = (0..x.dims().len()).collect();
    let Some(witness) = nan_witness(x, Over { axes: &every_axis, keepdims: false }) else {
        return sort(as_numbers(x), count);
    };
    if x.element() == F32 {
        // A wider type has room for NaN above infinity.
        return sort(x.test("IsNaN").choose(f64::INFINITY, x.cast(F64).minimum(f64::MAX)), count);
    }
    // TopK is stable, so a second pass parts NaN from infinity and keeps the rest.
    let with_nan = || {
        let is_nan = x.test("IsNaN");
        let first = sort(is_nan.choose(f64::INFINITY, x), x.sizes(axis..axis + 1));
        let flags = is_nan.cast(I32).take_along(first.described(&x.dims()), axis);
        first.take_along(sort(flags, count), axis)
    };
    branch(witness.test("IsNaN"), I64, with_nan, || sort(x, count))
}
