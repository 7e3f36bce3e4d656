//! The cotangent of an array of which many parts were taken, such as each of its columns.
//!
//! The transpose of one selection is as large as the whole array. So those along one axis share a
//! scatter, and the gradient costs no more than the selections did.

use super::transposes::{first_operand, scattered, sliced_places};
use super::{Step, arrays};
use crate::array::Array;
use crate::error::Result;
use crate::graph::Op;
use crate::transforms::forward::total;

/// Up to this many are quicker one by one, since padding copies whole runs of items.
const FEW: usize = 4;

pub(super) struct Selection<'t> {
    step: &'t Step,
    axis: usize,
    cotangent: Array,
}

impl<'t> Selection<'t> {
    /// `None` for a primitive that does not select from its first input along one axis.
    pub(super) fn new(step: &'t Step, cotangent: &Array) -> Option<Self> {
        let axis = match &step.op {
            &Op::Take { axis } => axis,
            Op::Slice(slices) if slices.len() == 1 => slices[0].axis,
            _ => return None,
        };
        Some(Self { step, axis, cotangent: cotangent.clone() })
    }

    fn places(&self) -> Result<Array> {
        match &self.step.op {
            Op::Slice(slices) => sliced_places(&self.step.inputs[0].array, &slices[0]),
            _ => Ok(self.step.inputs[1].array.clone()),
        }
    }
}

/// What some selections from `x` add to its cotangent.
pub(super) fn pull(x: &Array, mut selections: Vec<Selection<'_>>) -> Result<Option<Array>> {
    selections.sort_by_key(|own| own.axis);
    let groups = selections.chunk_by(|a, b| a.axis == b.axis);
    let groups = groups.flat_map(|all| all.chunks(if all.len() > FEW { all.len() } else { 1 }));
    total(groups.map(|group| {
        let term = match group {
            [one] => first_operand(&one.step.op, &arrays(&one.step.inputs), &one.cotangent)?,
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
