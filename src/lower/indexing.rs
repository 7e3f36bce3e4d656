//! Reshapes, slices and triangles, whose operands ONNX reads in its own way.

use crate::element::ElementType::Utf8;
use crate::graph::AxisSlice;
use crate::program::{Bounds, Wire};
use crate::shape::{Dims, Size};
use crate::tensor::Tensor;

/// Without `allowzero`, a size of 0 means "as before". That spares reading the sizes that stay.
pub(super) fn reshape<'b>(x: Wire<'b>, sizes: Wire<'b>, result: &Dims) -> Wire<'b> {
    let dims = x.dims();
    let fixed_size = |(axis, size): (usize, &Size)| match size.number() {
        Some(size) => (size > 0).then_some(size),
        None => (dims.get(axis)? == size).then_some(0),
    };
    match result.iter().enumerate().map(fixed_size).collect::<Option<Vec<_>>>() {
        Some(fixed) if sizes.tensor().is_none() => {
            x.node("Reshape").with([x.builder.numbers(fixed)]).emit()
        }
        _ => x.reshape(sizes),
    }
}

pub(super) fn triangle(x: Wire<'_>, diagonal: i64, upper: bool) -> Wire<'_> {
    let (builder, dims) = (x.builder, x.dims());
    // ONNX does not say what the zero of text is.
    if x.element() == Utf8 {
        let all = builder.literal(Tensor::scalar(true)).expand(x.sizes(0..dims.len()));
        let kept = triangle(all.described(&dims), diagonal, upper);
        return kept.select(x, builder.literal(Tensor::scalar(String::new())));
    }
    // A runtime adds it to positions, and no matrix has diagonals this far out.
    let diagonal = builder.constant(Tensor::scalar(diagonal.clamp(i64::MIN / 2, i64::MAX / 2)));
    x.node("Trilu").with([diagonal]).int("upper", upper).shaped(Some(dims)).emit()
}

/// Slices as Python does.
pub(super) fn slice<'b>(x: Wire<'b>, slices: &[AxisSlice]) -> Wire<'b> {
    let (dims, mut reversals, mut bounds) = (x.dims(), Vec::new(), Vec::new());
    for slice in slices {
        let AxisSlice { axis, start, stop, step } = *slice;
        bounds.push(if let Some(size) = dims[axis].known() {
            resolved(slice, size)
        } else if is_misread(slice) {
            // The mirrored slice of the reversed axis selects the same items.
            reversals.push((axis, -1, i64::MIN, -1));
            let (start, stop) =
                (start.map_or(0, |start| !start), stop.map_or(i64::MAX, |stop| !stop));
            (axis, start, stop, step.saturating_neg())
        } else {
            let (first, end) = if step > 0 { (0, i64::MAX) } else { (-1, i64::MIN) };
            (axis, start.unwrap_or(first), stop.unwrap_or(end), step)
        });
    }
    x.slice(&reversals).slice(&bounds)
}

/// Going backward, ONNX moves a start before the axis onto it. And it has the largest integers
/// stand for "to the end", whatever the direction.
fn is_misread(slice: &AxisSlice) -> bool {
    let may_start_before = slice.start.is_some_and(|start| start < -1);
    slice.step < 0 && (may_start_before || slice.stop >= Some(i32::MAX.into()))
}

fn resolved(slice: &AxisSlice, size: usize) -> Bounds {
    let (first, count) = slice.resolve(size);
    let (first, step) = (first as i64, if count > 1 { slice.step } else { 1 });
    let end = first + (count as i64 - 1) * step + step.signum();
    (slice.axis, first, if end < 0 { i64::MIN } else { end }, step)
}
