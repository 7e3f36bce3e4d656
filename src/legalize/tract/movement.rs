//! Operators that tract takes only with constant operands, as Gather of computed positions.

use crate::element::ElementType::I64;
use crate::program::{Facts, Wire};
use crate::shape::{Dims, Size};

pub(super) fn substitute(y: Wire<'_>) -> Option<Wire<'_>> {
    match y.operator() {
        "Compress" => compress(y),
        "Slice" => slice(y),
        "Pad" => pad(y),
        "Tile" => tile(y),
        _ => None,
    }
}

fn compress(y: Wire<'_>) -> Option<Wire<'_>> {
    let ([x, mask], axis) = (y.made_by("Compress")?, y.int("axis") as usize);
    let dims = y.try_dims().map(|dims| Dims::from([Size::ONE, dims[axis].clone()]));
    Some(x.gathered(mask.node("NonZero").typed(I64).shaped(dims).emit().squeeze(&[0]), axis))
}

/// tract does not limit bounds to a symbolic axis, and ignores a step beside computed ones.
fn slice(y: Wire<'_>) -> Option<Wire<'_>> {
    let ([x, starts, ends], inputs) = (y.made_by("Slice")?, y.inputs());
    let axes = listed_axes(inputs.get(3), starts.try_dims()?[0].known()?)?;
    let steps = inputs.get(4).map_or(Some(vec![1; axes.len()]), |&steps| numbers(steps))?;
    let is_known = |&axis: &usize| x.try_dims().is_some_and(|dims| dims[axis].known().is_some());
    let is_forward = steps.iter().all(|&step| step == 1);
    // Its optimizer fails on a slice of nothing.
    let is_plain = is_forward && !y.try_dims().is_some_and(|dims| dims.is_surely_empty());
    if is_plain && axes.iter().all(is_known) && numbers(starts).and(numbers(ends)).is_some() {
        return None;
    }
    Some(axes.iter().zip(steps).enumerate().fold(x, |x, (slot, (&axis, step))| {
        let (size, back) = (length(x, axis), f64::from(u8::from(step < 0)));
        let resolved = |bounds, least| {
            let bound = item(bounds, slot);
            let bound = match bound.scalar() {
                Some(known) if known >= 0.0 => bound,
                Some(_) => bound + size,
                None => bound.less(0.0).select(bound + size, bound),
            };
            Wire::maximum(bound, least).minimum(size - back)
        };
        let (first, end) = (resolved(starts, 0.0), resolved(ends, -back));
        // No axis is as long as this, so a longer step selects the same item.
        let stride = step.unsigned_abs().min(1 << 52) as f64;
        let span = if step < 0 { first - end } else { end - first };
        let offsets = positions(y, axis, || (span + (stride - 1.0)) / stride) * stride;
        x.gathered(if step < 0 { first - offsets } else { first + offsets }, axis)
    }))
}

fn pad(y: Wire<'_>) -> Option<Wire<'_>> {
    let [x, amounts, fill] = y.made_by("Pad")?;
    if numbers(amounts).is_some() && fill.tensor().is_some() && !fill.may_be(Facts::NEGATIVE_ZERO) {
        return None;
    }
    let rank = y.try_dims().or(x.try_dims())?.len();
    let axes = listed_axes(y.inputs().get(3), rank)?;
    Some(axes.iter().enumerate().fold(x, |x, (slot, &axis)| {
        let (before, after) = (item(amounts, slot), item(amounts, axes.len() + slot));
        if (before.scalar(), after.scalar()) == (Some(0.0), Some(0.0)) {
            return x;
        }
        let size = length(x, axis);
        let sources = positions(y, axis, || before + size + after) - before;
        let is_inside = !sources.less(0.0) & sources.less(size);
        let taken = x.with_spare(&[axis]).gathered(is_inside.select(sources, size), axis);
        is_inside.unsqueeze(&Vec::from_iter(1..rank - axis)).select(taken, fill)
    }))
}

fn tile(y: Wire<'_>) -> Option<Wire<'_>> {
    let [x, counts] = y.made_by("Tile")?;
    let dims = y.try_dims().or(x.try_dims())?;
    Some((0..dims.len()).fold(x, |x, axis| {
        let (size, count) = (length(x, axis), item(counts, axis));
        if count.scalar() == Some(1.0) {
            return x;
        }
        x.gathered(positions(y, axis, || size * count).zip("Mod", size.maximum(1.0)), axis)
    }))
}

/// The positions along an axis of the result `y`, of which there are `count`.
fn positions<'b>(y: Wire<'b>, axis: usize, count: impl FnOnce() -> Wire<'b>) -> Wire<'b> {
    let size = y.try_dims().map_or_else(Size::fresh, |dims| dims[axis].clone());
    count().positions().described(&[size].into())
}

/// The size of an axis, as a scalar.
fn length(x: Wire<'_>, axis: usize) -> Wire<'_> {
    match x.try_dims().and_then(|dims| dims[axis].known()) {
        Some(size) => x.builder.numbers([size as i64]).only_size(),
        None => x.read_size(axis).squeeze(&[0]),
    }
}

/// An item of an int64 vector, as a scalar.
pub(super) fn item(vector: Wire<'_>, slot: usize) -> Wire<'_> {
    let scalar = |number: i64| vector.builder.numbers([number]).only_size();
    match numbers(vector) {
        Some(known) => scalar(known[slot]),
        None => vector.gathered(scalar(slot as i64), 0).described(&Dims::default()),
    }
}

pub(super) fn numbers(vector: Wire<'_>) -> Option<Vec<i64>> {
    Some(vector.tensor()?.items().to_vec())
}

/// The axes of an optional input, which are otherwise the first `count`.
fn listed_axes(axes: Option<&Wire<'_>>, count: usize) -> Option<Vec<usize>> {
    let Some(&axes) = axes else { return Some((0..count).collect()) };
    Some(numbers(axes)?.into_iter().map(|axis| axis as usize).collect())
}
