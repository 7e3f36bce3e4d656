//! The transpose of each primitive that is elementwise, linear, or a product of matrices.

use crate::array::{Array, DType, Sizes};
use crate::error::Result;
use crate::extra::scatter_add;
use crate::functions::{self as ox, Reduce};
use crate::graph::{AxisSlice, Op, Reduction, Tangents};
use crate::shape::Size;
use crate::transforms::slopes;

/// The cotangents of the `wanted` operands, from that of the result `y`.
pub(super) fn pull(
    op: &Op,
    (inputs, y): (&[Array], &Array),
    wanted: &[bool],
    ct: &Array,
) -> Result<Tangents<Array>> {
    if let Op::Concat { axis } = op {
        return pieces(ct, inputs, *axis);
    }
    let one = |position: usize| match op {
        _ if !wanted[position] => Ok(None),
        _ if op.is_elementwise() => {
            let (x, product) = (&inputs[position], slopes::scaled(op, (inputs, y), position, ct)?);
            product.map(|own| summed_to(&own, y.dims(), x, x.ndim())?.cast(&x.dtype())).transpose()
        }
        Op::MatMul => factor(&inputs[0], &inputs[1], position == 0, ct).map(Some),
        _ if position == 0 => first_operand(op, inputs, ct).map(Some),
        _ => written(op, inputs, ct).map(Some),
    };
    (0..inputs.len()).map(one).collect()
}

/// Undoes the broadcast that made sizes `wide` of the first `count` axes of `x`.
fn summed_to(ct: &Array, wide: &[Size], x: &Array, count: usize) -> Result<Array> {
    let added = ct.ndim() - x.ndim();
    let differing = (0..count).filter(|&axis| x.dims()[axis] != wide[added + axis]);
    let (units, others): (Vec<_>, Vec<_>) = differing.partition(|&axis| x.dims()[axis].is(1));
    let mut sum = total(&total(ct, &Vec::from_iter(0..added), false)?, &units, true)?;
    // Only the run tells whether such a size is 1. Split off the repeats, of which there may be one.
    for axis in others.into_iter().filter(|&axis| x.dims()[axis].known().is_none()) {
        let own = x.sizes(axis..axis + 1);
        let repeats = ox::r#where(&own.equal(1)?, sum.sizes(axis..axis + 1), 1)?;
        let split = sum.sizes_with(axis..axis + 1, Array::join(&[repeats, own], 0)?)?;
        sum = total(&sum.reshape_as(&split)?, &[axis], false)?;
    }
    Ok(sum)
}

fn total(x: &Array, axes: &[usize], keepdims: bool) -> Result<Array> {
    if axes.is_empty() { Ok(x.clone()) } else { x.sum(Reduce::over(axes).keepdims(keepdims)) }
}

/// The cotangent of one factor of `a @ b`.
fn factor(a: &Array, b: &Array, is_first: bool, ct: &Array) -> Result<Array> {
    let (own, other) = if is_first { (a, b) } else { (b, a) };
    let (mut ct, x, y) = (ct.clone(), own, other);
    if y.ndim() == 1 {
        // It is an outer product.
        let (at, y) = if is_first || x.ndim() == 1 {
            (ct.ndim(), y.clone())
        } else {
            (ct.ndim() - 1, y.with_unit_axes(&[1])?)
        };
        return ox::multiply(ct.with_unit_axes(&[at])?, y);
    }
    if x.ndim() == 1 {
        let (y, sums) = (if is_first { y.matrix_transpose()? } else { y.clone() }, y.ndim() - 1);
        return ct.flattened()?.matmul(&y.merged(0..sums)?);
    }
    // One product then sums over the stack as well.
    if !is_first && b.ndim() == 2 {
        ct = ct.merged(0..ct.ndim() - 1)?;
        return a.merged(0..a.ndim() - 1)?.matrix_transpose()?.matmul(&ct);
    }
    let (wide, y) = (ct.dims().clone(), y.matrix_transpose()?);
    summed_to(&if is_first { ct.matmul(&y)? } else { y.matmul(&ct)? }, &wide, x, x.ndim() - 2)
}

