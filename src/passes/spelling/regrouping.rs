//! Transposes, reshapes and unit axes.

use crate::graph::{AxisSlice, Function, Id, Op};
use crate::shape::{Dims, Extents, Size};
use crate::tensor::Tensor;

impl Function {
    pub(super) fn transposed(&mut self, x: Id, order: &[usize], steps: usize) -> Option<Id> {
        let inputs = self[x].inputs.clone();
        let is_free =
            |&part: &Id| self.only_moves_units(part, order) || self.is_spare_constant(part);
        match &self[x].op {
            Op::Transpose(first) => {
                let both = order.iter().map(|&axis| first[axis]).collect();
                self.build_within(Op::Transpose(both), &inputs, steps)
            }
            // A stack that is transposed is a stack on another axis.
            &Op::Concat { axis } if self.is_used_once(x) && inputs.iter().all(is_free) => {
                let part = |&part| self.build_within(Op::Transpose(order.into()), &[part], steps);
                let parts = inputs.iter().map(part).collect::<Option<Vec<_>>>()?;
                self.apply(Op::Concat { axis: order.iter().position(|&own| own == axis)? }, &parts)
            }
            _ if self.only_moves_units(x, order) => {
                let dims = order.iter().map(|&axis| &self.dims(x)[axis]).collect();
                self.with_units_of(self.ungrouped(x)?, &dims, steps)
            }
            _ => None,
        }
    }

    /// Whether `x` is regrouped, and a transpose would only regroup it further.
    fn only_moves_units(&self, x: Id, order: &[usize]) -> bool {
        self[x].op.regroups() && order.iter().filter(|&&axis| !self.dims(x)[axis].is(1)).is_sorted()
    }

    /// The operand of a node that only regroups it, and that checks nothing in a run.
    fn ungrouped(&self, id: Id) -> Option<Id> {
        let source = self[id].op.regroups().then(|| self[id].inputs[0])?;
        let total = self.dims(id).total();
        (total != Size::Unknown && total == self.dims(source).total()).then_some(source)
    }

    pub(super) fn reshaped(&mut self, id: Id, steps: usize) -> Option<Id> {
        let (x, sizes, dims) = (self[id].inputs[0], self[id].inputs[1], self.dims(id).clone());
        let source = self.ungrouped(x);
        self.with_units_of(source.unwrap_or(x), &dims, steps)
            .or_else(|| self.build_within(Op::Reshape, &[source?, sizes], steps))
    }

    /// A squeeze or an unsqueeze, as a part of the step before it.
    pub(super) fn with_units_changed(&mut self, id: Id, steps: usize) -> Option<Id> {
        let x = self[id].inputs[0];
        let source = *self[x].inputs.first()?;
        match (&self[id].op, &self[x].op) {
            (Op::Unsqueeze(new), &Op::Take { axis }) if new[..] == [axis] => {
                let start = self.resolved_position(source, self[x].inputs[1], axis)?;
                self.apply(Op::Slice(vec![AxisSlice::run(axis, start..start + 1)]), &[source])
            }
            (Op::Squeeze(gone), Op::Slice(slices)) => {
                let (&[axis], [slice]) = (&gone[..], &slices[..]) else { return None };
                let size = self.dims(source)[axis].known().filter(|_| slice.axis == axis)?;
                let position = self.constant(Tensor::scalar(slice.resolve(size).0 as i64));
                self.apply(Op::Take { axis }, &[source, position])
            }
            (Op::Unsqueeze(new), op) if !op.regroups() => {
                self.with_axes_kept(x, &new.clone(), steps)
            }
            _ => self.with_units_of(self.ungrouped(x)?, &self.dims(id).clone(), steps),
        }
    }

    /// `x` with unit axes where a reduction removed them, if only steps with scalars follow that.
    fn with_axes_kept(&mut self, x: Id, units: &[usize], steps: usize) -> Option<Id> {
        let mut inputs = self[x].inputs.clone();
        match self[x].op.clone() {
            _ if steps == 0 || !self.is_used_once(x) => None,
            Op::Reduce { kind, axes, keepdims: false } if axes[..] == *units => {
                self.apply(Op::Reduce { kind, axes, keepdims: true }, &inputs)
            }
            op if op.is_elementwise() => {
                let mut arrays = (0..inputs.len()).filter(|&at| self.rank(inputs[at]) > 0);
                let (Some(at), None) = (arrays.next(), arrays.next()) else { return None };
                inputs[at] = self.with_axes_kept(inputs[at], units, steps - 1)?;
                self.adopt_site(x);
                self.apply(op, &inputs)
            }
            _ => None,
        }
    }

    /// `x` with sizes `dims`, if those only add unit axes or only remove some.
    fn with_units_of(&mut self, x: Id, dims: &Dims, steps: usize) -> Option<Id> {
        let added = unit_axes_added(self.dims(x), dims).map(Op::Unsqueeze);
        let op = added.or_else(|| unit_axes_added(dims, self.dims(x)).map(Op::Squeeze))?;
        self.build_within(op, &[x], steps)
    }
}

/// The axes of `long`, all of size 1, without which it is `short`.
fn unit_axes_added(short: &[Size], long: &[Size]) -> Option<Extents> {
    let mut rest = short.iter().peekable();
    let added: Extents =
        (0..long.len()).filter(|&axis| rest.next_if_eq(&&long[axis]).is_none()).collect();
    (rest.peek().is_none() && added.iter().all(|&axis| long[axis].is(1))).then_some(added)
}
