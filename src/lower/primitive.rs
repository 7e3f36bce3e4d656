//! Routes each primitive to its operators.

use smallvec::SmallVec;

use super::reduce::{self, Over};
use super::wire::Wire;
use super::{Attribute, activation, elementwise, fourier, fusion, matmul, order};
use crate::element::ElementType::{self, F16, F32, I64};
use crate::graph::{Binary, Op};
use crate::shape::Shape;

type Operands<'b> = SmallVec<[Wire<'b>; 3]>;

/// Lowers a primitive that is not a leaf, given the type and shape of its result.
pub(super) fn lower<'b>(
    op: &Op,
    element: ElementType,
    shape: &Shape,
    mut operands: Operands<'b>,
) -> Wire<'b> {
    let given = operands.clone();
    if matches!(op, Op::Binary(_) | Op::Select) {
        skip_expansions(&mut operands);
        operands.iter_mut().for_each(|operand| *operand = operand.emptied_like(shape));
    }
    if computes_in_float32(op) {
        operands
            .iter_mut()
            .filter(|operand| operand.element() == F16)
            .for_each(|operand| *operand = operand.cast(F32));
    }
    let mut result = route(op, &operands, shape).cast(element).described(shape);
    if result.builder.is_fast() {
        result = fusion::fuse(result);
    }
    let is_elementwise = matches!(op, Op::Unary(_) | Op::Binary(_) | Op::Select | Op::Cast(_));
    if is_elementwise { result.spanning(&given) } else { result }
}

/// Whether float16 operands are widened. Rounding the result back is then a step of its own, which
/// the runtime would skip if it did the widening itself.
fn computes_in_float32(op: &Op) -> bool {
    match op {
        Op::Binary(op) => *op != Binary::NextAfter,
        Op::PutAlong { add, .. } => *add,
        Op::Unary(_)
        | Op::Select
        | Op::Reduce { .. }
        | Op::ArgReduce { .. }
        | Op::CumulativeSum { .. }
        | Op::CumulativeProd { .. }
        | Op::ArgSort { .. }
        | Op::TopK { .. }
        | Op::Softmax { .. }
        | Op::MatMul => true,
        _ => false,
    }
}

/// Leaves to an elementwise operator the broadcasts that its other operands cause anyway.
fn skip_expansions(operands: &mut Operands<'_>) {
    for position in 0..operands.len() {
        if let Some([source]) = operands[position].made_by("Expand")
            && source.shape().is_some()
            && operands[position]
                .is_within(&[&operands[..position], &[source], &operands[position + 1..]].concat())
        {
            operands[position] = source;
        }
    }
}

fn broadcast<'b>(x: Wire<'b>, sizes: Wire<'b>, shape: &Shape) -> Wire<'b> {
    let expanded = || x.emptied_like(shape).expand(sizes);
    match sizes.measured() {
        Some(model) if model.is_within(&[x]) => x,
        Some(model) => expanded().described(shape).spanning(&[x, model]),
        None => expanded(),
    }
}

fn route<'b>(op: &Op, operands: &[Wire<'b>], shape: &Shape) -> Wire<'b> {
    let (x, rest) = (operands[0], &operands[1..]);
    let direct = |operator| x.node(operator).with(rest.iter().copied());
    match op {
        Op::Argument { .. } | Op::Constant(_) | Op::Held(_) | Op::Parameter => {
            unreachable!("leaves have no operands")
        }
        Op::Control(_) | Op::Raw(_) | Op::Output(_) => unreachable!("they are not primitives"),
        Op::Deferred => super::control::deferred(x),
        Op::Unary(op) => elementwise::unary(*op, x),
        // 1.22 removes arithmetic with an empty constant, even if that leaves an output unset.
        Op::Binary(_) if x.element().is_number() && shape.iter().any(|dim| dim.is(0)) => {
            x.equal(rest[0])
        }
        Op::Binary(op) => elementwise::binary(*op, x, rest[0]),
        Op::Select => x.select(rest[0], rest[1]),
        Op::Cast(to) => x.cast(*to),
        Op::Reduce { kind, axes, keepdims } => {
            reduce::reduce(*kind, x, Over { axes, keepdims: *keepdims })
        }
        Op::ArgReduce { kind, axis, keepdims } => order::arg_extreme(*kind, x, *axis, *keepdims),
        Op::CumulativeSum { axis } => reduce::cumulative_sum(x, *axis),
        Op::CumulativeProd { axis } => reduce::cumulative_prod(x, *axis),
        Op::ArgSort { axis, descending } => order::argsort(x, *axis, *descending),
        Op::TopK { axis, descending } => order::top(x, rest[0], *axis, *descending),
        Op::Softmax { axis, log } => activation::softmax(x, *axis, *log),
        Op::Dft { axis } => fourier::dft(x, *axis),
        Op::Pad(axes) => {
            let [x, fill] = [x, rest[1]].map(|operand| operand.widened_for("Pad"));
            x.node("Pad").with([rest[0], fill, x.builder.axes(axes)]).emit()
        }
        Op::MatMul => matmul::matmul(x, rest[0], shape),
        Op::Shape { start, end } => x.sizes(*start..*end),
        Op::Size => direct("Size").typed(I64).emit(),
        Op::Iota => x.like(0.0).node("Range").with([x, x.like(1.0)]).emit(),
        Op::Reshape => x.reshape_to(rest[0], shape),
        Op::Broadcast => broadcast(x, rest[0], shape),
        Op::Transpose(axes) => x.transpose(axes.iter().copied()),
        Op::Squeeze(axes) => x.squeeze(axes),
        Op::Unsqueeze(axes) => x.unsqueeze(axes),
        Op::Concat { axis } => Wire::concat(operands, *axis),
        Op::Tile => direct("Tile").emit(),
        Op::Slice(slices) => x.slice_as(slices),
        Op::SliceBetween { axis, step } => {
            direct("Slice").with([x.builder.axes(&[*axis]), x.builder.numbers([*step])]).emit()
        }
        Op::Take { axis } => x.take(rest[0], *axis),
        Op::TakeAlong { axis } => x.take_along(rest[0], *axis),
        Op::TakePoints => direct("GatherND").emit(),
        // ScatterND races on repeated indices; ScatterElements does not.
        Op::PutAlong { axis, add: false } => direct("ScatterElements").axis(*axis).emit(),
        Op::PutAlong { axis, add: true } => direct("ScatterElements")
            .axis(*axis)
            .attribute("reduction", Attribute::Text("add"))
            .emit(),
        Op::Compress { axis } => direct("Compress").axis(*axis).emit(),
        Op::NonZero => direct("NonZero").typed(I64).emit(),
    }
}
