//! Branches and loops, as If, Loop and Scan, and calls.

use super::composite::by_kernel;
use crate::element::ElementType::{self, I64};
use crate::error::Result;
use crate::graph::{Control, Course, Function, Type};
use crate::program::{
    Attribute, Builder, CALL, Data, OPERAND, PendingNode, Wire, Wires, either, step_parameters,
};
use crate::shape::{Dims, Size};
use crate::tensor::Tensor;

/// Adds a function's nodes to the current region, given its operands, and returns its results.
type LowerBody<'a, 'b> = &'a dyn Fn(&Function, &[Wire<'b>]) -> Result<Vec<Wire<'b>>>;

pub(super) fn lower<'b>(
    control: &Control,
    inputs: &[Wire<'b>],
    lower_body: LowerBody<'_, 'b>,
) -> Result<Wires<'b>> {
    let (operands, captures) = control.split(inputs);
    let body = |side: usize, own: &[Wire<'b>]| {
        lower_body(&control.bodies[side], &[own, captures[side]].concat())
    };
    let (builder, first) = (inputs[0].builder, &control.bodies[0]);
    match control.course {
        Course::Branch => branch(control, operands[0], || body(0, &[]), || body(1, &[])),
        // No model is stored, so there is nothing to save.
        Course::Call(_) if builder.program().data == Data::Fed => Ok(body(0, operands)?.into()),
        Course::Composite(ref kernel) => match by_kernel(kernel, operands, &control.outputs[0]) {
            Some(y) => Ok(y.into()),
            None => Ok(body(0, operands)?.into()),
        },
        Course::Call(ref name) => {
            let graph = builder.try_subgraph(|| body(0, &passed(first, operands)))?;
            let node = PendingNode::new(CALL, builder).attribute("body", graph);
            let node = node.attribute("name", Attribute::Name(name.clone()));
            Ok(node.outputs(outputs(control)).emit_all())
        }
        Course::While => {
            let (condition, starts) = operands.split_last().expect("there is a condition");
            let limit = builder.literal(Tensor::scalar(i64::MAX));
            repeat(control, [limit, *condition], starts, || {
                step_parameters(builder);
                let mut results = body(0, &parameters(builder, first, starts.len()))?;
                results.rotate_right(1);
                Ok(results)
            })
        }
        Course::Scan { states, .. } => {
            scan(control, operands.split_at(states), &|own| body(0, own))
        }
    }
}

fn outputs(control: &Control) -> impl Iterator<Item = (ElementType, Option<Dims>)> {
    control.outputs.iter().map(|output| (output.element, None))
}

/// Adds the first parameters of a body to the current region.
fn parameters<'b>(builder: &'b Builder, body: &Function, count: usize) -> Vec<Wire<'b>> {
    let parameter =
        |ty: &Type| builder.parameter("", (ty.element, Some(ty.dims.clone()))).offer_sizes();
    body.parameters().take(count).map(|id| parameter(&body[id].ty)).collect()
}

/// The operands of a call as its body takes them. It reads its sizes from these alone.
fn passed<'b>(body: &Function, operands: &[Wire<'b>]) -> Vec<Wire<'b>> {
    let pass = |(id, x): (_, &Wire<'b>)| x.node(OPERAND).emit().described(&body[id].ty.dims);
    let passed: Vec<_> = body.parameters().zip(operands).map(pass).collect();
    for x in passed.iter().rev() {
        x.dims().iter().enumerate().rev().for_each(|(axis, size)| x.define_size(size, axis));
    }
    passed
}

fn branch<'b>(
    control: &Control,
    predicate: Wire<'b>,
    yes: impl FnOnce() -> Result<Vec<Wire<'b>>>,
    no: impl FnOnce() -> Result<Vec<Wire<'b>>>,
) -> Result<Wires<'b>> {
    let graphs = [predicate.builder.try_subgraph(yes)?, predicate.builder.try_subgraph(no)?];
    Ok(either(predicate, graphs).outputs(outputs(control)).emit_all())
}

