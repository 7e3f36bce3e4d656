//! Reductions of integers, which the kernels compute as floats or compare wrongly.

use super::kernels;
use crate::element::ElementType::I64;
use crate::lower::ones_across;
use crate::program::{Attribute, Over, Wire};
use crate::tensor::Tensor;

pub(super) fn reduction(y: Wire<'_>) -> Option<Wire<'_>> {
    let (operator, x) = (y.operator(), y.inputs()[0]);
    let axes: Vec<_> = y.inputs()[1].tensor()?.items::<i64>().iter().map(|&n| n as usize).collect();
    let over = Over { axes: &axes, keepdims: y.int("keepdims") == 1 };
    let at =
        |position| over.each(x, |x, axis| x.take_along(x.position(position, axis, true), axis));
    Some(match operator {
        "ReduceSum" => sum(x.cast(I64), over).cast(x.element()),
        "ReduceProd" => over.each(x, product),
        _ if kernels::carrier(operator, x.element()).is_some() => return None,
        "ReduceMax" => at("ArgMax"),
        _ => at("ArgMin"),
    })
}

/// CumSum is exact. So is a float, on the sum of any number of narrow integers that fits in memory.
fn sum<'b>(x: Wire<'b>, over: Over<'_>) -> Wire<'b> {
    let is_narrow =
        |source: Wire<'_>| source.element().width() <= 2 && !source.element().is_float();
    if x.made_by("Cast").is_some_and(|[source]| is_narrow(source)) {
        return over.apply("ReduceSum", x);
    }
    over.each(x, |x, axis| {
        let filled = if x.dims()[axis].may_be_zero() { x.with_spare(&[axis]) } else { x };
        filled.running("CumSum", axis).slice(&[(axis, -1, i64::MAX, 1)])
    })
}

/// Multiplies all items into one place.
fn product(x: Wire<'_>, axis: usize) -> Wire<'_> {
    let places = x.builder.literal(Tensor::scalar(0_i64)).expand(x.sizes(0..x.dims().len()));
    let scatter = ones_across(x, axis).node("ScatterElements").with([places, x]).axis(axis);
    scatter.attribute("reduction", Attribute::Text("mul")).emit()
}
