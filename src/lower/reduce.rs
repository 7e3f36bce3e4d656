//! Reductions, and running sums and products.

use super::order;
use super::sum::{SHORT_SUM, float_sum};
use crate::element::ElementType::{Bool, F32, F64, I64, U8};
use crate::graph::{Extreme, Reduction};
use crate::program::{Over, Wire, accumulate};
use crate::shape::Size;
use crate::tensor::Tensor;

pub(super) fn reduce<'b>(kind: Reduction, x: Wire<'b>, over: Over<'_>) -> Wire<'b> {
    match kind {
        _ if over.axes.is_empty() => x,
        Reduction::Sum if x.element().is_float() => float_sum(x, over),
        Reduction::Sum => over.apply("ReduceSum", x),
        Reduction::Prod => over.apply("ReduceProd", x),
        Reduction::Mean if x.builder.is_fast() => over.apply("ReduceMean", x),
        // ReduceMean is not defined for no items.
        Reduction::Mean => {
            let sum = float_sum(x, over);
            sum / group_size(x, over.axes).cast(sum.element())
        }
        Reduction::Extreme(kind) => order::extreme(kind, x, over),
        Reduction::Any => any(x, over),
        Reduction::All => !any(!x, over),
    }
}

/// Reduces the slices along `axis` that a mask selects, by making the others neutral.
pub(super) fn reduce_selected<'b>(
    kind: Reduction,
    [x, mask]: [Wire<'b>; 2],
    axis: usize,
    over: Over<'_>,
) -> Wire<'b> {
    let aligned = mask.unsqueeze(&Vec::from_iter(1..x.dims().len() - axis));
    let neutral = match kind {
        Reduction::Sum | Reduction::Mean | Reduction::Any => 0.0,
        Reduction::Prod | Reduction::All => 1.0,
        Reduction::Extreme(Extreme::Max) => f64::NEG_INFINITY,
        Reduction::Extreme(Extreme::Min) => f64::INFINITY,
    };
    let neutral = x.builder.literal(Tensor::nearest(neutral, x.element()));
    let is_sum = matches!(kind, Reduction::Sum | Reduction::Mean);
    let filled = if is_sum { aligned.choose(x, neutral) } else { aligned.select(x, neutral) };
    if kind != Reduction::Mean {
        return reduce(kind, filled, over);
    }
    let sum = float_sum(filled, over);
    let selected =
        Over { axes: &[0], keepdims: false }.apply("ReduceSum", mask.cast(sum.element()));
    let others: Vec<_> = over.axes.iter().copied().filter(|&own| own != axis).collect();
    sum / (selected * group_size(x, &others).cast(sum.element()))
}

/// The number of items along some axes, in a shape that broadcasts to that of their reduction.
fn group_size<'b>(x: Wire<'b>, axes: &[usize]) -> Wire<'b> {
    let sizes = || axes.iter().map(|&axis| x.sizes(axis..axis + 1));
    match (Over { axes, keepdims: false }).known_count(&x.dims()) {
        Some(count) => x.builder.constant(Tensor::scalar(count as i64)),
        None if axes.len() == x.dims().len() => x.node("Size").typed(I64).emit(),
        None => sizes().reduce(|a, b| a * b).expect("the product of no sizes is known"),
    }
}

fn any<'b>(x: Wire<'b>, over: Over<'_>) -> Wire<'b> {
    match x.tested_for_zero() {
        // A sum of magnitudes is zero only if all of them are.
        Some(numbers) => {
            let floats = if numbers.element().is_float() { numbers } else { numbers.cast(F32) };
            over.apply("ReduceL1", floats).cast(Bool)
        }
        // ReduceMax takes no booleans before opset 20.
        None => over.apply("ReduceMax", x.cast(U8)).greater(0.0),
    }
}

/// Ones in the shape of `x`, with size 1 on an axis.
pub(crate) fn ones_across(x: Wire<'_>, axis: usize) -> Wire<'_> {
    let sizes = [x.sizes(0..axis), x.builder.numbers([1]), x.sizes(axis + 1..x.dims().len())];
    x.like(1.0).expand(Wire::concat(&sizes, 0)).described(&x.dims().with(axis, 1))
}

pub(super) fn cumulative_sum(x: Wire<'_>, axis: usize) -> Wire<'_> {
    let is_long = x.dims()[axis].known().is_none_or(|size| size > SHORT_SUM);
    let drifts = x.element() == F32 && is_long && !x.builder.is_fast();
    if drifts { x.cast(F64) } else { x }.running("CumSum", axis)
}

pub(super) fn cumulative_prod(x: Wire<'_>, axis: usize) -> Wire<'_> {
    if x.builder.target.defines("CumProd", x.element()) {
        return x.running("CumProd", axis);
    }
    let ones = ones_across(x, axis);
    let products = |x| accumulate(ones.squeeze(&[axis]), x, axis, |total, item| total * item);
    if !x.dims()[axis].may_be_zero() {
        return products(x);
    }
    let extended = Wire::concat(&[ones, x], axis).described(&x.dims().with(axis, Size::fresh()));
    products(extended).slice(&[(axis, 1, i64::MAX, 1)])
}
