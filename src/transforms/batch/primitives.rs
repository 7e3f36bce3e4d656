//! Each primitive on stacked rows.

use super::{Batch, Rows};
use crate::array::{Array, DType, Sizes};
use crate::error::Result;
use crate::functions as ox;
use crate::graph::{AxisSlice, Node, Op};
use crate::shape::{Dim, Extents};
use crate::transforms::trace::record;

impl Batch {
    /// The stacked result of a primitive of which an input is stacked.
    pub(super) fn primitive(&self, node: &Node, inputs: &[Rows]) -> Result<Array> {
        let (op, x, rank) = (&node.op, &inputs[0], node.ty.dims.len());
        let emit = |op: &Op, operands: &[Array]| Ok(record(node, op, operands)?.remove(0));
        let all = |each: &dyn Fn(&Rows) -> Result<Array>| {
            inputs.iter().map(each).collect::<Result<Vec<_>>>()
        };
        // The inputs that decide a size have to be the same for all rows.
        let sizing = match op {
            Op::Iota | Op::NonZero => inputs,
            Op::Reshape | Op::Broadcast | Op::Tile | Op::Pad(_) => &inputs[1..2],
            Op::SliceBetween { .. } | Op::TopK { .. } | Op::Compress { .. } => &inputs[1..],
            _ => &[],
        };
        if sizing.iter().any(|input| input.is_stacked) {
            return Err(self.ragged());
        }
        match op {
            _ if op.is_elementwise() || *op == Op::Broadcast => {
                emit(op, &all(&|own| own.aligned(rank))?)
            }
            Op::MatMul => product(x, &inputs[1]),
            Op::Reshape => emit(op, &[x.array.clone(), self.new_sizes(node, x, &inputs[1].array)?]),
            Op::Tile => {
                let repeats = Array::join(&[Array::numbers([1]), inputs[1].array.clone()], 0)?;
                emit(op, &[x.array.clone(), repeats])
            }
            Op::Pad(_) if inputs[2].is_stacked => {
                let (x, amounts) = (self.stack(x)?, inputs[1].array.clone());
                let padded = |x: Array, fill| emit(&shifted(op), &[x, amounts.clone(), fill]);
                let marks = padded(ox::zeros_like(&x, DType::UINT8)?, ox::ones((), DType::UINT8)?)?;
                let items = padded(x.clone(), Array::zero(x.dtype())?)?;
                ox::r#where(&marks.equal(1)?, inputs[2].aligned(rank)?, items)
            }
            &Op::Take { axis } if inputs[1].is_stacked => {
                let (indices, count) = (&inputs[1].array, inputs[1].rank());
                if !x.is_stacked {
                    return x.array.gather(indices, axis)?.with_axes_at(&[axis], &[0]);
                }
                let points = indices.with_unit_axes(&[count + 1])?;
                let taken = points_of_rows(&x.array.with_axes_at(&[axis + 1], &[1])?, &points)?;
                taken.with_axes_at(
                    &Vec::from_iter(1..=count),
                    &Vec::from_iter(axis + 1..=axis + count),
                )
            }
            Op::TakePoints => match (x.is_stacked, inputs[1].is_stacked) {
                (true, true) => points_of_rows(&x.array, &inputs[1].array),
                (true, false) => {
                    let (points, last) = (&inputs[1].array, x.rank());
                    let rows_last = x.array.with_axes_at(&[0], &[last])?;
                    rows_last.moved(Op::TakePoints, &[points])?.with_axes_at(&[rank], &[0])
                }
                _ => x.array.moved(Op::TakePoints, &[&inputs[1].array]),
            },
            Op::Concat { .. } | Op::TakeAlong { .. } | Op::PutAlong { .. } => {
                emit(&shifted(op), &all(&|own| self.stack(own))?)
            }
            _ => emit(&shifted(op), &all(&|own| Ok(own.array.clone()))?),
        }
    }

