//! Appends to a [`Program`], storing equal constants and equal nodes once.

use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::convert::Infallible;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::extents::Origins;
use super::facts::Facts;
use super::program::{Digest, Region, Value};
use super::wire::Wire;
use super::{Attribute, Math, Node, Program, RegionId, Source, Target, ValueId, kernels};
use crate::element::ElementType;
use crate::error::{Error, Result, error};
use crate::shape::Shape;
use crate::tensor::Tensor;

/// The element type of a value, and its shape if that is known.
pub(super) type ValueType = (ElementType, Option<Shape>);

/// Where the data of a trace goes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Data {
    /// Into the model.
    Stored,
    /// Into inputs, so that one session serves every size and value.
    Fed,
}

pub(super) struct Builder {
    pub(super) target: Target,
    data: Data,
    program: RefCell<Program>,
    /// The first output of each node and constant, by its hash.
    interned: RefCell<FxHashMap<(RegionId, u128), ValueId>>,
    pub(super) origins: RefCell<FxHashMap<ValueId, Origins>>,
    pub(super) region: Cell<RegionId>,
    /// The label of the primitive that is being lowered.
    pub(super) label: RefCell<Option<Arc<str>>>,
    /// The first failure. Keeping it here lets recipes read as formulas.
    failure: OnceCell<Error>,
}

impl Builder {
    pub(super) fn new(target: Target, data: Data) -> Self {
        let program = Program {
            values: Vec::with_capacity(8),
            nodes: Vec::new(),
            regions: vec![Region::default()],
            target,
        };
        Self {
            target,
            data,
            program: program.into(),
            interned: RefCell::default(),
            origins: RefCell::default(),
            region: Cell::default(),
            label: RefCell::default(),
            failure: OnceCell::new(),
        }
    }

    pub(super) fn finish(self, results: Vec<ValueId>) -> Result<Program> {
        let mut program = self.program.into_inner();
        program.regions[RegionId::MAIN.index()].results = results;
        self.failure.into_inner().map_or(Ok(program), Err)
    }

    pub(super) fn program(&self) -> Ref<'_, Program> {
        self.program.borrow()
    }

    pub(super) fn is_fast(&self) -> bool {
        self.target.math == Math::Fast
    }

    pub(super) fn wire(&self, id: ValueId) -> Wire<'_> {
        Wire { builder: self, id }
    }

    /// Records a value's shape unless one is known.
    pub(super) fn describe(&self, id: ValueId, shape: &Shape) {
        self.program.borrow_mut().values[id.index()].shape.get_or_insert_with(|| shape.clone());
    }

    /// Adds an input to the current region.
    pub(super) fn parameter(&self, name: &str, (element, shape): ValueType) -> Wire<'_> {
        let region = self.region.get();
        let (depth, position) = {
            let program = self.program();
            (program[region].depth, program[region].parameters.len())
        };
        // An input of the model is known by its name alone, so that adding one renames nothing.
        let position = if depth == 0 { 0 } else { position as i64 };
        let hash = Digest::default()
            .text(name)
            .number(depth.into())
            .number(position)
            .number(element.code().into())
            .finish();
        let id = self.push(Value {
            source: Source::Parameter,
            element,
            shape,
            hash,
            facts: Facts::of_type(element),
            foldable: false,
        });
        self.program.borrow_mut().regions[region.index()].parameters.push(id);
        self.wire(id)
    }

    /// A dense constant that comes from the trace's data or sizes.
    pub(super) fn constant(&self, tensor: Tensor) -> Wire<'_> {
        if self.data == Data::Stored {
            return self.literal(tensor);
        }
        let position = self.program().main().parameters.len();
        let hash = Digest::default()
            .number(position as i64)
            .number(tensor.element().code().into())
            .number(tensor.shape().len() as i64)
            .finish();
        let id = self.push_constant(tensor, hash);
        self.program.borrow_mut().regions[RegionId::MAIN.index()].parameters.push(id);
        self.wire(id)
    }

    /// A dense constant that is part of a recipe, whatever the data.
    pub(super) fn literal(&self, tensor: Tensor) -> Wire<'_> {
        let hash = tensor.digest();
        let mut interned = self.interned.borrow_mut();
        self.wire(
            *interned
                .entry((RegionId::MAIN, hash))
                .or_insert_with(|| self.push_constant(tensor, hash)),
        )
    }

    /// An int64 vector of sizes or positions.
    pub(super) fn numbers(&self, numbers: impl IntoIterator<Item = i64>) -> Wire<'_> {
        self.constant(Tensor::vector(numbers.into_iter().collect()))
    }

    pub(super) fn axes(&self, axes: &[usize]) -> Wire<'_> {
        self.literal(Tensor::vector(axes.iter().map(|&axis| axis as i64).collect()))
    }

    /// Builds a subgraph, whose `body` adds its parameters and returns its results.
    pub(super) fn subgraph<'b>(&'b self, body: impl FnOnce() -> Vec<Wire<'b>>) -> Attribute {
        let Ok(graph) = self.try_subgraph(|| Ok::<_, Infallible>(body()));
        graph
    }

    pub(super) fn try_subgraph<'b, E>(
        &'b self,
        body: impl FnOnce() -> Result<Vec<Wire<'b>>, E>,
    ) -> Result<Attribute, E> {
        let (outer, inner) = (self.region.get(), RegionId(self.program().regions.len() as u32));
        let depth = self.program()[outer].depth + 1;
        self.program.borrow_mut().regions.push(Region { depth, ..Region::default() });
        self.region.set(inner);
        let label = self.label.borrow().clone();
        let results = body()?.into_iter().map(|result| result.id).collect();
        self.region.set(outer);
        self.label.replace(label);
        self.program.borrow_mut().regions[inner.index()].results = results;
        Ok(Attribute::Graph(inner))
    }

    fn push(&self, value: Value) -> ValueId {
        let values = &mut self.program.borrow_mut().values;
        values.push(value);
        ValueId(values.len() as u32 - 1)
    }

    fn push_constant(&self, tensor: Tensor, hash: u128) -> ValueId {
        let (element, shape, facts) =
            (tensor.element(), Some(Shape::of_extents(tensor.shape())), Facts::of_tensor(&tensor));
        self.push(Value {
            source: Source::Constant(tensor),
            element,
            shape,
            hash,
            facts,
            foldable: true,
        })
    }
}

