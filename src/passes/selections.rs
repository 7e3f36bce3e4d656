//! Reduces what a mask selects without gathering it first.

use std::ops::Range;

use crate::element::ElementType::{I64, Utf8};
use crate::graph::{Binary, Function, Id, Math, Node, Op, Reduction};

pub(super) fn reduce_in_place(function: Function, math: Math) -> Function {
    if !function.has_any(|op| matches!(op, Op::Compress { .. })) {
        return function;
    }
    let is_only_reduced = function.absorbed(|user, is_absorbed_further| match user.op {
        // In fast math a mean is one operator, and the count of a mask would take three more.
        Op::Reduce { kind, .. } => math == Math::Exact || kind != Reduction::Mean,
        _ => is_absorbed_further && is_harmless(&function, user),
    });
    function.rewrite(|f, id, original| {
        let operands = f[id].inputs.iter().zip(&f[original].inputs);
        let mut reduced = operands.filter(|(_, was)| is_only_reduced[was.index()]);
        let selection = reduced.find_map(|(&operand, _)| Selection::of(f, operand))?;
        selection.bypassed_by(f, id)
    })
}

/// Whether it is elementwise, and cannot fail on the items that a mask leaves out.
fn is_harmless(f: &Function, node: &Node) -> bool {
    let divides = matches!(node.op, Op::Binary(Binary::FloorDivide | Binary::Remainder));
    node.op.is_elementwise() && !divides && node.inputs.iter().all(|&x| f[x].ty.element != Utf8)
}

/// The slices of `x` along `axis` at which `mask` is true.
#[derive(Clone, Copy)]
struct Selection {
    x: Id,
    mask: Id,
    axis: usize,
}

impl Selection {
    /// A selection of numbers that only a run can make, by a mask that is sure to fit.
    fn of(f: &Function, id: Id) -> Option<Self> {
        let (&Op::Compress { axis }, &[x, mask]) = (&f[id].op, &f[id].inputs[..]) else {
            return None;
        };
        let fits = f.dims(mask)[0] == f.dims(x)[axis];
        let is_constant = f[mask].ty.tensor().is_some();
        (fits && !is_constant && f[x].ty.element != Utf8).then_some(Self { x, mask, axis })
    }

    /// A user of the selection, made to use what that selects from.
    fn bypassed_by(self, f: &mut Function, user: Id) -> Option<Id> {
        let Self { x, mask, axis } = self;
        match f[user].op.clone() {
            Op::Reduce { kind, axes, keepdims } if axes.contains(&axis) => {
                f.apply(Op::ReduceSelected { kind, axes, keepdims, axis }, &[x, mask])
            }
            Op::Shape { start, end } if (start..end).contains(&axis) => self.sizes(f, start..end),
            Op::Size if f.rank(x) == 1 => self.count(f, false),
            Op::Size => {
                let sizes = self.sizes(f, 0..f.rank(x))?;
                f.apply(along_vector(Reduction::Prod, false), &[sizes])
            }
            op if op.is_elementwise() => self.selected_after(f, user),
            _ => None,
        }
    }

    fn count(self, f: &mut Function, keepdims: bool) -> Option<Id> {
        let ones = f.apply(Op::Cast(I64), &[self.mask])?;
        f.apply(along_vector(Reduction::Sum, keepdims), &[ones])
    }

    /// The sizes of some axes, among which is the selected one.
    fn sizes(self, f: &mut Function, axes: Range<usize>) -> Option<Id> {
        let before = f.apply(Op::Shape { start: axes.start, end: self.axis }, &[self.x])?;
        let after = f.apply(Op::Shape { start: self.axis + 1, end: axes.end }, &[self.x])?;
        let mut parts = vec![before, self.count(f, true)?, after];
        parts.retain(|&part| !f.dims(part).is_surely_empty());
        f.apply(Op::Concat { axis: 0 }, &parts)
    }

    /// An elementwise step on all items, and then the selection.
    fn selected_after(self, f: &mut Function, step: Id) -> Option<Id> {
        let depth = f.rank(self.x) - self.axis;
        let is_alike =
            |other: &Self| other.mask == self.mask && f.rank(other.x) - other.axis == depth;
        let unselected = |&operand: &Id| match Self::of(f, operand).filter(is_alike) {
            Some(selection) => Some(selection.x),
            None => f.is_unit_at_depth(operand, depth).then_some(operand),
        };
        let operands = f[step].inputs.iter().map(unselected).collect::<Option<Vec<_>>>()?;
        let result = f.apply(f[step].op.clone(), &operands)?;
        f.apply(Op::Compress { axis: f.rank(step) - depth }, &[result, self.mask])
    }
}

fn along_vector(kind: Reduction, keepdims: bool) -> Op {
    Op::Reduce { kind, axes: [0][..].into(), keepdims }
}