pub(super) fn first_operand(op: &Op, inputs: &[Array], ct: &Array) -> Result<Array> {
    let (x, guides) = (&inputs[0], Vec::from_iter(&inputs[1..]));
    match op {
        Op::Deferred | Op::Claim(_) | Op::PutAlong { add: true, .. } => Ok(ct.clone()),
        Op::Reshape => ct.reshape_as(&x.dynamic_shape()),
        Op::Squeeze(axes) => ct.with_unit_axes(axes),
        Op::Unsqueeze(axes) => ct.without_unit_axes(axes),
        Op::Transpose(order) => ct.with_axes_at(&Vec::from_iter(0..order.len()), order),
        Op::Broadcast => summed_to(ct, ct.dims(), x, x.ndim()),
        Op::Reduce { kind, axes, keepdims } => {
            let mut share =
                ct.with_unit_axes(if *keepdims || ct.ndim() == 0 { &[] } else { axes })?;
            if *kind == Reduction::Mean {
                // A count may be too large for 16 bits.
                let wide =
                    if x.primitive()?.element().is_half() { DType::FLOAT32 } else { x.dtype() };
                let count = x.count_along(axes.iter().copied())?.cast(&wide)?;
                share = ox::divide(share, count)?.cast(&x.dtype())?;
            }
            share.expand(&x.dynamic_shape())
        }
        Op::CumulativeSum { axis } => {
            ox::flip(&ox::flip(ct, *axis)?.moved(op.clone(), &[])?, *axis)
        }
        Op::Dft { .. } => {
            let last = x.ndim() - 1;
            let conjugate = |z: &Array| ox::multiply(z, Array::numbers([1, -1]).cast(&x.dtype())?);
            let pulled = conjugate(ct)?.moved(op.clone(), &[])?;
            if x.dims()[last].is(1) { pulled.cut(last, None, Some(1)) } else { conjugate(&pulled) }
        }
        Op::Triangle { .. } => ct.moved(op.clone(), &[]),
        Op::Tile => {
            let split = ox::stack(&[inputs[1].clone(), x.dynamic_shape()], 1)?.flattened()?;
            total(
                &ct.reshape_as(&split)?,
                &Vec::from_iter((0..x.ndim()).map(|axis| 2 * axis)),
                false,
            )
        }
        Op::Pad(axes) => axes.iter().zip(0..).try_fold(ct.clone(), |ct, (&axis, position)| {
            let start = inputs[1].cut(0, Some(position), Some(position + 1))?;
            between(&ct, axis, &start, &ox::add(&start, x.sizes(axis..axis + 1))?)
        }),
        Op::Slice(slices) => {
            slices.iter().try_fold(ct.clone(), |ct, slice| unsliced(&ct, x, slice))
        }
        &Op::SliceBetween { axis, step } => scattered(
            ct,
            x,
            axis,
            &x.positions(axis)?.moved(Op::SliceBetween { axis: 0, step }, &guides)?,
        ),
        &Op::Compress { axis } => {
            scattered(ct, x, axis, &x.positions(axis)?.compress(guides[0], 0)?)
        }
        &Op::Take { axis } => scattered(ct, x, axis, guides[0]),
        &Op::TakeAlong { axis } => {
            x.no_tangent()?.moved(Op::PutAlong { axis, add: true }, &[guides[0], ct])
        }
        Op::TakePoints => {
            let depth = x.ndim() + guides[0].ndim() - 1 - ct.ndim();
            let places = x.range(&x.count_along(0..depth)?)?.reshape_as(&x.sizes(0..depth))?;
            let rows =
                scattered(ct, &x.merged(0..depth)?, 0, &places.moved(Op::TakePoints, &guides)?)?;
            rows.reshape_as(&x.dynamic_shape())
        }
        Op::PutAlong { .. } => ct.moved(op.clone(), &[guides[0], &guides[1].no_tangent()?]),
        _ => unreachable!("no other primitive of a trace is linear in floats"),
    }
}

