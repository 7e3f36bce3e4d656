//! Reductions, and running sums and products.
//!
//! ONNX leaves the order of a sum's terms open, so a long one may drift.

use super::order;
use crate::element::ElementType::{F32, F64, I64, U8};
use crate::graph::{Extreme, Reduction};
use crate::program::{Over, Wire, accumulate};
use crate::shape::{Dims, Size};
use crate::tensor::Tensor;

/// The most floats that are added one after the other, as NumPy does before it goes pairwise.
const SHORT_SUM: usize = 128;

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

fn known_group_size(x: Wire<'_>, axes: &[usize]) -> Option<usize> {
    let dims = x.dims();
    axes.iter().map(|&axis| &dims[axis]).collect::<Dims>().count()
}

/// The number of items along some axes, in a shape that broadcasts to that of their reduction.
fn group_size<'b>(x: Wire<'b>, axes: &[usize]) -> Wire<'b> {
    let sizes = || axes.iter().map(|&axis| x.sizes(axis..axis + 1));
    match known_group_size(x, axes) {
        Some(count) => x.builder.constant(Tensor::scalar(count as i64)),
        None if axes.len() == x.dims().len() => x.node("Size").typed(I64).emit(),
        None => sizes().reduce(|a, b| a * b).expect("the product of no sizes is known"),
    }
}

/// ReduceMax takes no booleans before opset 20.
fn any<'b>(x: Wire<'b>, over: Over<'_>) -> Wire<'b> {
    over.apply("ReduceMax", x.cast(U8)).greater(0.0)
}

/// A sum whose error does not grow with its length. It may be wider than `x`.
pub(crate) fn float_sum<'b>(x: Wire<'b>, over: Over<'_>) -> Wire<'b> {
    // A sum that starts from its first item makes a negative zero of negative zeros.
    let from_zero = |x| over.apply("ReduceSum", x) + 0.0;
    let is_short = known_group_size(x, over.axes).is_some_and(|count| count <= SHORT_SUM);
    if x.builder.is_fast() || is_short {
        return from_zero(x);
    }
    if x.element() == F32 {
        return from_zero(x.cast(F64));
    }
    // Adding and removing a number above every partial sum rounds the items to a grid on which they
    // add up exactly. The other sum takes what that leaves, and what is too large to round.
    let bounded = x.clamp(-1e290, 1e290);
    let ceiling = Over { keepdims: true, ..over }.apply("ReduceL1", bounded) * 4.0;
    let high = (bounded + ceiling) - ceiling;
    over.apply("ReduceSum", high) + over.apply("ReduceSum", x - high)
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
