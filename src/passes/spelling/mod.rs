//! Gives each way of moving items one spelling, and makes one step of several.

mod pieces;
mod regrouping;

use crate::graph::{Binary, Function, Id, Op};
use crate::shape::Extents;

/// How far a part is followed back through joins, which bounds time and recursion.
const MOST_STEPS: usize = 32;

pub(super) fn respell(function: Function) -> Function {
    // Joins are flattened last and from the outside, since flattening each would be quadratic.
    let function = function.rewrite(|f, id, _| f.respelled(id, MOST_STEPS));
    pieces::flatten_joins(function)
}

impl Function {
    /// Applies a primitive, and returns the result in its one spelling.
    pub(super) fn build(&mut self, op: Op, inputs: &[Id]) -> Option<Id> {
        self.build_within(op, inputs, MOST_STEPS)
    }

    fn build_within(&mut self, op: Op, inputs: &[Id], steps: usize) -> Option<Id> {
        let id = self.apply(op, inputs)?;
        let is_new = !inputs.contains(&id) && steps > 0;
        Some(is_new.then(|| self.respelled(id, steps - 1)).flatten().unwrap_or(id))
    }

    pub(super) fn spelled(&mut self, id: Id) -> Option<Id> {
        self.respelled(id, MOST_STEPS)
    }

    fn respelled(&mut self, id: Id, steps: usize) -> Option<Id> {
        let x = *self[id].inputs.first()?;
        match &self[id].op {
            Op::Transpose(order) => self.transposed(x, &order.clone(), steps),
            Op::Reshape | Op::Squeeze(_) | Op::Unsqueeze(_) => self.regrouped(id, steps),
            Op::Slice(slices) => self.sliced(x, &slices.clone(), steps),
            &Op::Take { axis } => self.taken(x, self[id].inputs[1], axis, steps),
            Op::Binary(Binary::Minimum | Binary::Maximum) => self.clipped(id),
            _ => None,
        }
    }

    /// A lower and an upper limit as one primitive, if they are numbers that ascend.
    fn clipped(&mut self, id: Id) -> Option<Id> {
        let limited = |id: Id, op: Binary| {
            self.either_way(id, op).find_map(|[x, limit]| Some((x, limit, self.scalar(limit)?)))
        };
        let in_order = |outer, inner| {
            let (x, outer_limit, outer_number) = limited(id, outer)?;
            let (x, inner_limit, inner_number) = limited(x, inner)?;
            Some((x, [(inner_limit, inner_number), (outer_limit, outer_number)]))
        };
        let reversed = || in_order(Binary::Maximum, Binary::Minimum).map(|(x, [a, b])| (x, [b, a]));
        let (x, [(low, least), (high, most)]) =
            in_order(Binary::Minimum, Binary::Maximum).or_else(reversed)?;
        (least < most && self[x].ty.element.is_number())
            .then(|| self.apply(Op::Clip, &[x, low, high]))?
    }

    /// Moves one axis, and keeps the others in order.
    pub(super) fn with_axis_moved(&mut self, x: Id, from: usize, to: usize) -> Option<Id> {
        let mut order: Extents = (0..self.rank(x)).filter(|&axis| axis != from).collect();
        order.insert(to, from);
        self.build(Op::Transpose(order), &[x])
    }
}
