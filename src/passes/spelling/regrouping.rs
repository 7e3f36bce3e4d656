//! Transposes, reshapes and unit axes.

use std::ops::Range;

use crate::graph::{AxisSlice, Function, Id, Op};
use crate::shape::{Dims, Extents, Size};
use crate::tensor::Tensor;

impl Function {
    pub(super) fn transposed(&mut self, x: Id, order: &[usize], steps: usize) -> Option<Id> {
        let inputs = self[x].inputs.clone();
        match &self[x].op {
            Op::Transpose(first) => {
                let both = order.iter().map(|&axis| first[axis]).collect();
                self.build_within(Op::Transpose(both), &inputs, steps)
            }
            // A stack that is transposed is a stack on another axis.
            &Op::Concat { axis } if self.is_used_once(x) => {
                let is_free =
                    |&part: &Id| self[part].op.regroups() && self.only_moves_units(part, order);
                inputs
                    .iter()
                    .all(|part| is_free(part) || self.is_spare_constant(*part))
                    .then_some(())?;
                let part = |&part| self.build_within(Op::Transpose(order.into()), &[part], steps);
                let parts = inputs.iter().map(part).collect::<Option<Vec<_>>>()?;
                self.apply(Op::Concat { axis: order.iter().position(|&own| own == axis)? }, &parts)
            }
            op if op.regroups() && self.only_moves_units(x, order) => {
                let dims = order.iter().map(|&axis| &self.dims(x)[axis]).collect();
                self.with_units_of(self.ungrouped(x)?, &dims, steps)
            }
            _ => None,
        }
    }

    pub(in crate::passes) fn only_moves_units(&self, x: Id, order: &[usize]) -> bool {
        order.iter().filter(|&&axis| !self.dims(x)[axis].is(1)).is_sorted()
    }

    /// The operand of a node that only regroups it, and that checks nothing in a run.
    fn ungrouped(&self, id: Id) -> Option<Id> {
        let source = self[id].op.regroups().then(|| self[id].inputs[0])?;
        let total = self.dims(id).total();
        (total != Size::Unknown && total == self.dims(source).total()).then_some(source)
    }

    pub(super) fn regrouped(&mut self, id: Id, steps: usize) -> Option<Id> {
        let (op, x, dims) = (self[id].op.clone(), self[id].inputs[0], self.dims(id).clone());
        let (inner, inputs) = (self[x].op.clone(), self[x].inputs.clone());
        match (&op, inner) {
            (Op::Reshape, _) => {
                let source = self.ungrouped(x).unwrap_or(x);
                let sizes = self[id].inputs[1];
                let merged = |f: &mut Self| {
                    (source != x).then(|| f.build_within(op.clone(), &[source, sizes], steps))?
                };
                self.with_units_of(source, &dims, steps).or_else(|| merged(self))
            }
            (Op::Unsqueeze(new), Op::Reduce { kind, axes, keepdims: false })
                if *new == axes && self.is_used_once(x) =>
            {
                self.apply(Op::Reduce { kind, axes, keepdims: true }, &inputs)
            }
            (Op::Unsqueeze(new), Op::Take { axis }) if new[..] == [axis] => {
                let start = self.resolved_position(inputs[0], inputs[1], axis)?;
                self.apply(Op::Slice(vec![AxisSlice::run(axis, start..start + 1)]), &inputs[..1])
            }
            (Op::Squeeze(gone), Op::Slice(slices))
                if slices.len() == 1 && gone[..] == [slices[0].axis] =>
            {
                let (start, _) = slices[0].resolve(self.dims(inputs[0])[gone[0]].known()?);
                let position = self.constant(Tensor::scalar(start as i64));
                self.apply(Op::Take { axis: gone[0] }, &[inputs[0], position])
            }
            _ => self.with_units_of(self.ungrouped(x)?, &dims, steps),
        }
    }

    /// `x` with sizes `dims`, if those only add unit axes or only remove some.
    fn with_units_of(&mut self, x: Id, dims: &Dims, steps: usize) -> Option<Id> {
        match (unit_axes_added(self.dims(x), dims), unit_axes_added(dims, self.dims(x))) {
            (Some(axes), _) => self.build_within(Op::Unsqueeze(axes), &[x], steps),
            (_, Some(axes)) => self.build_within(Op::Squeeze(axes), &[x], steps),
            _ => None,
        }
    }

    /// `x` with axes of some known sizes in place of some of its own.
    pub(in crate::passes) fn with_axes(
        &mut self,
        x: Id,
        axes: Range<usize>,
        sizes: &[usize],
    ) -> Option<Id> {
        let before = self.apply(Op::Shape { start: 0, end: axes.start }, &[x])?;
        let own = self.constant(Tensor::vector(sizes.iter().map(|&size| size as i64).collect()));
        let after = self.apply(Op::Shape { start: axes.end, end: self.rank(x) }, &[x])?;
        let sizes = self.apply(Op::Concat { axis: 0 }, &[before, own, after])?;
        self.build(Op::Reshape, &[x, sizes])
    }
}

/// The axes of `long`, all of size 1, without which it is `short`.
fn unit_axes_added(short: &[Size], long: &[Size]) -> Option<Extents> {
    let mut rest = short.iter().peekable();
    let added: Extents =
        (0..long.len()).filter(|&axis| rest.next_if_eq(&&long[axis]).is_none()).collect();
    (rest.peek().is_none() && added.iter().all(|&axis| long[axis].is(1))).then_some(added)
}
