//! Makes one primitive of two that move items one after the other.

use super::{AxisSlice, Op, Var};
use crate::shape::Dim;

/// The primitive that does what `op` does to `x`, and the earlier tensor that it applies to.
pub(super) fn shortcut<'a>(op: &Op, x: &'a Var) -> Option<(Op, &'a Var)> {
    let source = x.node().inputs.first()?;
    let op = match (x.op(), op) {
        (Op::Transpose(first), Op::Transpose(second)) => {
            Op::Transpose(second.iter().map(|&axis| first[axis]).collect())
        }
        (Op::Slice(first), Op::Slice(second)) => {
            let mut slices = first.clone();
            for slice in second {
                match slices.iter_mut().find(|earlier| earlier.axis == slice.axis) {
                    Some(earlier) => {
                        *earlier = composed(earlier, slice, &source.shape()[slice.axis])?
                    }
                    None => slices.push(*slice),
                }
            }
            slices.sort_by_key(|slice| slice.axis);
            Op::Slice(slices)
        }
        _ => return None,
    };
    Some((op, source))
}

fn composed(first: &AxisSlice, second: &AxisSlice, dim: &Dim) -> Option<AxisSlice> {
    let (offset, length) = first.resolve(dim.known()?);
    let (position, count) = second.resolve(length);
    if count == 0 {
        return Some(AxisSlice { axis: first.axis, start: Some(0), stop: Some(0), step: 1 });
    }
    let (start, step) = (
        offset as i64 + position as i64 * first.step,
        if count > 1 { first.step * second.step } else { 1 },
    );
    let stop = start + (count as i64 - 1) * step + step.signum();
    Some(AxisSlice {
        axis: first.axis,
        start: Some(start),
        stop: (stop >= 0).then_some(stop),
        step,
    })
}
