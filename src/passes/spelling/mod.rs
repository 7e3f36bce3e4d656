//! Gives each way of moving items one spelling, and makes one step of several.
//!
//! A rule builds its result with these same rules. `steps` says how much deeper that may go.

mod joins;
mod limits;
mod pieces;
mod regrouping;

use std::ops::Range;

use crate::graph::{Binary, Function, Id, Op};
use crate::shape::{Extents, Size};
use crate::tensor::Tensor;

/// How far a node is followed back, which bounds time and recursion.
const MOST_STEPS: usize = 32;

pub(super) fn respell(function: Function) -> Function {
    joins::flatten(function.rewrite(|f, id, _| f.spelled(id)))
}

impl Function {
    /// Applies a primitive, and returns the result in its one spelling.
    pub(super) fn build(&mut self, op: Op, inputs: &[Id]) -> Option<Id> {
        self.build_within(op, inputs, MOST_STEPS)
    }

    /// A node's one spelling, if it has another.
    pub(super) fn spelled(&mut self, id: Id) -> Option<Id> {
        self.spelled_within(id, MOST_STEPS)
    }

    fn build_within(&mut self, op: Op, inputs: &[Id], steps: usize) -> Option<Id> {
        let id = self.apply(op, inputs)?;
        if steps == 0 || inputs.contains(&id) {
            return Some(id);
        }
        self.spelled_within(id, steps - 1).or(Some(id))
    }

    fn spelled_within(&mut self, id: Id, steps: usize) -> Option<Id> {
        let x = *self[id].inputs.first()?;
        match &self[id].op {
            Op::Transpose(order) => self.transposed(x, &order.clone(), steps),
            Op::Reshape => self.reshaped(id, steps),
            Op::Squeeze(_) | Op::Unsqueeze(_) => self.with_units_changed(id, steps),
            Op::Slice(slices) => self.sliced(x, &slices.clone(), steps),
            &Op::Take { axis } => self.taken(x, self[id].inputs[1], axis, steps),
            Op::Binary(Binary::Minimum | Binary::Maximum) => limits::clipped(self, id),
            _ => None,
        }
    }

    /// Moves one axis, and keeps the others in order.
    pub(super) fn with_axis_moved(&mut self, x: Id, from: usize, to: usize) -> Option<Id> {
        let mut order: Extents = (0..self.rank(x)).filter(|&axis| axis != from).collect();
        order.insert(to, from);
        self.build(Op::Transpose(order), &[x])
    }

    /// Adds the leading unit axes that broadcasting would.
    pub(super) fn with_rank(&mut self, x: Id, rank: usize) -> Option<Id> {
        self.build(Op::Unsqueeze((0..rank - self.rank(x)).collect()), &[x])
    }

    /// Reshapes some axes of `x` to known sizes.
    pub(super) fn with_axes(&mut self, x: Id, axes: Range<usize>, sizes: &[usize]) -> Option<Id> {
        let dims = self.dims(x).spliced(axes.clone(), sizes.iter().map(|&size| Size::of(size)));
        let numbers: Vec<_> = dims.iter().map(|size| size.number().unwrap_or(-1)).collect();
        // A reshape infers one size by itself, unless another is zero.
        let sizes = if numbers.iter().filter(|&&size| size <= 0).count() <= 1 {
            self.constant(Tensor::vector(numbers))
        } else {
            let before = self.apply(Op::Shape { start: 0, end: axes.start }, &[x])?;
            let own = self.constant(Tensor::vector(numbers[axes.start..][..sizes.len()].to_vec()));
            let after = self.apply(Op::Shape { start: axes.end, end: self.rank(x) }, &[x])?;
            self.apply(Op::Concat { axis: 0 }, &[before, own, after])?
        };
        self.build(Op::Reshape, &[x, sizes])
    }
}