/// A node that is being described. Unless told otherwise, its one output has the element type of
/// its first input and no known shape.
#[must_use]
pub(super) struct Draft<'b> {
    builder: &'b Builder,
    operator: &'static str,
    inputs: SmallVec<[ValueId; 4]>,
    attributes: Vec<(&'static str, Attribute)>,
    output: ValueType,
}

impl<'b> Draft<'b> {
    pub(super) fn new(operator: &'static str, first: Wire<'b>) -> Self {
        Self::bare(operator, first.builder).with([first]).typed(first.element())
    }

    /// A node with no input yet, whose outputs have to be stated.
    pub(super) fn bare(operator: &'static str, builder: &'b Builder) -> Self {
        let output = (ElementType::Bool, None);
        Self { builder, operator, inputs: SmallVec::new(), attributes: Vec::new(), output }
    }

    pub(super) fn with(mut self, inputs: impl IntoIterator<Item = Wire<'b>>) -> Self {
        self.inputs.extend(inputs.into_iter().map(|input| input.id));
        self
    }

    pub(super) fn attribute(mut self, name: &'static str, attribute: Attribute) -> Self {
        self.attributes.push((name, attribute));
        self
    }

    pub(super) fn int(self, name: &'static str, number: impl Into<i64>) -> Self {
        self.attribute(name, Attribute::Int(number.into()))
    }

    pub(super) fn axis(self, axis: usize) -> Self {
        self.int("axis", axis as i64)
    }

    pub(super) fn typed(mut self, element: ElementType) -> Self {
        self.output.0 = element;
        self
    }

    pub(super) fn shaped(mut self, shape: Option<Shape>) -> Self {
        self.output.1 = shape;
        self
    }

    pub(super) fn emit(self) -> Wire<'b> {
        let output = self.output.clone();
        self.emit_all(&[output])[0]
    }

    /// Adds the node to the current region, or finds its equal there.
    pub(super) fn emit_all(self, outputs: &[ValueType]) -> SmallVec<[Wire<'b>; 2]> {
        let builder = self.builder;
        let (key, count) = ((builder.region.get(), self.hash()), outputs.len() as u32);
        let first = *builder
            .interned
            .borrow_mut()
            .entry(key)
            .or_insert_with(|| self.append(key.1, outputs));
        (first.0..first.0 + count).map(|id| builder.wire(ValueId(id))).collect()
    }

    fn hash(&self) -> u128 {
        let program = self.builder.program();
        let mut digest = Digest::default();
        digest
            .text(self.operator)
            .number(program[self.builder.region.get()].depth.into())
            .values(&program, &self.inputs);
        for (name, attribute) in &self.attributes {
            digest.text(name).attribute(&program, attribute);
        }
        digest.finish()
    }

    fn append(self, hash: u128, outputs: &[ValueType]) -> ValueId {
        let Self { builder, operator, inputs, attributes, .. } = self;
        let mut program = builder.program.borrow_mut();
        let operand = inputs.first().map_or(outputs[0].0, |&first| program[first].element);
        let (needed, opset) = (kernels::first_opset(operator, operand), builder.target.opset);
        if needed > opset {
            builder.failure.get_or_init(|| {
                error!(Build, "{operator} on {operand} needs opset {needed} or later, not {opset}")
            });
        }
        let foldable = inputs.iter().all(|&input| program[input].foldable);
        let (first, position) = (program.values.len() as u32, program.nodes.len());
        for (slot, (element, shape)) in outputs.iter().cloned().enumerate() {
            let facts = Facts::of_result(operator, &inputs, element, &program);
            let hash = if slot == 0 {
                hash
            } else {
                Digest::default().hash(hash).number(slot as i64).finish()
            };
            program.values.push(Value {
                source: Source::Node(position),
                element,
                shape,
                hash,
                facts,
                foldable,
            });
        }
        let outputs = first..program.values.len() as u32;
        program.nodes.push(Node {
            operator,
            inputs,
            attributes: attributes.into(),
            outputs,
            region: builder.region.get(),
            label: builder.label.borrow().clone(),
        });
        ValueId(first)
    }
}
