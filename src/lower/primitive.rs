//! Routes each primitive to its operators.

use super::{claim, elementwise, half, indexing, order, reduce, text};
use crate::element::ElementType::{BF16, F32, I32, I64, Utf8};
use crate::graph::{Contents, Function, Id, Op};
use crate::program::{Attribute, Hint, Over, Wire, Wires};
use crate::tensor::Tensor;

/// Lowers a node that is a primitive with operands.
pub(super) fn lower<'b>(function: &Function, id: Id, mut operands: Wires<'b>) -> Wire<'b> {
    let node = &function[id];
    half::widen(&node.op, &mut operands);
    half::narrow(route(function, id, &operands).described(&node.ty.dims), node.ty.element)
}

fn route<'b>(function: &Function, id: Id, operands: &[Wire<'b>]) -> Wire<'b> {
    let (node, x, rest) = (&function[id], operands[0], &operands[1..]);
    let direct = |operator| x.node(operator).with(rest.iter().copied());
    match &node.op {
        Op::Argument { .. } | Op::Constant(_) | Op::Held(_) | Op::Parameter => {
            unreachable!("leaves have no operands")
        }
        Op::Control(_) | Op::Raw(_) | Op::Output(_) | Op::StopGradient | Op::Derived(_) => {
            unreachable!("they are not primitives")
        }
        Op::Deferred => direct("Identity").hint(Hint::Deferred).emit(),
        Op::Claim(_) => claim::claim(x, &function[node.inputs[0]].ty.dims, &node.ty.dims),
        Op::Unary(op) => elementwise::unary(*op, x),
        Op::Binary(op) => {
            let is_trusted = x.builder.is_fast() && is_users_division(function, id);
            elementwise::binary(*op, x, rest[0], is_trusted)
        }
        Op::Select => x.select(rest[0], rest[1]),
        Op::Clip => x.clamp(rest[0], rest[1]),
        Op::Cast(Utf8) => text::write(x),
        Op::Cast(to) if x.element() == Utf8 => text::parse(x, *to),
        Op::Cast(to) => x.cast(*to),
        Op::Reduce { kind, axes, keepdims } => {
            reduce::reduce(*kind, x, Over { axes, keepdims: *keepdims })
        }
        Op::ReduceSelected { kind, axes, keepdims, axis } => {
            reduce::reduce_selected(*kind, [x, rest[0]], *axis, Over { axes, keepdims: *keepdims })
        }
        Op::ArgReduce { kind, axis, keepdims } => order::arg_extreme(*kind, x, *axis, *keepdims),
        Op::CumulativeSum { axis } => reduce::cumulative_sum(x, *axis),
        Op::CumulativeProd { axis } => reduce::cumulative_prod(x, *axis),
        Op::ArgSort { axis, descending } => order::argsort(x, *axis, *descending),
        Op::TopK { axis, descending } => order::top(x, rest[0], *axis, *descending),
        Op::Softmax { axis, log: false } => direct("Softmax").axis(*axis).emit(),
        Op::Softmax { axis, log: true } => direct("LogSoftmax").axis(*axis).emit(),
        Op::Dft { axis } if x.builder.target.opset < 20 => direct("DFT").axis(*axis).emit(),
        Op::Dft { axis } => {
            let length = x.sizes(*axis..axis + 1).only_size();
            direct("DFT").with([length, x.builder.literal(Tensor::scalar(*axis as i64))]).emit()
        }
        Op::LayerNorm { epsilon } => {
            let epsilon = Attribute::Float(f32::from_bits(*epsilon));
            direct("LayerNormalization").attribute("epsilon", epsilon).emit()
        }
        Op::MatMul => matmul(x, rest[0]),
        Op::Gemm => direct("Gemm").emit(),
        Op::Shape { start, end } => x.sizes(*start..*end),
        Op::Size => direct("Size").typed(I64).emit(),
        Op::Iota => x.like(0.0).node("Range").with([x, x.like(1.0)]).emit(),
        Op::Reshape => indexing::reshape(x, rest[0], &node.ty.dims),
        Op::Broadcast => x.expand(rest[0]),
        Op::Transpose(axes) => x.transpose(axes.iter().copied()),
        Op::Squeeze(axes) => x.squeeze(axes),
        Op::Unsqueeze(axes) => x.unsqueeze(axes),
        Op::Concat { axis } => Wire::concat(operands, *axis),
        Op::Tile => direct("Tile").emit(),
        Op::Pad(axes) => x.pad(rest[0], rest[1], axes),
        Op::Triangle { diagonal, upper } => indexing::triangle(x, *diagonal, *upper),
        Op::Slice(slices) => indexing::slice(x, slices),
        Op::SliceBetween { axis, step } => {
            direct("Slice").with([x.builder.axes(&[*axis]), x.builder.numbers([*step])]).emit()
        }
        Op::Take { axis } => direct("Gather").axis(*axis).emit(),
        Op::TakeAlong { axis } => x.take_along(rest[0], *axis),
        Op::TakePoints => direct("GatherND").emit(),
        Op::PutAlong { axis, add: false } => direct("ScatterElements").axis(*axis).emit(),
        Op::PutAlong { axis, add: true } => direct("ScatterElements")
            .axis(*axis)
            .attribute("reduction", Attribute::Text("add"))
            .emit(),
        // ONNX does not define it on bfloat16.
        Op::Compress { axis } if x.element() == BF16 => {
            x.cast(F32).node("Compress").with([rest[0]]).axis(*axis).emit()
        }
        Op::Compress { axis } => direct("Compress").axis(*axis).emit(),
        Op::NonZero => direct("NonZero").typed(I64).emit(),
    }
}

/// Whether the user wrote this division, and not by a size: an empty array is ordinary input. Fast
/// math assumes nothing of a divisor that one of the library's functions brings in.
fn is_users_division(function: &Function, id: Id) -> bool {
    let node = &function[id];
    let is_by_size = matches!(function[node.inputs[1]].ty.contents, Contents::Sizes(_));
    matches!(node.site.function, "floor_divide" | "remainder") && !is_by_size
}

/// MatMul takes no narrow integers, and products wrap alike in any type that is as wide or wider.
fn matmul<'b>(a: Wire<'b>, b: Wire<'b>) -> Wire<'b> {
    let element = if a.element().width() < 4 { I32 } else { a.element() };
    a.cast(element).node("MatMul").with([b.cast(element)]).emit()
}
