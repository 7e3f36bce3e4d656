//! Tensors without items, whose type or shape tract loses.

use crate::element::ElementType::{U8, U32, U64};
use crate::program::{Builder, Program, Wire, Wires};

/// It reads an unsigned constant without items as a signed one.
pub(super) fn keep_types(program: Program) -> Program {
    let program = program.sweep(|y| {
        let inputs = y.inputs();
        let mended: Wires<'_> = inputs.iter().map(|&x| cast_from_bytes(x).unwrap_or(x)).collect();
        inputs.iter().zip(&mended).any(|(a, b)| a.id != b.id).then(|| y.again(mended).emit_all())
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

/// It drops each part of a Concat that has no items, though its axis may have a length.
pub(super) fn concat(y: Wire<'_>) -> Option<Wire<'_>> {
    let rank =
        y.try_dims().filter(|dims| y.operator() == "Concat" && dims.is_surely_empty())?.len();
    let (parts, axis) = (y.inputs(), y.int("axis") as usize);
    let length = parts.iter().map(|part| part.read_size(axis)).reduce(|a, b| a + b)?;
    let size = |own| if own == axis { length } else { parts[0].read_size(own) };
    Some(y.like(0.0).expand(Wire::concat(&Vec::from_iter((0..rank).map(size)), 0)))
}
