//! Walks a trace and lowers each of its nodes once.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::builder::{Builder, Data};
use super::wire::Wire;
use super::{Program, Target, ValueId, primitive};
use crate::error::{Result, error};
use crate::graph::{Op, Var, walk};
use crate::tensor::Tensor;

/// Lowers `outputs` as a function of `inputs`, which are distinct arguments.
pub(crate) fn lower(
    inputs: &[(String, &Var)],
    outputs: &[&Var],
    target: Target,
) -> Result<Program> {
    target.check()?;
    lower_with(Builder::new(target, Data::Stored), inputs, outputs)
}

/// Lowers `outputs` that depend on constants alone, which become the program's parameters.
pub(crate) fn lower_values(outputs: &[&Var]) -> Result<Program> {
    lower_with(Builder::new(Target::default(), Data::Fed), &[], outputs)
}

fn lower_with(builder: Builder, inputs: &[(String, &Var)], outputs: &[&Var]) -> Result<Program> {
    let mut lowering = Lowering {
        builder: &builder,
        values: FxHashMap::default(),
        applications: FxHashMap::default(),
    };
    for (name, var) in inputs {
        lowering.values.insert(
            var.id(),
            builder.parameter(name, (var.element(), Some(var.shape().clone()))).id,
        );
    }
    for var in walk(outputs) {
        if !lowering.values.contains_key(&var.id()) {
            let value = lowering.lower(var)?.described(var.shape());
            lowering.values.insert(var.id(), value.id);
        }
    }
    let results = outputs.iter().map(|output| lowering.values[&output.id()]).collect();
    builder.finish(results)
}

struct Lowering<'a> {
    builder: &'a Builder,
    values: FxHashMap<usize, ValueId>,
    /// Each primitive that was lowered, by its operands. Lowering one again could give other nodes,
    /// since more shapes are known by then, and a part traced twice must export as one.
    applications: FxHashMap<(&'a Op, SmallVec<[ValueId; 4]>), ValueId>,
}

impl<'a> Lowering<'a> {
    fn lower(&mut self, var: &'a Var) -> Result<Wire<'a>> {
        match var.op() {
            Op::Argument { origin } => {
                return Err(error!(Build, "an output depends on {origin}; add it to the inputs"));
            }
            Op::Constant(tensor) | Op::Held(tensor) => return self.constant(tensor),
            _ => {}
        }
        if let Some(tensor) = decided(var) {
            return self.constant(&tensor);
        }
        let operands: SmallVec<_> =
            var.node().inputs.iter().map(|input| self.values[&input.id()]).collect();
        let builder = self.builder;
        let result =
            self.applications.entry((var.op(), operands)).or_insert_with_key(|(_, operands)| {
                primitive::lower(var, operands.iter().map(|&id| builder.wire(id)).collect()).id
            });
        Ok(builder.wire(*result))
    }

    fn constant(&self, tensor: &Tensor) -> Result<Wire<'a>> {
        if !tensor.is_compact() {
            return Ok(self.builder.constant(tensor.clone()));
        }
        // Sizes and indices are worth more to the runtime and to readers than the bytes they save.
        if tensor.count() <= 8 {
            return Ok(self.builder.constant(tensor.dense()?));
        }
        let stored = tensor.stored();
        let stored = if stored.count() == 1 { stored.reshape(&[])? } else { stored };
        Ok(self
            .builder
            .constant(stored)
            .expand(self.builder.numbers(tensor.shape().iter().map(|&size| size as i64))))
    }
}

/// The value of a result that static shapes decide: an empty one, or one made of known sizes.
fn decided(var: &Var) -> Option<Tensor> {
    if var.shape().iter().any(|dim| dim.is(0)) {
        return Some(Tensor::empty(var.element(), &var.shape().known()?));
    }
    let numbers = var.known_numbers()?;
    Some(Tensor::new(&var.shape().known()?, numbers))
}
