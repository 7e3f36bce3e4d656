//! Tensors without items, whose type or shape tract loses.

use super::veil::on_other_operands;
use crate::element::ElementType::{U8, U32, U64};
use crate::program::{Builder, Program, Wire};

/// It reads an unsigned constant without items as a signed one.
pub(super) fn keep_types(program: Program) -> Program {
    let program = program.sweep(|y| {
        on_other_operands(y, y.inputs().iter().map(|&x| cast_from_bytes(x).unwrap_or(x)).collect())
    });
    let (results, builder) = (program.main().results.clone(), Builder::new(program));
    let mended = |id| cast_from_bytes(builder.wire(id)).map_or(id, |own| own.id);
    let results = results.into_iter().map(mended).collect();
    builder.finish(results)
}

fn cast_from_bytes(x: Wire<'_>) -> Option<Wire<'_>> {
    let empty = x.tensor().filter(|own| own.count() == 0 && matches!(own.element(), U32 | U64))?;
    let bytes = x.builder.constant(empty.cast(U8).ok()?);
    Some(bytes.node("CastLike").with([x.like(0.0)]).typed(x.element()).shaped(x.try_dims()).emit())
}

/// Without items, it drops the parts of a Concat and misreads the sizes of a Reshape.
pub(super) fn substitute(y: Wire<'_>) -> Option<Wire<'_>> {
    let is_empty = |x: Wire<'_>| x.try_dims().is_some_and(|dims| dims.is_surely_empty());
    let sizes = match y.operator() {
        "Concat" if is_empty(y) => joined_sizes(y),
        "Reshape" if is_empty(y) && is_empty(y.inputs()[0]) => y.builder.vector(&y.dims()),
        _ => None,
    };
    sizes.map(|sizes| y.like(0.0).expand(sizes))
}

fn joined_sizes(y: Wire<'_>) -> Option<Wire<'_>> {
    let (parts, axis) = (y.inputs(), y.int("axis") as usize);
    let length = parts.iter().map(|part| part.read_size(axis)).reduce(|a, b| a + b)?;
    let size = |own| if own == axis { length } else { parts[0].read_size(own) };
    Some(Wire::concat(&Vec::from_iter((0..y.dims().len()).map(size)), 0))
}
