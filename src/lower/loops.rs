//! The loops and branches that recipes need.

use super::Attribute;
use super::builder::Draft;
use super::wire::Wire;
use crate::element::ElementType::{self, Bool, I64};
use crate::shape::{Dim, Shape};
use crate::tensor::Tensor;

/// Runs only one of two ways to compute a value of the same type, by a scalar condition.
pub(super) fn branch<'b>(
    condition: Wire<'b>,
    element: ElementType,
    yes: impl FnOnce() -> Wire<'b>,
    no: impl FnOnce() -> Wire<'b>,
) -> Wire<'b> {
    let builder = condition.builder;
    either(condition, [builder.subgraph(|| vec![yes()]), builder.subgraph(|| vec![no()])])
        .typed(element)
        .emit()
}

/// Starts an If with its two subgraphs.
pub(super) fn either(condition: Wire<'_>, [yes, no]: [Attribute; 2]) -> Draft<'_> {
    condition.node("If").attribute("then_branch", yes).attribute("else_branch", no)
}

/// Applies `body` at least once and at most `limit` times, while the flag that it returns holds.
/// The state may grow by broadcasting.
pub(super) fn repeat<'b, const N: usize>(
    limit: usize,
    initial: [Wire<'b>; N],
    body: impl FnOnce([Wire<'b>; N]) -> (Wire<'b>, [Wire<'b>; N]),
) -> [Wire<'b>; N] {
    let builder = initial[0].builder;
    let types = initial.map(|state| (state.element(), None));
    let body = builder.subgraph(|| {
        builder.parameter("iteration", (I64, Some(Shape::default())));
        builder.parameter("running", (Bool, Some(Shape::default())));
        let (running, state) = body(types.clone().map(|state| builder.parameter("state", state)));
        [running].into_iter().chain(state).collect()
    });
    let (limit, running) =
        (builder.literal(Tensor::scalar(limit as i64)), builder.literal(Tensor::scalar(true)));
    let last =
        limit.node("Loop").with([running]).with(initial).attribute("body", body).emit_all(&types);
    std::array::from_fn(|position| last[position])
}

/// The running results of `combine` along an axis that is not empty.
pub(super) fn accumulate<'b>(
    initial: Wire<'b>,
    x: Wire<'b>,
    axis: usize,
    combine: fn(Wire<'b>, Wire<'b>) -> Wire<'b>,
) -> Wire<'b> {
    // The runtime wants the rank of each result, but sizes would tie a cached session to them.
    let slice: Shape = x.dims()[1..].iter().map(|_| Dim::Anonymous).collect();
    let (builder, item) = (x.builder, (x.element(), Some(slice)));
    let body = builder.subgraph(|| {
        let total = combine(
            builder.parameter("total", item.clone()),
            builder.parameter("item", item.clone()),
        );
        vec![total, total]
    });
    // Scan can move the axis by itself, but that kills the process if another axis is empty.
    let transposed = |x: Wire<'b>, order: Vec<i64>| match axis {
        0 => x,
        _ => x.node("Transpose").attribute("perm", Attribute::Ints(order)).emit(),
    };
    let (axis, rank) = (axis as i64, x.dims().len() as i64);
    let leading = transposed(x, [axis].into_iter().chain(0..axis).chain(axis + 1..rank).collect());
    let scan = initial.node("Scan").with([leading]).attribute("body", body);
    let totals = scan.int("num_scan_inputs", 1).emit_all(&[item, (x.element(), None)])[1];
    transposed(totals, (1..=axis).chain([0]).chain(axis + 1..rank).collect())
}
