//! Quantized weights, as DequantizeLinear of their codes and scales.

use crate::element::ElementType::{F32, I8};
use crate::graph::Op;
use crate::program::{Builder, Wire};
use crate::shape::Dims;
use crate::tensor::{Quantized, Tensor};

/// All the items, in float32.
pub(super) fn matrix<'b>(builder: &'b Builder, weights: &Quantized) -> Wire<'b> {
    let [codes, scales] = stored(builder, weights);
    let matrix = dequantize(codes, scales, 0, weights.block);
    if weights.is_transposed { matrix.transpose([1, 0]) } else { matrix }
}

/// The float32 result of `op`, which has `dims`, if it picks rows or columns and so needs only their
/// codes. `guides` are its other operands.
pub(super) fn part<'b>(
    weights: &Quantized,
    op: &Op,
    guides: &[Wire<'b>],
    dims: &Dims,
) -> Option<Wire<'b>> {
    let (Op::Take { axis } | Op::SliceBetween { axis, .. }) = *op else { return None };
    let (builder, size) = (guides[0].builder, |size: i64| Tensor::scalar(size));
    let is_across_blocks = weights.is_transposed == (axis == 0);
    let length = weights.codes.shape()[usize::from(is_across_blocks)] as i64;
    let indices = match *op {
        Op::SliceBetween { step, .. } => {
            let [start, stop, one] = [0, length, 1].map(|bound| builder.literal(size(bound)));
            let all = start.node("Range").with([stop, one]).emit();
            let bounds = [guides[0], guides[1], builder.axes(&[0]), builder.numbers([step])];
            all.node("Slice").with(bounds).emit()
        }
        _ => guides[0],
    };
    let [codes, scales] = stored(builder, weights);
    let take = |table: Wire<'b>, indices| table.node("Gather").with([indices]).axis(0).emit();
    // Each pick is a row here, whose items are neighbours in memory.
    let rows = if is_across_blocks {
        let codes = take(bytes(codes, [1, 0], weights), indices);
        let scales = take(scales.transpose([1, 0]), indices);
        dequantize(codes, scales, dims.len() - 1, weights.block)
    } else {
        let positions = indices.elementwise("Mod", [indices.like(length as f64)]).emit();
        let scales = take(scales, positions / weights.block as f64);
        take(bytes(codes, [0, 1], weights), indices).cast(F32) * scales
    };
    let last = dims.len() - 1;
    Some(if axis == 0 { rows } else { rows.transpose([last].into_iter().chain(0..last)) })
}

fn stored<'b>(builder: &'b Builder, weights: &Quantized) -> [Wire<'b>; 2] {
    [&weights.codes, &weights.scales].map(|tensor| builder.constant(tensor.clone()))
}

fn dequantize<'b>(codes: Wire<'b>, scales: Wire<'b>, axis: usize, block: usize) -> Wire<'b> {
    let node = codes.node("DequantizeLinear").with([scales]).axis(axis);
    node.int("block_size", block as i64).typed(F32).shaped(codes.try_dims()).emit()
}

/// The codes as int8, since Gather takes no int4, with their axes in an order. This depends on
/// constants alone, so a runtime computes it once.
fn bytes<'b>(codes: Wire<'b>, order: [usize; 2], weights: &Quantized) -> Wire<'b> {
    if weights.codes.has_nibbles() {
        let node = codes.elementwise("Cast", []).int("to", I8.code());
        return node.emit().transpose(order);
    }
    codes.transpose(order)
}