/// The cotangent of what a primitive writes into its first operand.
fn written(op: &Op, inputs: &[Array], ct: &Array) -> Result<Array> {
    let (x, guide) = (&inputs[0], &inputs[1]);
    let &Op::PutAlong { axis, add } = op else {
        let one = ox::ones((), DType::UINT8)?;
        let is_margin =
            ox::zeros_like(x, DType::UINT8)?.moved(op.clone(), &[guide, &one])?.equal(1)?;
        return ox::r#where(&is_margin, ct, 0)?.sum(..);
    };
    let read = |from: &Array| from.moved(Op::TakeAlong { axis }, &[guide]);
    if add {
        return read(ct);
    }
    let turns = guide.positions(axis)?.with_rank(guide.ndim() - axis, 1)?;
    let turns = turns.expand(&guide.dynamic_shape())?;
    let lasts = ox::zeros_like(x, DType::INT64)?.moved(op.clone(), &[guide, &turns])?;
    ox::r#where(&read(&lasts)?.equal(turns)?, read(ct)?, 0)
}

/// The part of `ct` that each piece of a concatenation made.
fn pieces(ct: &Array, pieces: &[Array], axis: usize) -> Result<Tangents<Array>> {
    let mut stop = Array::numbers([0]);
    let part = |piece: &Array| {
        let start = stop.clone();
        stop = ox::add(&start, piece.sizes(axis..axis + 1))?;
        between(ct, axis, &start, &stop).map(Some)
    };
    pieces.iter().map(part).collect()
}

/// A slice whose bounds are vectors of one item.
fn between(x: &Array, axis: usize, start: &Array, stop: &Array) -> Result<Array> {
    let known = |bound: &Array| Some(bound.vars()[0].tensor()?.dense().ok()?.items::<i64>()[0]);
    match (known(start), known(stop)) {
        (start @ Some(_), stop @ Some(_)) => x.cut(axis, start, stop),
        _ => x.moved(Op::SliceBetween { axis, step: 1 }, &[start, stop]),
    }
}

/// Puts a slice back among zeros, on an axis as long as that of `x`.
fn unsliced(ct: &Array, x: &Array, slice: &AxisSlice) -> Result<Array> {
    let (axis, length) = (slice.axis, x.sizes(slice.axis..slice.axis + 1));
    let before = match (slice.start, slice.stop, slice.step) {
        (None, None, -1) => return ox::flip(ct, axis),
        (None | Some(0), _, 1) => Array::numbers([0]),
        (Some(start @ 1..), _, 1) => ox::minimum(&length, start)?,
        (Some(start), _, 1) => ox::maximum(ox::add(&length, start)?, 0)?,
        _ => return scattered(ct, x, axis, &sliced_places(x, slice)?),
    };
    let after = ox::subtract(ox::subtract(length, &before)?, ct.sizes(axis..axis + 1))?;
    let amounts = Sizes::from([before, after]).to_vector()?;
    ct.moved(Op::Pad([axis][..].into()), &[&amounts, &Array::zero(ct.dtype())?])
}

/// The positions that a slice takes from its axis of `x`.
pub(super) fn sliced_places(x: &Array, slice: &AxisSlice) -> Result<Array> {
    x.positions(slice.axis)?.moved(Op::Slice(vec![AxisSlice { axis: 0, ..*slice }]), &[])
}

/// Adds the slices of `ct` up at `places`, on an axis as long as that of `x`.
pub(super) fn scattered(ct: &Array, x: &Array, axis: usize, places: &Array) -> Result<Array> {
    let sizes = ct.sizes_with(axis..axis + places.ndim(), x.sizes(axis..axis + 1))?;
    scatter_add(&ox::zeros(sizes, ct.dtype())?, places, ct, axis as isize)
}
