//! Slices, single positions and joins.

use std::ops::Range;

use crate::graph::{AxisSlice, Function, Id, Op};
use crate::tensor::Tensor;

/// Finding a part of a wider join than this each time would make unstacking it quadratic.
const MOST_PARTS: usize = 512;

impl Function {
    pub(super) fn sliced(&mut self, x: Id, slices: &[AxisSlice], steps: usize) -> Option<Id> {
        let source = *self[x].inputs.first()?;
        match (&self[x].op, slices) {
            (Op::Slice(first), _) => {
                let mut both = first.clone();
                for slice in slices {
                    match both.iter_mut().find(|earlier| earlier.axis == slice.axis) {
                        Some(earlier) => {
                            *earlier = earlier.then(slice, self.dims(source)[slice.axis].known()?)
                        }
                        None => both.push(*slice),
                    }
                }
                both.sort_by_key(|slice| slice.axis);
                self.build_within(Op::Slice(both), &[source], steps)
            }
            (&Op::Concat { axis }, [slice]) if slice.axis == axis && slice.step == 1 => {
                let (start, count) = slice.resolve(self.dims(x)[axis].known()?);
                let parts = parts_within(self, x, axis, start..start + count)?;
                let cut = |(part, run): (Id, Range<usize>)| {
                    self.build_within(Op::Slice(vec![AxisSlice::run(axis, run)]), &[part], steps)
                };
                let parts = parts.into_iter().map(cut).collect::<Option<Vec<_>>>()?;
                self.apply(Op::Concat { axis }, &parts)
            }
            _ => None,
        }
    }

    pub(super) fn taken(&mut self, x: Id, indices: Id, axis: usize, steps: usize) -> Option<Id> {
        let Some(position) = self.resolved_position(x, indices, axis) else {
            return self.taken_in_a_run(x, indices, axis, steps);
        };
        let (source, position) = match &self[x].op {
            _ if self.dims(x)[axis].is(1) && !matches!(self[x].op, Op::Slice(_)) => {
                return self.build_within(Op::Squeeze([axis][..].into()), &[x], steps);
            }
            Op::Slice(slices) if slices.len() == 1 && slices[0].axis == axis => {
                let source = self[x].inputs[0];
                let (first, _) = slices[0].resolve(self.dims(source)[axis].known()?);
                (source, first as i64 + position as i64 * slices[0].step)
            }
            &Op::Concat { axis: joined } if joined == axis => {
                let (part, run) = parts_within(self, x, axis, position..position + 1)?.pop()?;
                (part, run.start as i64)
            }
            _ if self.position(indices)? < 0 => (x, position as i64),
            _ => return None,
        };
        let position = self.constant(Tensor::scalar(position));
        self.build_within(Op::Take { axis }, &[source, position], steps)
    }

    /// Indices that count up, as a slice in their shape.
    fn taken_in_a_run(&mut self, x: Id, indices: Id, axis: usize, steps: usize) -> Option<Id> {
        let indices =
            self[indices].ty.tensor().filter(|own| !own.is_compact() && own.count() > 1)?.clone();
        let start = usize::try_from(*indices.items::<i64>().first()?).ok()?;
        let run = start..start + indices.count();
        let counts_up = indices.items::<i64>().iter().map(|&index| index as usize).eq(run.clone());
        (counts_up && run.end <= self.dims(x)[axis].known()?).then_some(())?;
        let sliced = self.build_within(Op::Slice(vec![AxisSlice::run(axis, run)]), &[x], steps)?;
        self.with_axes(sliced, axis..axis + 1, indices.shape())
    }

    /// The position from the start that a known index means, on an axis of known size.
    pub(in crate::passes) fn resolved_position(
        &self,
        x: Id,
        index: Id,
        axis: usize,
    ) -> Option<usize> {
        Tensor::position(self.position(index)?, axis, self.dims(x)[axis].known()?).ok()
    }
}

/// The parts of a join that a run of positions reaches, and the run within each.
fn parts_within(
    f: &Function,
    join: Id,
    axis: usize,
    run: Range<usize>,
) -> Option<Vec<(Id, Range<usize>)>> {
    let (mut parts, mut offset) = (Vec::new(), 0);
    for &part in Some(&f[join].inputs).filter(|parts| parts.len() <= MOST_PARTS)? {
        let end = offset + f.dims(part)[axis].known()?;
        let (start, stop) = (run.start.max(offset), run.end.min(end));
        parts.extend((start < stop).then(|| (part, start - offset..stop - offset)));
        // A part of another shape outside the axis fails the join, and would not fail alone.
        (f.dims(part).with(axis, 0) == f.dims(join).with(axis, 0)).then_some(())?;
        offset = end;
    }
    (!parts.is_empty()).then_some(parts)
}

/// Makes one join of those within each other along one axis.
pub(super) fn flatten_joins(function: Function) -> Function {
    let is_inner =
        |f: &Function, outer: Id, part: Id| f[part].op == f[outer].op && f.is_used_once(part);
    let mut inner = vec![false; function.ids().len()];
    for id in function.ids().filter(|&id| matches!(function[id].op, Op::Concat { .. })) {
        function[id]
            .inputs
            .iter()
            .for_each(|&part| inner[part.index()] |= is_inner(&function, id, part));
    }
    function.rewrite(|f, id, original| {
        (matches!(f[id].op, Op::Concat { .. }) && !inner[original.index()]).then_some(())?;
        let (mut parts, mut stack) = (Vec::new(), vec![id]);
        while let Some(part) = stack.pop() {
            // A join that one node takes twice is kept, or doubling would be exponential.
            let is_repeated = stack.last() == Some(&part) || parts.last() == Some(&part);
            if part == id || (is_inner(f, id, part) && !is_repeated) {
                stack.extend(f[part].inputs.iter().rev());
            } else {
                parts.push(part);
            }
        }
        (parts[..] != f[id].inputs[..]).then(|| f.apply(f[id].op.clone(), &parts))?
    })
}
