//! Moves transposes and regroupings past the arithmetic that follows them, where all of that leads
//! to others that they merge with or cancel.

use crate::graph::{Function, Id, Node, Op};
use crate::shape::Extents;

pub(super) fn sink(function: Function) -> Function {
    if !function.has_any(|op| is_transpose(op) || op.regroups()) {
        return function;
    }
    let ends_transposed = function.absorbed(absorbs_transpose);
    let ends_regrouped = function.absorbed(absorbs_regrouping);
    function.rewrite(|f, id, original| {
        let original = original.index();
        if (ends_transposed[original] || matches!(f[id].op, Op::Reduce { .. }))
            && let Some(sunk) = past_transpose(f, id)
            && (ends_transposed[original] || !is_transpose(&f[sunk].op))
        {
            return Some(sunk);
        }
        let sunk = if ends_regrouped[original] { past_regrouping(f, id) } else { None };
        sunk.or_else(|| f.spelled(id))
    })
}

fn is_transpose(op: &Op) -> bool {
    matches!(op, Op::Transpose(_))
}

fn absorbs_transpose(user: &Node, is_absorbed_further: bool) -> bool {
    match &user.op {
        Op::Transpose(_) => true,
        Op::Reduce { .. } => is_absorbed_further || user.ty.dims.len() < 2,
        op => is_absorbed_further && (op.is_elementwise() || matches!(op, Op::Softmax { .. })),
    }
}

fn absorbs_regrouping(user: &Node, is_absorbed_further: bool) -> bool {
    user.op.regroups() || (is_absorbed_further && user.op.is_elementwise())
}

/// The same step on operands that are not transposed yet, and then the transpose.
fn past_transpose(f: &mut Function, id: Id) -> Option<Id> {
    let inputs = f[id].inputs.clone();
    let order = inputs.iter().find_map(|&x| match &f[x].op {
        Op::Transpose(order) if order.len() >= f.rank(id) => Some(order.clone()),
        _ => None,
    })?;
    let (op, later_order) = match f[id].op.clone() {
        op if op.is_elementwise() => (op, order.clone()),
        Op::Softmax { axis, log } => (Op::Softmax { axis: order[axis], log }, order.clone()),
        Op::Reduce { kind, axes, keepdims } => {
            let mut axes: Extents = axes.iter().map(|&axis| order[axis]).collect();
            axes.sort_unstable();
            let later_order = if keepdims { order.clone() } else { order_without(&order, &axes) };
            (Op::Reduce { kind, axes, keepdims }, later_order)
        }
        _ => return None,
    };
    let operands =
        inputs.iter().map(|&x| untransposed(f, x, &order)).collect::<Option<Vec<_>>>()?;
    let result = f.apply(op, &operands)?;
    f.build(Op::Transpose(later_order), &[result])
}

/// The order in which a transpose puts the axes that remain, once some of its operand's are gone.
fn order_without(order: &[usize], gone: &[usize]) -> Extents {
    let renumbered = |&axis: &usize| axis - gone.iter().filter(|&&own| own < axis).count();
    order.iter().filter(|axis| !gone.contains(axis)).map(renumbered).collect()
}

/// What a transpose would make `x` of, if that takes no pass over the data.
fn untransposed(f: &mut Function, x: Id, order: &[usize]) -> Option<Id> {
    if f.rank(x) == 0 {
        return Some(x);
    }
    if f[x].op == Op::Transpose(order.into()) {
        return Some(f[x].inputs[0]);
    }
    let is_line = f.dims(x).iter().filter(|size| !size.is(1)).count() <= 1;
    if !is_line && !f.is_spare_constant(x) {
        return None;
    }
    let inverse = (0..order.len()).filter_map(|axis| order.iter().position(|&own| own == axis));
    let aligned = f.with_rank(x, order.len())?;
    f.build(Op::Transpose(inverse.collect()), &[aligned])
}

/// The same step on operands that are not regrouped yet, and then the regrouping.
fn past_regrouping(f: &mut Function, id: Id) -> Option<Id> {
    if !f[id].op.is_elementwise() {
        return None;
    }
    let inputs = f[id].inputs.clone();
    let model = *inputs.iter().find(|&&x| f[x].op.regroups() && f.dims(x) == f.dims(id))?;
    let operands = inputs.iter().map(|&x| ungrouped(f, x, model)).collect::<Option<Vec<_>>>()?;
    let mut regrouped = f[model].inputs.clone();
    regrouped[0] = f.apply(f[id].op.clone(), &operands)?;
    f.build(f[model].op.clone(), &regrouped)
}

/// What the regrouping `model` would make `x` of, if that costs a run nothing.
fn ungrouped(f: &mut Function, x: Id, model: Id) -> Option<Id> {
    let sizes = |regrouping: Id| (f.dims(f[regrouping].inputs[0]), f.dims(regrouping));
    if f[x].op.regroups() && sizes(x) == sizes(model) {
        return Some(f[x].inputs[0]);
    }
    if f.rank(x) == 0 {
        return Some(x);
    }
    let inverse = match &f[model].op {
        Op::Unsqueeze(axes) if f.is_spare_constant(x) => Op::Squeeze(axes.clone()),
        Op::Squeeze(axes) if f.is_spare_constant(x) => Op::Unsqueeze(axes.clone()),
        _ => return None,
    };
    let aligned = f.with_rank(x, f.rank(model))?;
    f.apply(inverse, &[aligned])
}
