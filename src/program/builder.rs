//! Appends to a [`Program`].

use std::cell::{Cell, Ref, RefCell};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::facts::Facts;
use super::graph::{Attribute, Data, Node, Producer, Program, Region, RegionId, Value, ValueId};
use super::target::Target;
use crate::element::ElementType;
use crate::graph::{Math, Site};
use crate::shape::{Dims, Size};
use crate::tensor::Tensor;

/// The element type of a value, and its sizes if its rank is known.
pub(super) type ValueType = (ElementType, Option<Dims>);

/// For some symbolic sizes, a value and an axis from which to read them.
pub(super) type SizeSources = FxHashMap<Size, (ValueId, usize)>;

/// It is shared, so that recipes read as formulas.
pub(crate) struct Builder {
    pub(crate) target: Target,
    pub(super) program: RefCell<Program>,
    pub(super) region: Cell<RegionId>,
    /// Where the primitive that is being lowered was recorded.
    pub(crate) site: RefCell<Site>,
    /// Those of each open region, from the outside in.
    pub(super) size_sources: RefCell<SmallVec<[SizeSources; 1]>>,
}

impl Builder {
    pub(crate) fn new(program: Program) -> Self {
        Self {
            target: program.target,
            program: program.into(),
            region: Cell::default(),
            site: RefCell::default(),
            size_sources: RefCell::new([SizeSources::default()].into()),
        }
    }

    pub(crate) fn finish(self, results: Vec<ValueId>) -> Program {
        let mut program = self.program.into_inner();
        program.regions[RegionId::MAIN.index()].results = results;
        program
    }

    pub(crate) fn program(&self) -> Ref<'_, Program> {
        self.program.borrow()
    }

    pub(crate) fn is_fast(&self) -> bool {
        self.target.math == Math::Fast
    }

    pub(crate) fn is_in_subgraph(&self) -> bool {
        self.region.get() != RegionId::MAIN
    }

    /// Adds an input to the current region.
    pub(super) fn add_parameter(&self, name: &str, (element, dims): ValueType) -> ValueId {
        let (producer, facts) = (Producer::Parameter(name.into()), Facts::of_type(element));
        let id = self.add_value(Value { producer, element, dims, facts });
        self.program.borrow_mut().regions[self.region.get().index()].parameters.push(id);
        id
    }

    /// Adds a dense constant. Unless it `is_literal`, it goes where the program's data goes.
    pub(super) fn add_constant(&self, tensor: Tensor, is_literal: bool) -> ValueId {
        let (element, facts) = (tensor.element(), Facts::of_tensor(&tensor));
        let dims = Some(Dims::of_extents(tensor.shape()));
        let id =
            self.add_value(Value { producer: Producer::Constant(tensor), element, dims, facts });
        let mut program = self.program.borrow_mut();
        if !is_literal && program.data == Data::Fed {
            program.regions[RegionId::MAIN.index()].parameters.push(id);
        }
        id
    }

    /// Adds a node, whose range of outputs is still to be set, and returns its first output.
    pub(super) fn add_node(&self, mut node: Node, outputs: &[ValueType]) -> ValueId {
        let mut program = self.program.borrow_mut();
        let operand = |&id: &ValueId| (program[id].element, program[id].facts);
        let operands: SmallVec<[_; 4]> = node.inputs.iter().map(operand).collect();
        let is_square = matches!(node.inputs[..], [a, b] if a == b);
        let (first, position) = (program.values.len() as u32, program.nodes.len());
        program.values.extend(outputs.iter().cloned().map(|(element, dims)| Value {
            producer: Producer::Node(position),
            facts: Facts::of_result(node.operator, &operands, is_square, element),
            element,
            dims,
        }));
        node.outputs = first..program.values.len() as u32;
        program.nodes.push(node);
        ValueId(first)
    }

    /// Builds a subgraph, whose `body` adds its parameters and returns its results.
    pub(super) fn add_region<E>(
        &self,
        body: impl FnOnce() -> Result<Vec<ValueId>, E>,
    ) -> Result<Attribute, E> {
        let (outer, inner) = (self.region.get(), RegionId(self.program().regions.len() as u32));
        let (depth, site) = (self.program()[outer].depth + 1, self.site.borrow().clone());
        self.program.borrow_mut().regions.push(Region { depth, ..Region::default() });
        self.region.set(inner);
        self.size_sources.borrow_mut().push(SizeSources::default());
        let results = body()?;
        self.size_sources.borrow_mut().pop();
        self.region.set(outer);
        self.site.replace(site);
        self.program.borrow_mut().regions[inner.index()].results = results;
        Ok(Attribute::Graph(inner))
    }

    fn add_value(&self, value: Value) -> ValueId {
        let values = &mut self.program.borrow_mut().values;
        values.push(value);
        ValueId(values.len() as u32 - 1)
    }
}
