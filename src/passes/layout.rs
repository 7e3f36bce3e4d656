//! Moves transposes and reshapes past the arithmetic that follows them, where all of that leads to
//! others that they merge with or cancel.

use smallvec::SmallVec;

use crate::graph::{Function, Id, Node, Op};
use crate::shape::Extents;

pub(super) fn sink(function: Function) -> Function {
    let is_transpose = |node: &Node| matches!(node.op, Op::Transpose(_));
    if !function.ids().any(|id| is_transpose(&function[id]) || function[id].op.regroups()) {
        return function;
    }
    let ends_transposed = function.absorbed(|user, further| match user.op {
        Op::Reduce { .. } => further || user.ty.dims.len() < 2,
        Op::Softmax { .. } => further,
        _ => is_transpose(user) || (user.op.is_elementwise() && further),
    });
    let ends_regrouped = function
        .absorbed(|user, further| user.op.regroups() || (user.op.is_elementwise() && further));
    function.rewrite(|f, id, original| {
        let is_vector = matches!(f[id].op, Op::Reduce { .. }) && f.rank(id) < 2;
        let transposed =
            (ends_transposed[original.index()] || is_vector).then(|| past_transpose(f, id));
        let regrouped =
            |f: &mut Function| ends_regrouped[original.index()].then(|| past_regrouping(f, id))?;
        transposed.flatten().or_else(|| regrouped(f)).or_else(|| f.spelled(id))
    })
}

fn past_transpose(f: &mut Function, id: Id) -> Option<Id> {
    let (op, inputs) = (f[id].op.clone(), f[id].inputs.clone());
    let order = inputs.iter().find_map(|&x| match &f[x].op {
        Op::Transpose(order) if order.len() >= f.rank(id) => Some(order.clone()),
        _ => None,
    })?;
    let (op, order) = match op {
        _ if op.is_elementwise() => {
            let operands: Option<SmallVec<[_; 3]>> =
                inputs.iter().map(|&x| untransposed(f, x, &order)).collect();
            let result = f.apply(op, &operands?)?;
            return f.build(Op::Transpose(order), &[result]);
        }
        Op::Softmax { axis, log } => (Op::Softmax { axis: order[axis], log }, order),
        Op::Reduce { kind, axes, keepdims } => {
            let mut sources: Extents = axes.iter().map(|&axis| order[axis]).collect();
            sources.sort_unstable();
            let kept = order.iter().filter(|axis| keepdims || !sources.contains(axis));
            let gone_before =
                |axis| sources.iter().filter(|&&gone| !keepdims && gone < axis).count();
            let order = kept.map(|&axis| axis - gone_before(axis)).collect();
            (Op::Reduce { kind, axes: sources, keepdims }, order)
        }
        _ => return None,
    };
    let result = f.apply(op, &[f[inputs[0]].inputs[0]])?;
    f.build(Op::Transpose(order), &[result])
}

/// What a transpose would make `x` of, if that takes no pass over the data.
fn untransposed(f: &mut Function, x: Id, order: &[usize]) -> Option<Id> {
    if f.rank(x) == 0 {
        return Some(x);
    }
    let inverse: Extents =
        (0..order.len()).filter_map(|axis| order.iter().position(|&own| own == axis)).collect();
    let is_undone = f[x].op == Op::Transpose(order.into());
    let is_line = f.dims(x).iter().filter(|size| !size.is(1)).count() <= 1;
    (is_undone || is_line || f.is_spare_constant(x)).then_some(())?;
    let aligned = f.build(Op::Unsqueeze((0..order.len() - f.rank(x)).collect()), &[x])?;
    f.build(Op::Transpose(inverse), &[aligned])
}

fn past_regrouping(f: &mut Function, id: Id) -> Option<Id> {
    let (op, inputs) = (f[id].op.clone(), f[id].inputs.clone());
    op.is_elementwise().then_some(())?;
    let model = *inputs.iter().find(|&&x| f[x].op.regroups() && f.dims(x) == f.dims(id))?;
    let (regrouping, mut guides) = (f[model].op.clone(), f[model].inputs.clone());
    let source = f.dims(guides[0]).clone();
    let ungrouped = |&x: &Id| match &regrouping {
        _ if f.rank(x) == 0 => Some(x),
        _ if f[x].op.regroups() && f.dims(x) == f.dims(id) && *f.dims(f[x].inputs[0]) == source => {
            Some(f[x].inputs[0])
        }
        _ if !f.is_spare_constant(x) => None,
        Op::Unsqueeze(axes) | Op::Squeeze(axes) => {
            let aligned = f.apply(Op::Unsqueeze((0..f.rank(id) - f.rank(x)).collect()), &[x])?;
            let is_added = matches!(regrouping, Op::Unsqueeze(_));
            f.apply(
                if is_added { Op::Squeeze(axes.clone()) } else { Op::Unsqueeze(axes.clone()) },
                &[aligned],
            )
        }
        _ => None,
    };
    let operands = inputs.iter().map(ungrouped).collect::<Option<SmallVec<[_; 3]>>>()?;
    guides[0] = f.apply(op, &operands).filter(|&result| *f.dims(result) == source)?;
    f.build(regrouping, &guides)
}
