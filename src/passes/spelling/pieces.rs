//! Slices and single positions, taken from as far back as they can be.

use std::ops::Range;

use super::joins;
use crate::graph::{AxisSlice, Function, Id, Op};
use crate::tensor::Tensor;

impl Function {
    pub(super) fn sliced(&mut self, x: Id, slices: &[AxisSlice], steps: usize) -> Option<Id> {
        match (&self[x].op, slices) {
            (Op::Slice(first), _) => {
                let source = self[x].inputs[0];
                let both = self.composed(source, first, slices)?;
                self.build_within(Op::Slice(both), &[source], steps)
            }
            (&Op::Concat { axis }, [slice]) if slice.axis == axis && slice.step == 1 => {
                let (start, count) = slice.resolve(self.dims(x)[axis].known()?);
                let parts = joins::parts_within(self, x, axis, start..start + count)?;
                let cut = |(part, run)| self.cut(part, axis, run, steps);
                let parts = parts.into_iter().map(cut).collect::<Option<Vec<_>>>()?;
                joins::balanced(self, &parts, axis)
            }
            _ => None,
        }
    }

    /// The slices of `x` that select what two rounds of them do.
    fn composed(&self, x: Id, first: &[AxisSlice], second: &[AxisSlice]) -> Option<Vec<AxisSlice>> {
        let mut both = first.to_vec();
        for slice in second {
            match both.iter_mut().find(|earlier| earlier.axis == slice.axis) {
                Some(earlier) => *earlier = earlier.then(slice, self.dims(x)[slice.axis].known()?),
                None => both.push(*slice),
            }
        }
        both.sort_by_key(|slice| slice.axis);
        Some(both)
    }

    fn cut(&mut self, x: Id, axis: usize, run: Range<usize>, steps: usize) -> Option<Id> {
        self.build_within(Op::Slice(vec![AxisSlice::run(axis, run)]), &[x], steps)
    }

    pub(super) fn taken(&mut self, x: Id, indices: Id, axis: usize, steps: usize) -> Option<Id> {
        if self.rank(indices) > 0 {
            let indices = self[indices].ty.tensor()?.clone();
            let run = as_run(&indices, self.dims(x)[axis].known()?)?;
            let sliced = self.cut(x, axis, run, steps)?;
            return self.with_axes(sliced, axis..axis + 1, indices.shape());
        }
        let position = self.resolved_position(x, indices, axis)?;
        let (source, position) = match &self[x].op {
            Op::Slice(slices) if slices.len() == 1 && slices[0].axis == axis => {
                let source = self[x].inputs[0];
                let (first, _) = slices[0].resolve(self.dims(source)[axis].known()?);
                (source, first as i64 + position as i64 * slices[0].step)
            }
            _ if self.dims(x)[axis].is(1) => {
                return self.build_within(Op::Squeeze([axis][..].into()), &[x], steps);
            }
            &Op::Concat { axis: joined } if joined == axis => {
                let (part, run) =
                    joins::parts_within(self, x, axis, position..position + 1)?.pop()?;
                (part, run.start as i64)
            }
            _ if self.position(indices)? < 0 => (x, position as i64),
            _ => return None,
        };
        let position = self.constant(Tensor::scalar(position));
        self.build_within(Op::Take { axis }, &[source, position], steps)
    }

    /// The position from the start that a known index means, on an axis of known size.
    pub(super) fn resolved_position(&self, x: Id, index: Id, axis: usize) -> Option<usize> {
        Tensor::position(self.position(index)?, axis, self.dims(x)[axis].known()?).ok()
    }
}

/// The positions that indices mean on an axis of `size`, if they count up.
fn as_run(indices: &Tensor, size: usize) -> Option<Range<usize>> {
    let position = |&index: &i64| Tensor::position(index, 0, size).ok();
    let start = position(indices.items().first()?)?;
    let run = start..start + indices.count();
    indices.items().iter().map(position).eq(run.clone().map(Some)).then_some(run)
}
