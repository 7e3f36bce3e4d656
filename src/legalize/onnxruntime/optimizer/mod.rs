//! The last sweep: keeps the optimizer from the rewrites that change an answer.
//!
//! Each guard asks what the optimizer may find behind an operand, and not what is there now.

mod appearance;
mod no_ops;
mod products;

use self::appearance::{Appearance, Appearances};
use super::substitutes::unfoldable;
use crate::element::ElementType::{BF16, F16, F32, F64};
use crate::program::{Data, Facts, Program, RAW, Wire, Wires};

pub(super) fn guard(program: Program) -> Program {
    // Fed data is run without the optimizer, but its casts are merged all the same.
    let is_optimized = program.data == Data::Stored;
    let mut seen = Appearances::new(&program);
    program.sweep(|y| {
        if !is_optimized && y.operator() != "Cast" {
            return None;
        }
        seen.update(&y.builder.program());
        guarded(&seen, y)
    })
}

fn guarded<'b>(seen: &Appearances, y: Wire<'b>) -> Option<Wires<'b>> {
    let inputs = y.inputs();
    let shielded = |(position, &x)| match () {
        () if folds_wrongly(seen, y, &inputs, position) => unfoldable(x),
        () if fuses_wrongly(seen, y, &inputs, position) => barrier(x),
        () => x,
    };
    let operands: Wires<'b> = inputs.iter().enumerate().map(shielded).collect();
    let is_shielded = operands.iter().zip(&inputs).any(|(new, old)| new.id != old.id);
    match no_ops::unremovable(seen, y, &operands) {
        Some(kept) => Some(kept.into()),
        None => is_shielded.then(|| y.again(operands).emit_all()),
    }
}

/// The same items, behind a node that no rewrite removes or looks through. Transposes pass a Max
/// of one input, and an Identity is removed.
fn barrier(x: Wire<'_>) -> Wire<'_> {
    if x.element() == BF16 {
        return barrier(x.cast(F32)).cast(BF16);
    }
    x.node("Expand").with([x.builder.axes(&[])]).shaped(x.try_dims()).emit()
}

/// Whether one of the `inputs` of `y` may become a constant on which `y` goes wrong.
fn folds_wrongly(seen: &Appearances, y: Wire<'_>, inputs: &[Wire<'_>], position: usize) -> bool {
    let x = inputs[position];
    if !seen.has(x, Appearance::CONSTANT) {
        return false;
    }
    let is_computed = x.tensor().is_none();
    let may_become_empty = |x: Wire<'_>| {
        x.try_dims().is_some_and(|dims| dims.may_be_empty() && !dims.is_surely_empty())
    };
    match (y.operator(), position) {
        // An Expand to a size of 0 is dropped.
        ("Expand", 1) => is_computed && (y.try_dims().is_none() || may_become_empty(y)),
        // 1.22 drops arithmetic with an empty constant.
        ("Add" | "Sub" | "Mul" | "Div", _) if may_become_empty(x) => true,
        // A product has a form that is safe from one factor that passes for 1, but not from two.
        ("Mul", 0) => y.element() == F64 && inputs.iter().all(|&own| seen.passes_for(own, 1.0)),
        // 1.22 fails the load on a bad index, even in a branch that is never taken.
        ("Gather" | "GatherElements" | "GatherND", 1) => {
            y.builder.is_in_subgraph() && seen.has(inputs[0], Appearance::CONSTANT)
        }
        _ => false,
    }
}

/// Whether the node that comes to compute one of the `inputs` of `y` may fuse with it, and go wrong.
fn fuses_wrongly(seen: &Appearances, y: Wire<'_>, inputs: &[Wire<'_>], position: usize) -> bool {
    let may_be = |appearance| seen.has(inputs[position], appearance);
    match (y.operator(), position) {
        // With codes on both sides it would pass for a product of integers, and not be fused.
        ("MatMul" | "Gemm", 0) if may_be(Appearance::DEQUANTIZED) => true,
        ("MatMul" | "Gemm", 0 | 1) => products::operand_fuses_wrongly(seen, y, position),
        // `(1 / x) * y` would become `y / x`.
        ("Mul", _) if may_be(Appearance::RECIPROCAL) => true,
        // 1.22 has no float64 kernel for `x * Sigmoid(x)`.
        ("Mul", _) if may_be(Appearance::SIGMOID) && y.element() == F64 => true,
        ("Mul", _) | ("Div", 0) => products::factor_fuses_wrongly(seen, y, position),
        ("Cast", 0) => may_be(Appearance::CAST) && !is_kept_pair(y),
        // It would become a Slice, which forgives a bad index.
        ("Gather", 1) => may_be(Appearance::RANGE),
        // The mean of any power would be taken for the variance in a norm.
        ("ReduceMean", 0) => may_be(Appearance::POW),
        // Pushing a Transpose through a Pad or a Resize of some axes fails.
        ("Pad", 0) => inputs.len() == 4 && may_be(Appearance::TRANSPOSE),
        ("Resize", 0) => may_be(Appearance::TRANSPOSE),
        // 1.22 fuses a sum into a norm as if that were of the last axis alone.
        ("LayerNormalization", 0) => {
            may_be(Appearance::ADD) && inputs[1].try_dims().is_none_or(|weight| weight.len() > 1)
        }
        // 1.32 would swap the branches, of which the first loses the sign of a zero.
        ("Where", 0) => may_be(Appearance::NOT) && inputs[2].may_be(Facts::NEGATIVE_ZERO),
        // A fused GELU has other last bits.
        ("Add", _) => may_be(Appearance::ERF) && !y.builder.is_fast(),
        // Only float32 has a fusion with a Relu, and the other types fail the load.
        ("Clip", 0) => may_be(Appearance::RELU) && y.element() != F32,
        // The zeros of a Pad would become the pool's own padding, which a maximum ignores. On 1.22
        // an average miscounts it, or fails the load.
        ("MaxPool" | "AveragePool", 0) => may_be(Appearance::PAD),
        (RAW, _) => may_be(risks_of_raw(y)),
        _ => false,
    }
}

/// Two casts are merged even if the first changes values, but a rounding that is widened stays.
fn is_kept_pair(y: Wire<'_>) -> bool {
    let rounded = y.inputs()[0];
    let source = rounded.made_by("Cast").map(|[source]| source.element());
    matches!(
        (source, rounded.element(), y.element()),
        (Some(F32), F16 | BF16, F32) | (Some(F64), F32, F64)
    )
}

/// What may fuse wrongly with any of the operators of a raw node, by the rules above.
fn risks_of_raw(raw: Wire<'_>) -> Appearance {
    let risks = |operator: &str| match operator {
        "MatMul" => Appearance::TRANSPOSE | Appearance::SCALING,
        "Gemm" | "Pad" | "Resize" => Appearance::TRANSPOSE,
        "Mul" => Appearance::RECIPROCAL | Appearance::SIGMOID | Appearance::MATMUL,
        "Div" => Appearance::MATMUL,
        "Cast" | "CastLike" => Appearance::CAST,
        "Gather" => Appearance::RANGE,
        "ReduceMean" => Appearance::POW,
        "Where" => Appearance::NOT,
        "Clip" => Appearance::RELU,
        "MaxPool" | "AveragePool" => Appearance::PAD,
        _ => Appearance::empty(),
    };
    let program = raw.builder.program();
    let fragment = program.producer(raw.id).and_then(|node| node.fragment());
    let nodes = fragment.into_iter().flat_map(|own| own.nested_nodes());
    nodes.map(|node| risks(node.op_type())).collect()
}