    /// The sizes of a reshape for all rows. Where there is no row, a -1 could not be inferred.
    fn new_sizes(&self, node: &Node, x: &Rows, sizes: &Array) -> Result<Array> {
        let items = sizes.primitive()?.ty().items()?;
        let Some(free) = items.iter().position(|item| item.number() == Some(-1)) else {
            return Sizes::from([&self.count, sizes]).to_vector();
        };
        let [before, after] = [(None, Some(free as i64)), (Some(free as i64 + 1), None)]
            .map(|(start, stop)| sizes.cut(0, start, stop));
        let size = match node.ty.dims[free].number() {
            Some(size) => Array::numbers([size]),
            None if items.len() == 1 => x.array.count_along(1..x.array.ndim())?,
            None => ox::floor_divide(
                x.array.count_along(1..x.array.ndim())?,
                ox::negative(&sizes.prod(..)?)?,
            )?,
        };
        Sizes::from([self.count.clone(), before?, size, after?]).to_vector()
    }
}

/// The same primitive on axes that come one later.
fn shifted(op: &Op) -> Op {
    let later = |axes: &Extents| axes.iter().map(|axis| axis + 1).collect::<Extents>();
    let mut op = op.clone();
    match &mut op {
        Op::Reduce { axes, .. } | Op::Squeeze(axes) | Op::Unsqueeze(axes) | Op::Pad(axes) => {
            *axes = later(axes)
        }
        Op::Transpose(order) => *order = [0].into_iter().chain(later(order)).collect(),
        Op::Slice(slices) => slices.iter_mut().for_each(|AxisSlice { axis, .. }| *axis += 1),
        Op::Claim(shape) => {
            *shape = [Dim::Anonymous].into_iter().chain(shape.iter().cloned()).collect()
        }
        Op::ArgReduce { axis, .. }
        | Op::CumulativeSum { axis }
        | Op::CumulativeProd { axis }
        | Op::ArgSort { axis, .. }
        | Op::TopK { axis, .. }
        | Op::Softmax { axis, .. }
        | Op::Dft { axis }
        | Op::Concat { axis }
        | Op::SliceBetween { axis, .. }
        | Op::Take { axis }
        | Op::TakeAlong { axis }
        | Op::PutAlong { axis, .. }
        | Op::Compress { axis } => *axis += 1,
        Op::Deferred | Op::StopGradient | Op::Triangle { .. } => {}
        _ => unreachable!("no other primitive of a trace has only axes to shift"),
    }
    op
}

/// Takes each row's points from that row.
fn points_of_rows(x: &Array, points: &Array) -> Result<Array> {
    let last = points.ndim() - 1;
    let rows =
        x.positions(0)?.with_rank(last + 1, 1)?.expand(&points.sizes_with(last..last + 1, 1)?)?;
    x.moved(Op::TakePoints, &[&Array::join(&[rows, points.clone()], last)?])
}

fn product(a: &Rows, b: &Rows) -> Result<Array> {
    // The rows join those of the left factor, and one product does for all.
    if !b.is_stacked && b.rank() <= 2 {
        return a.array.matmul(&b.array);
    }
    if !a.is_stacked && a.rank() <= 2 && b.rank() == 1 {
        return b.array.matmul(&a.array.transposed((0..a.rank()).rev())?);
    }
    let rank = a.rank().max(b.rank()).max(2);
    let matrices = |x: &Rows, unit_from_end: usize| {
        let units = Vec::from_iter((x.rank() == 1).then(|| x.array.ndim() - unit_from_end));
        Rows { array: x.array.with_unit_axes(&units)?, ..*x }.aligned(rank)
    };
    let units = [(a, rank - 1), (b, rank)].into_iter().filter(|(x, _)| x.rank() == 1);
    matrices(a, 1)?
        .matmul(&matrices(b, 0)?)?
        .without_unit_axes(&Vec::from_iter(units.map(|(_, axis)| axis)))
}
