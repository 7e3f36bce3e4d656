//! Reduces what a mask selects without gathering it first.

use smallvec::SmallVec;

use crate::element::ElementType::{I64, Utf8};
use crate::graph::{Binary, Function, Id, Math, Node, Op, Reduction};

pub(super) fn reduce_in_place(function: Function, math: Math) -> Function {
    if !function.ids().any(|id| matches!(function[id].op, Op::Compress { .. })) {
        return function;
    }
    let is_only_reduced = function.absorbed(|user, further| match user.op {
        // In fast math a mean is one operator, and the count of a mask would take three more.
        Op::Reduce { kind, .. } => math == Math::Exact || kind != Reduction::Mean,
        _ => further && is_harmless(&function, user),
    });
    function.rewrite(|f, id, original| {
        let is_selection = |&position: &usize| {
            matches!(f[f[id].inputs[position]].op, Op::Compress { .. })
                && is_only_reduced[f[original].inputs[position].index()]
        };
        let selection = f[id].inputs[(0..f[id].inputs.len()).find(is_selection)?];
        let (Op::Compress { axis }, &[x, mask]) =
            (f[selection].op.clone(), &f[selection].inputs[..])
        else {
            return None;
        };
        (f.dims(mask)[0] == f.dims(x)[axis]
            && f[x].ty.element != Utf8
            && f[mask].ty.tensor().is_none())
        .then_some(())?;
        match f[id].op.clone() {
            Op::Reduce { kind, axes, keepdims } if axes.contains(&axis) => {
                f.apply(Op::ReduceSelected { kind, axes, keepdims, axis }, &[x, mask])
            }
            Op::Size if f.rank(x) == 1 => count(f, mask, false),
            Op::Shape { start, end } if (start..end) == (axis..axis + 1) => count(f, mask, true),
            op if op.is_elementwise() => selected_later(f, id, mask, f.rank(x) - axis),
            _ => None,
        }
    })
}

/// Whether it is elementwise, and cannot fail on the items that a mask leaves out.
fn is_harmless(f: &Function, node: &Node) -> bool {
    let divides = matches!(node.op, Op::Binary(Binary::FloorDivide | Binary::Remainder));
    node.op.is_elementwise() && !divides && node.inputs.iter().all(|&x| f[x].ty.element != Utf8)
}

fn count(f: &mut Function, mask: Id, keepdims: bool) -> Option<Id> {
    let ones = f.apply(Op::Cast(I64), &[mask])?;
    f.apply(Op::Reduce { kind: Reduction::Sum, axes: [0][..].into(), keepdims }, &[ones])
}

/// An elementwise step on all items, selected afterwards along the axis that is `depth` from the end.
fn selected_later(f: &mut Function, id: Id, mask: Id, depth: usize) -> Option<Id> {
    let whole = |&x: &Id| match (&f[x].op, f.rank(x).checked_sub(depth)) {
        (&Op::Compress { axis }, Some(own)) if axis == own && f[x].inputs[1] == mask => {
            Some(f[x].inputs[0]).filter(|&source| f.dims(source)[axis] == f.dims(mask)[0])
        }
        (_, Some(axis)) => f.dims(x)[axis].is(1).then_some(x),
        (_, None) => Some(x),
    };
    let operands = f[id].inputs.iter().map(whole).collect::<Option<SmallVec<[_; 3]>>>()?;
    let result = f.apply(f[id].op.clone(), &operands)?;
    f.apply(Op::Compress { axis: f.rank(id) - depth }, &[result, mask])
}
