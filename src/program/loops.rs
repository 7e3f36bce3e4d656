//! The loops and branches that recipes need.

use super::builder::Builder;
use super::graph::Attribute;
use super::wire::{PendingNode, Wire};
use crate::element::ElementType::{self, Bool, I64};
use crate::shape::{Dims, Size};
use crate::tensor::Tensor;

/// Runs only one of two ways to compute a value of the same type, by a scalar condition.
pub(crate) fn branch<'b>(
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
pub(crate) fn either(condition: Wire<'_>, [yes, no]: [Attribute; 2]) -> PendingNode<'_> {
    condition.node("If").attribute("then_branch", yes).attribute("else_branch", no)
}

/// Adds the two parameters that a Loop's body starts with: the step's number, and the condition.
pub(crate) fn step_parameters(builder: &Builder) -> [Wire<'_>; 2] {
    [I64, Bool].map(|element| builder.parameter("", (element, Some(Dims::default()))))
}

/// Applies `body` at least once and at most `limit` times, while the flag that it returns holds.
/// The state may grow by broadcasting.
pub(crate) fn repeat<'b, const N: usize>(
    limit: usize,
    initial: [Wire<'b>; N],
    body: impl FnOnce([Wire<'b>; N]) -> (Wire<'b>, [Wire<'b>; N]),
) -> [Wire<'b>; N] {
    let builder = initial[0].builder;
    let types = initial.map(|state| (state.element(), None));
    let body = builder.subgraph(|| {
        step_parameters(builder);
        let (running, state) = body(types.clone().map(|state| builder.parameter("", state)));
        [running].into_iter().chain(state).collect()
    });
    let (limit, running) =
        (builder.literal(Tensor::scalar(limit as i64)), builder.literal(Tensor::scalar(true)));
    let node = limit.node("Loop").with([running]).with(initial).attribute("body", body);
    let last = node.outputs(types).emit_all();
    std::array::from_fn(|position| last[position])
}

/// The running results of `combine` along an axis that is not empty.
pub(crate) fn accumulate<'b>(
    initial: Wire<'b>,
    x: Wire<'b>,
    axis: usize,
    combine: fn(Wire<'b>, Wire<'b>) -> Wire<'b>,
) -> Wire<'b> {
    let rank = x.dims().len();
    let item = (x.element(), Some((1..rank).map(|_| Size::fresh()).collect()));
    let body = x.builder.subgraph(|| {
        let [total, next] = [(); 2].map(|()| x.builder.parameter("", item.clone()));
        vec![combine(total, next); 2]
    });
    let leading = x.transpose([axis].into_iter().chain(0..axis).chain(axis + 1..rank));
    let scan = initial.node("Scan").with([leading]).attribute("body", body);
    let outputs = [item, (x.element(), leading.try_dims())];
    let totals = scan.int("num_scan_inputs", 1).outputs(outputs).emit_all()[1];
    totals.transpose((1..=axis).chain([0]).chain(axis + 1..rank))
}
