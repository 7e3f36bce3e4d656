//! Branches and loops, as If, Loop and Scan.

use super::builder::ValueType;
use super::loops::{either, repeat};
use super::trace::Lowering;
use super::wire::Wire;
use crate::element::ElementType::{Bool, I64};
use crate::error::Result;
use crate::graph::{Body, Control, Var};
use crate::shape::{Dim, Shape};
use crate::tensor::Tensor;

impl<'a> Lowering<'a> {
    pub(super) fn control(
        &self,
        control: &'a Control,
        inputs: &[Wire<'a>],
    ) -> Result<Vec<Wire<'a>>> {
        match control {
            Control::Cond([yes, no]) => {
                branch(inputs[0], || self.body(yes), || self.body(no), &elements(&yes.results))
            }
            Control::While(body) => self.repeat_while(body, inputs),
            Control::Scan { body, states } => self.scan(body, *states, inputs),
        }
    }

    fn repeat_while(&self, body: &'a Body, inputs: &[Wire<'a>]) -> Result<Vec<Wire<'a>>> {
        let builder = self.builder;
        let graph = builder.try_subgraph(|| {
            builder.parameter("iteration", (I64, Some(Shape::default())));
            builder.parameter("running", (Bool, Some(Shape::default())));
            self.body(body)
        })?;
        let operands = inputs[..=body.parameters.len()].iter().copied();
        let node = builder.literal(Tensor::scalar(i64::MAX)).node("Loop").with(operands);
        Ok(node.attribute("body", graph).emit_all(&elements(&body.parameters)).into_vec())
    }

    fn scan(&self, body: &'a Body, states: usize, inputs: &[Wire<'a>]) -> Result<Vec<Wire<'a>>> {
        let (operands, outputs) = (&inputs[..body.parameters.len()], elements(&body.results));
        let scanned = || {
            let graph = self.builder.try_subgraph(|| self.body(body))?;
            let node = operands[0].node("Scan").with(operands[1..].iter().copied());
            let node = node.int("num_scan_inputs", (operands.len() - states) as i64);
            Ok(node.attribute("body", graph).emit_all(&outputs).into_vec())
        };
        let skipped = || {
            let stacks = body.results[states..].iter().map(|item| empty_stack(item, inputs));
            Ok(operands[..states].iter().copied().chain(stacks).collect())
        };
        // The runtime's Scan fails on a sequence of length 0.
        match operands[states..].iter().find_map(|xs| xs.dims()[0].known()) {
            Some(0) => skipped(),
            Some(_) => scanned(),
            None => branch(operands[states].sizes(0..1).greater(0.0), scanned, skipped, &outputs),
        }
    }
}

fn elements(vars: &[Var]) -> Vec<ValueType> {
    vars.iter().map(|var| (var.element(), None)).collect()
}

fn branch<'b>(
    predicate: Wire<'b>,
    yes: impl FnOnce() -> Result<Vec<Wire<'b>>>,
    no: impl FnOnce() -> Result<Vec<Wire<'b>>>,
    outputs: &[ValueType],
) -> Result<Vec<Wire<'b>>> {
    let graphs = [predicate.builder.try_subgraph(yes)?, predicate.builder.try_subgraph(no)?];
    Ok(either(predicate, graphs).emit_all(outputs).into_vec())
}

/// A stack of no `item`s. A named size is read from one of `sources`, and any other unknown is 0.
fn empty_stack<'b>(item: &Var, sources: &[Wire<'b>]) -> Wire<'b> {
    let builder = sources[0].builder;
    let shape: Shape = [Dim::Known(0)].iter().chain(item.shape().iter()).cloned().collect();
    if let Some(sizes) = shape.known() {
        return builder.constant(Tensor::empty(item.element(), &sizes));
    }
    let size = |dim: &Dim| {
        let read = |source: &Wire<'b>| {
            let axis = source.dims().iter().position(|own| own.is_surely(dim))?;
            Some(source.sizes(axis..axis + 1))
        };
        let fallback = || builder.numbers([dim.known().unwrap_or(0) as i64]);
        sources.iter().find_map(read).unwrap_or_else(fallback)
    };
    let sizes: Vec<_> = shape.iter().map(size).collect();
    builder.literal(Tensor::empty(item.element(), &[0])).reshape(Wire::concat(&sizes, 0))
}

/// The same items, unknown while the model loads: the optimizer folds no Loop. It would otherwise
/// run an operator on constants even in a branch that is never taken, and fail the load.
pub(super) fn deferred(x: Wire<'_>) -> Wire<'_> {
    let [same] = repeat(1, [x], |state| (x.builder.literal(Tensor::scalar(true)), state));
    same
}