fn repeat<'b>(
    control: &Control,
    [limit, condition]: [Wire<'b>; 2],
    starts: &[Wire<'b>],
    body: impl FnOnce() -> Result<Vec<Wire<'b>>>,
) -> Result<Wires<'b>> {
    let graph = limit.builder.try_subgraph(body)?;
    let node = limit.node("Loop").with([condition]).with(starts.iter().copied());
    Ok(node.attribute("body", graph).outputs(outputs(control)).emit_all())
}

fn scan<'b>(
    control: &Control,
    (starts, sequences): (&[Wire<'b>], &[Wire<'b>]),
    step: &dyn Fn(&[Wire<'b>]) -> Result<Vec<Wire<'b>>>,
) -> Result<Wires<'b>> {
    let (builder, body) = (sequences[0].builder, &control.bodies[0]);
    let stacks = &control.outputs[starts.len()..];
    let scanned = || {
        let operands = [starts, sequences].concat();
        let graph = builder.try_subgraph(|| step(&parameters(builder, body, operands.len())))?;
        let node = operands[0].node("Scan").with(operands[1..].iter().copied());
        let node = node.int("num_scan_inputs", sequences.len() as i64).attribute("body", graph);
        Ok(node.outputs(outputs(control)).emit_all())
    };
    // A state of Scan keeps its shape, and one of Loop need not.
    let looped = || {
        let steps = [common_length(sequences).only_size(), builder.literal(Tensor::scalar(true))];
        repeat(control, steps, starts, || {
            let [number, running] = step_parameters(builder);
            let item = |xs: &Wire<'b>| {
                let dims = xs.dims()[1..].iter().collect();
                xs.node("Gather").with([number]).axis(0).emit().described(&dims).offer_sizes()
            };
            let mut own = parameters(builder, body, starts.len());
            own.extend(sequences.iter().map(item));
            Ok([vec![running], step(&own)?].concat())
        })
    };
    let is_resized = matches!(control.course, Course::Scan { is_resized: true, .. });
    let run = || if is_resized { looped() } else { scanned() };
    // ONNX does not say what shape the stacks have after no steps.
    let skipped =
        || starts.iter().copied().chain(stacks.iter().map(|stack| empty_stack(builder, stack)));
    match sequences.iter().find(|xs| !xs.dims()[0].may_be_zero() || xs.dims()[0].is(0)) {
        Some(xs) if xs.dims()[0].is(0) => Ok(skipped().collect()),
        Some(_) => run(),
        None if builder.target.scans_no_items() => run(),
        None => {
            let has_items = common_length(sequences).greater(0.0);
            branch(control, has_items, || Ok(run()?.into_vec()), || Ok(skipped().collect()))
        }
    }
}

/// The length of the sequences, as a vector. Where they differ, an index out of range fails the run.
fn common_length<'b>(sequences: &[Wire<'b>]) -> Wire<'b> {
    let others = sequences.iter().filter(|xs| xs.dims()[0] != sequences[0].dims()[0]);
    others.fold(sequences[0].sizes(0..1), |length, xs| {
        let differs = (!length.equal(xs.sizes(0..1))).cast(I64);
        length.node("Gather").with([differs]).shaped(length.try_dims()).emit()
    })
}

/// A stack of no items. A size of theirs that only a step could tell is 0.
fn empty_stack<'b>(builder: &'b Builder, stack: &Type) -> Wire<'b> {
    let told = |size: &Size| builder.computed_size(size).map(|vector| (size.clone(), vector));
    let or_zero = |size| told(size).unwrap_or_else(|| (Size::ZERO, builder.numbers([0])));
    let (dims, sizes): (Vec<_>, Vec<_>) = stack.dims.with(0, 0).iter().map(or_zero).unzip();
    let dims: Dims = dims.iter().collect();
    match dims.known() {
        Some(sizes) => builder.constant(Tensor::empty(stack.element, &sizes)),
        None => {
            let sizes = Wire::concat(&sizes, 0);
            builder.literal(Tensor::empty(stack.element, &[0])).reshape(sizes).described(&dims)
        }
    }
}
