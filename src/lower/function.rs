//! Lowers each node of a function in turn.

use rustc_hash::FxHashMap;

use super::{control, half, primitive, quantized, raw};
use crate::element::ElementType;
use crate::error::{Result, error};
use crate::graph::{Contents, Function, Id, Op};
use crate::program::{Builder, Data, Program, Target, Wire, Wires};
use crate::tensor::{Quantized, Tensor};

/// The program of a function whose parameters are a model's inputs of these names.
pub(crate) fn lower(
    function: &Function,
    names: &[&str],
    target: Target,
    data: Data,
) -> Result<Program> {
    let builder = Builder::new(Program::new(target, data));
    let input = |(id, name): (Id, &&str)| {
        let ty = &function[id].ty;
        builder.parameter(name, (ty.element, Some(ty.dims.clone()))).offer_sizes()
    };
    let inputs: Vec<_> = function.parameters().zip(names).map(input).collect();
    let results = results(&builder, function, &inputs)?.iter().map(|result| result.id).collect();
    Ok(builder.finish(results))
}

/// Adds a function's nodes to the builder's current region.
fn results<'b>(
    builder: &'b Builder,
    function: &Function,
    operands: &[Wire<'b>],
) -> Result<Vec<Wire<'b>>> {
    let mut wires = Vec::with_capacity(function.ids().len());
    wires.extend(operands);
    let mut outputs = FxHashMap::<Id, Wires<'b>>::default();
    for id in function.ids_from(operands.len()) {
        let node = &function[id];
        builder.site.borrow_mut().clone_from(&node.site);
        let input = |&id: &Id| decoded(builder, &function[id].op).unwrap_or(wires[id.index()]);
        let inputs: Wires<'b> = node.inputs.iter().map(input).collect();
        let older_values = builder.program().values.len();
        let wire = match &node.op {
            Op::Argument { origin } => {
                return Err(error!(Build, "an output depends on {origin}; add it to the inputs"));
            }
            Op::Constant(tensor) | Op::Held(tensor) => constant(builder, tensor)?,
            Op::Control(control) => {
                let body =
                    |body: &Function, operands: &[Wire<'b>]| results(builder, body, operands);
                outputs.entry(id).or_insert(control::lower(control, &inputs, &body)?)[0]
            }
            Op::Raw(raw) => outputs.entry(id).or_insert(raw::lower(builder, raw, &inputs)?)[0],
            Op::StopGradient => inputs[0],
            Op::Derived(_) => outputs.entry(id).or_insert(inputs)[0],
            Op::Output(slot) => outputs[&node.inputs[0]][*slot],
            _ => decided(function, id, &inputs)
                .or_else(|| decoded_part(function, id, &inputs))
                .unwrap_or_else(|| primitive::lower(function, id, inputs)),
        };
        let is_new = wire.id.index() >= older_values;
        let wire =
            if is_new { wire.redescribed(&node.ty.dims) } else { wire.described(&node.ty.dims) };
        let has_own_sizes =
            node.inputs.first().is_none_or(|&x| function[x].ty.dims != node.ty.dims);
        wires.push(if has_own_sizes { wire.offer_sizes() } else { wire });
    }
    let result = |&id: &Id| decoded(builder, &function[id].op).unwrap_or(wires[id.index()]);
    Ok(function.results().iter().map(result).collect())
}

/// The codes of a constant, if the model stores it so.
fn codes<'a>(builder: &Builder, op: &'a Op) -> Option<(&'a Quantized, ElementType)> {
    let Op::Held(tensor) = op else { return None };
    Some((tensor.quantized().filter(|_| builder.program().data == Data::Stored)?, tensor.element()))
}

/// Quantized weights as floats. Each user decodes them itself, so that the two may be fused.
fn decoded<'b>(builder: &'b Builder, op: &Op) -> Option<Wire<'b>> {
    let (weights, element) = codes(builder, op)?;
    Some(half::narrow(quantized::matrix(builder, weights), element))
}

/// Some rows or columns of quantized weights.
fn decoded_part<'b>(function: &Function, id: Id, inputs: &[Wire<'b>]) -> Option<Wire<'b>> {
    let node = &function[id];
    let (weights, element) = codes(inputs[0].builder, &function[node.inputs[0]].op)?;
    let part = quantized::part(weights, &node.op, &inputs[1..], &node.ty.dims)?;
    Some(half::narrow(part.described(&node.ty.dims), element))
}

/// A result that sizes decide: an empty one, a sum of no products, or one that holds sizes.
fn decided<'b>(function: &Function, id: Id, inputs: &[Wire<'b>]) -> Option<Wire<'b>> {
    let (node, builder) = (&function[id], inputs[0].builder);
    let (element, dims) = (node.ty.element, &node.ty.dims);
    // Any other primitive of such a shape has become a constant, and a claim has to be checked.
    let is_claimed_empty = |x: &Wire<'_>| {
        !x.operator().is_empty() && x.dims().is_surely_empty() && x.dims().known().is_some()
    };
    match (&node.op, &node.ty.contents) {
        (Op::Claim(_), _) => None,
        _ if inputs.iter().any(is_claimed_empty) => None,
        _ if dims.is_surely_empty() => {
            Some(builder.constant(Tensor::empty(element, &dims.known()?)))
        }
        (Op::MatMul, _) if inputs[0].dims().last()?.is(0) && inputs[1].dims().is_surely_empty() => {
            Some(inputs[0].like(0.0).expand(builder.vector(dims)?))
        }
        (_, Contents::Sizes(sizes)) => {
            let vector = builder.shared_vector(sizes)?;
            Some(if dims.is_empty() { vector.only_size() } else { vector })
        }
        _ => None,
    }
}

fn constant<'b>(builder: &'b Builder, tensor: &Tensor) -> Result<Wire<'b>> {
    // Sizes and indices are worth more to readers and to shape inference than the bytes they save.
    if !tensor.is_compact() || tensor.count() <= 8 {
        return Ok(builder.constant(tensor.dense()?));
    }
    let stored = tensor.stored();
    let stored = if stored.count() == 1 { stored.reshape(&[])? } else { stored };
    Ok(builder
        .constant(stored)
        .expand(builder.numbers(tensor.shape().iter().map(|&size| size as i64))))
}
