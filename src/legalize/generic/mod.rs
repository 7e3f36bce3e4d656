//! Any runtime that follows ONNX's specification.
//!
//! Lowering relies on a few things that the specification leaves open and ONNX Runtime settles.
//! Here they are spelt out.

use super::nan;
use crate::element::ElementType::I64;
use crate::program::{Attribute, Program, Wire, Wires};

pub(super) fn legalize(program: Program) -> Program {
    program.sweep(|y| match y.operator() {
        "TopK" => top_of_at_least_one(y),
        "ScatterElements" => last_update_wins(y).map(Into::into),
        _ => nan::propagate(y).map(Into::into),
    })
}

/// TopK's count has to be positive. So an axis without items gets one, which is cut off again.
fn top_of_at_least_one(y: Wire<'_>) -> Option<Wires<'_>> {
    let ([keys, count], axis) = (y.made_by("TopK")?, y.int("axis") as usize);
    if count.is_always(|count| count > 0.0) {
        return None;
    }
    let zero = y.builder.numbers([0]);
    let keys = if keys.try_dims().is_none_or(|dims| dims[axis].may_be_zero()) {
        let lacking = keys.read_size(axis).equal(0.0).cast(I64);
        keys.pad(Wire::concat(&[zero, lacking], 0), keys.like(0.0), &[axis])
    } else {
        keys
    };
    let outputs = y.again([keys, count.maximum(1.0)]).shaped(None).emit_all();
    let bounds = [zero, count, y.builder.axes(&[axis])];
    Some(outputs.iter().map(|output| output.node("Slice").with(bounds).emit()).collect())
}

/// Two updates may not address one item, unless they are reduced. So this numbers the items and then
/// the updates, and takes whichever has the largest number in each place.
fn last_update_wins(y: Wire<'_>) -> Option<Wire<'_>> {
    let ([x, indices, updates], axis) = (y.made_by("ScatterElements")?, y.int("axis") as usize);
    if y.attribute("reduction").is_some() || are_distinct(indices, axis) {
        return None;
    }
    let later_axes = Vec::from_iter(1..y.try_dims().or(x.try_dims())?.len() - axis);
    let [own, updates_own] = [x, indices].map(|part| {
        let count = part.read_size(axis).squeeze(&[0]);
        count.positions().unsqueeze(&later_axes).expand(part.node("Shape").typed(I64).emit())
    });
    let scatter = own.node("ScatterElements").with([indices, updates_own + x.read_size(axis)]);
    let winners = scatter.axis(axis).attribute("reduction", Attribute::Text("max")).emit();
    Some(Wire::concat(&[x, updates], axis).take_along(winners, axis))
}

fn are_distinct(indices: Wire<'_>, axis: usize) -> bool {
    indices.try_dims().is_some_and(|dims| dims[axis].known().is_some_and(|size| size <= 1))
        || (indices.operator() == "TopK" && indices.int("axis") == axis as i64)
}
