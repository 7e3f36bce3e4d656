//! The cotangent of an array of which many parts were taken, such as each of its columns.
//!
//! The transpose of one selection is as large as the whole array. So those along one axis share a
//! scatter, and the gradient costs no more than the selections did.

use super::transposes::{first_operand, scattered};
use crate::array::Array;
use crate::error::Result;
use crate::graph::{AxisSlice, Op};
use crate::transforms::forward::total;

/// Up to this many are quicker one by one, since padding copies whole runs of items.
const FEW: usize = 4;

pub(super) struct Selection<'t> {
    op: &'t Op,
    axis: usize,
    inputs: Vec<Array>,
    cotangent: Array,
}

impl<'t> Selection<'t> {
    /// `None` for a primitive that does not select from its first input along one axis.
    pub(super) fn new(op: &'t Op, inputs: Vec<Array>, cotangent: &Array) -> Option<Self> {
        let axis = match op {
            &Op::Take { axis } => axis,
            Op::Slice(slices) if slices.len() == 1 => slices[0].axis,
            _ => return None,
        };
        Some(Self { op, axis, inputs, cotangent: cotangent.clone() })
    }

    fn places(&self) -> Result<Array> {
        let Op::Slice(slices) = self.op else { return Ok(self.inputs[1].clone()) };
        let slice = Op::Slice(vec![AxisSlice { axis: 0, ..slices[0] }]);
        self.inputs[0].positions(self.axis)?.moved(slice, &[])
    }
}

/// What some selections from `x` add to its cotangent.
pub(super) fn pull(x: &Array, mut selections: Vec<Selection<'_>>) -> Result<Option<Array>> {
    selections.sort_by_key(|own| own.axis);
    let groups = selections.chunk_by(|a, b| a.axis == b.axis);
    let groups = groups.flat_map(|all| all.chunks(if all.len() > FEW { all.len() } else { 1 }));
    total(groups.map(|group| {
        let term = match group {
            [one] => first_operand(one.op, &one.inputs, &one.cotangent)?,
            _ => together(x, group)?,
        };
        term.sized_like(x).map(Some)
    }))
}

fn together(x: &Array, group: &[Selection<'_>]) -> Result<Array> {
    let (axis, mut places, mut slices) = (group[0].axis, Vec::new(), Vec::new());
    for selection in group {
        let own = selection.places()?;
        slices.push(selection.cotangent.merged(axis..axis + own.ndim())?);
        places.push(own.flattened()?);
    }
    scattered(&Array::join(&slices, axis)?, x, axis, &Array::join(&places, 0)?)
}
