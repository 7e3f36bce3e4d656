//! Walks a trace and lowers each of its nodes once.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::builder::{Builder, Data};
use super::wire::Wire;
use super::{Program, Target, ValueId, primitive, raw, siblings};
use crate::error::{Result, ensure, error};
use crate::graph::{Body, Item, Op, Var, walk_until};
use crate::tensor::Tensor;

/// Lowers `outputs` as a function of `inputs`, which are distinct arguments.
pub(crate) fn lower(
    inputs: &[(String, &Var)],
    outputs: &[&Var],
    target: Target,
) -> Result<Program> {
    target.check()?;
    lower_with(target, Data::Stored, inputs, outputs)
}

/// Lowers `outputs` that depend on constants alone, which become the program's parameters.
pub(crate) fn lower_values(outputs: &[&Var]) -> Result<Program> {
    lower_with(Target::default(), Data::Fed, &[], outputs)
}

fn lower_with(
    target: Target,
    data: Data,
    inputs: &[(String, &Var)],
    outputs: &[&Var],
) -> Result<Program> {
    let builder = Builder::new(target, data);
    let mut lowering = Lowering::new(&builder);
    for (name, var) in inputs {
        lowering.parameter(name, var);
    }
    let results = lowering.results(outputs)?.iter().map(|result| result.id).collect();
    let program = builder.finish(results)?;
    let fragments = program.nodes.iter().filter_map(|node| node.fragment());
    let newest = fragments.map(|own| (own.imports.opset(), &own.name)).max();
    let Some((opset, name)) = newest.filter(|(opset, _)| *opset > target.opset) else {
        return Ok(program);
    };
    ensure!(!target.is_chosen, Build, "{name} needs opset {opset} or later, not {}", target.opset);
    lower_with(Target { opset, ..target }, data, inputs, outputs)
}

/// Lowers the nodes of one region. Each has its own, so nothing is shared across a body's edge.
pub(super) struct Lowering<'a> {
    pub(super) builder: &'a Builder,
    values: FxHashMap<usize, ValueId>,
    /// All outputs of each node that may have several.
    outputs: FxHashMap<usize, Vec<Wire<'a>>>,
    /// Each primitive that was lowered, by its operands. Lowering one again could give other nodes,
    /// since more shapes are known by then, and a part traced twice must export as one.
    applications: FxHashMap<(&'a Op, SmallVec<[ValueId; 4]>), ValueId>,
}

impl<'a> Lowering<'a> {
    fn new(builder: &'a Builder) -> Self {
        Self {
            builder,
            values: FxHashMap::default(),
            outputs: FxHashMap::default(),
            applications: FxHashMap::default(),
        }
    }

    fn parameter(&mut self, name: &str, var: &Var) {
        let parameter = self.builder.parameter(name, (var.element(), Some(var.shape().clone())));
        self.values.insert(var.id(), parameter.id);
    }

    fn wire(&self, var: &Var) -> Wire<'a> {
        self.builder.wire(self.values[&var.id()])
    }

    /// Lowers what `results` need and is not lowered yet.
    fn results(mut self, results: &[&'a Var]) -> Result<Vec<Wire<'a>>> {
        for var in walk_until(results, |var| self.values.contains_key(&var.id())) {
            if !self.values.contains_key(&var.id()) {
                let value = self.lower(var)?.described(var.shape());
                self.values.insert(var.id(), value.id);
            }
        }
        Ok(results.iter().map(|result| self.wire(result)).collect())
    }

    /// Adds the parameters and nodes of a body to the builder's current region.
    pub(super) fn body(&self, body: &'a Body) -> Result<Vec<Wire<'a>>> {
        let mut inner = Self::new(self.builder);
        inner.values.extend(body.captures.iter().map(|var| (var.id(), self.wire(var).id)));
        body.parameters.iter().for_each(|var| inner.parameter("state", var));
        inner.results(&body.results.iter().collect::<Vec<_>>())
    }

    fn lower(&mut self, var: &'a Var) -> Result<Wire<'a>> {
        let inputs = &var.node().inputs;
        self.builder.label.replace(var.node().label.clone());
        let wires = || inputs.iter().map(|input| self.wire(input)).collect::<Vec<_>>();
        match var.op() {
            Op::Argument { origin } => {
                return Err(error!(Build, "an output depends on {origin}; add it to the inputs"));
            }
            Op::Constant(tensor) | Op::Held(tensor) => return self.constant(tensor),
            Op::Control(control) => {
                let outputs = self.control(control, &wires())?;
                return Ok(self.outputs.entry(var.id()).or_insert(outputs)[0]);
            }
            Op::Raw(raw) => {
                let outputs = raw::lower(self.builder, raw, &wires())?;
                return Ok(self.outputs.entry(var.id()).or_insert(outputs)[0]);
            }
            Op::Output(slot) => return Ok(self.outputs[&inputs[0].id()][*slot]),
            _ => {}
        }
        if let Some(wire) = self.decided(var) {
            return Ok(wire);
        }
        let (builder, values) = (self.builder, &self.values);
        let wire = |var: &Var| builder.wire(values[&var.id()]);
        let key = (var.op(), inputs.iter().map(|input| wire(input).id).collect());
        let plain = || {
            primitive::lower(
                var.op(),
                var.element(),
                var.shape(),
                inputs.iter().map(wire).collect(),
            )
        };
        let result = self
            .applications
            .entry(key)
            .or_insert_with(|| siblings::merge(var, &wire).unwrap_or_else(plain).id);
        Ok(builder.wire(*result))
    }

    /// A result that static shapes decide: an empty one, or one made of known and named sizes.
    fn decided(&self, var: &Var) -> Option<Wire<'a>> {
        let shape = var.shape();
        if shape.iter().any(|dim| dim.is(0)) {
            return Some(self.builder.constant(Tensor::empty(var.element(), &shape.known()?)));
        }
        let items = var.traced_items()?;
        if let Some(numbers) = items.iter().map(Item::number).collect() {
            return Some(self.builder.constant(Tensor::new(&shape.known()?, numbers)));
        }
        let vector = self.builder.vector_of(&items)?;
        Some(match vector.measured() {
            _ if !shape.is_empty() => vector,
            Some(line) => line.node("Size").typed(var.element()).emit(),
            None => vector.squeeze(&[0]),
        })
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
