//! Float16 and bfloat16, which are computed in float32.
//!
//! Exact math rounds the result of each primitive, as NumPy does. Fast math goes on from the result
//! as it was before, so a rounding is left only where something depends on it.

use crate::element::ElementType::{self, F32};
use crate::graph::{Binary, Op, Unary};
use crate::program::{Hint, Wire};

/// Gives the operands of a primitive the types in which it is computed.
pub(super) fn widen(op: &Op, operands: &mut [Wire<'_>]) {
    let mut halves: Vec<_> = operands.iter_mut().filter(|x| x.element().is_half()).collect();
    // Items are moved in their own type, unless all of them are still wide.
    let are_wide = !sees_rounding(op) && halves.iter().all(|x| unrounded(**x).is_some());
    if are_wide || computes(op) {
        for x in &mut halves {
            **x = if sees_rounding(op) { x.cast(F32) } else { wide(**x) };
        }
    }
}

/// An operand of a step that computes.
pub(super) fn wide(x: Wire<'_>) -> Wire<'_> {
    if x.element().is_half() { unrounded(x).unwrap_or_else(|| x.cast(F32)) } else { x }
}

/// A result in the type that it has to have.
pub(super) fn narrow(y: Wire<'_>, to: ElementType) -> Wire<'_> {
    if y.builder.is_fast() && to.is_half() && y.element() == F32 && y.tensor().is_none() {
        return y
            .elementwise("Cast", [])
            .int("to", to.code())
            .typed(to)
            .hint(Hint::Rounding)
            .emit();
    }
    y.cast(to)
}

fn unrounded(x: Wire<'_>) -> Option<Wire<'_>> {
    x.has_hint(Hint::Rounding).then(|| x.inputs()[0])
}

fn computes(op: &Op) -> bool {
    match op {
        Op::Binary(op) => *op != Binary::NextAfter,
        Op::PutAlong { add, .. } => *add,
        Op::Unary(_) | Op::Select | Op::Clip | Op::MatMul | Op::Gemm => true,
        Op::Reduce { .. } | Op::ReduceSelected { .. } | Op::ArgReduce { .. } => true,
        Op::CumulativeSum { .. } | Op::CumulativeProd { .. } => true,
        Op::ArgSort { .. } | Op::TopK { .. } | Op::Softmax { .. } | Op::LayerNorm { .. } => true,
        _ => false,
    }
}

/// Whether a change in the last bits of an operand may change the result by more than that. Such a
/// primitive has to agree with the items that the model gives out.
fn sees_rounding(op: &Op) -> bool {
    use {Binary::*, Unary::*};
    match op {
        Op::Unary(op) => op.is_predicate() || matches!(op, Ceil | Floor | Round | Sign | Trunc),
        Op::Binary(op) => op.is_comparison() || matches!(op, FloorDivide | NextAfter | Remainder),
        Op::Cast(to) => !to.is_float(),
        Op::ArgReduce { .. } | Op::ArgSort { .. } | Op::TopK { .. } | Op::NonZero => true,
        _ => false,
    }
}
