//! A handle on a value under construction, with which recipes are written.

use std::convert::Infallible;

use smallvec::{SmallVec, smallvec};

use super::builder::{Builder, ValueType};
use super::facts::{Facts, SMALL};
use super::graph::{Attribute, Hint, Node, ValueId};
use crate::element::ElementType::{self, Bool};
use crate::shape::{Dims, Size};
use crate::tensor::Tensor;

#[derive(Clone, Copy)]
pub(crate) struct Wire<'b> {
    pub(crate) builder: &'b Builder,
    pub(crate) id: ValueId,
}

pub(crate) type Wires<'b> = SmallVec<[Wire<'b>; 3]>;

impl<'b> From<Wire<'b>> for Wires<'b> {
    fn from(only: Wire<'b>) -> Self {
        smallvec![only]
    }
}

/// A wire, or a number that takes the element type of the wire beside it.
pub(crate) trait Operand<'b>: Copy {
    fn beside(self, other: Wire<'b>) -> Wire<'b>;
}

impl<'b> Operand<'b> for Wire<'b> {
    fn beside(self, _: Self) -> Self {
        self
    }
}

impl<'b> Operand<'b> for f64 {
    fn beside(self, other: Wire<'b>) -> Wire<'b> {
        other.builder.literal(Tensor::from_float(self, other.element()))
    }
}

impl Builder {
    pub(crate) fn wire(&self, id: ValueId) -> Wire<'_> {
        Wire { builder: self, id }
    }

    /// Adds an input to the current region. Only one of the model has a name.
    pub(crate) fn parameter(&self, name: &str, ty: ValueType) -> Wire<'_> {
        self.wire(self.add_parameter(name, ty))
    }

    /// A dense constant that comes from the function's data or sizes.
    pub(crate) fn constant(&self, tensor: Tensor) -> Wire<'_> {
        self.wire(self.add_constant(tensor, false))
    }

    /// A dense constant that is part of a recipe, whatever the data.
    pub(crate) fn literal(&self, tensor: Tensor) -> Wire<'_> {
        self.wire(self.add_constant(tensor, true))
    }

    /// An int64 vector of sizes or positions.
    pub(crate) fn numbers(&self, numbers: impl IntoIterator<Item = i64>) -> Wire<'_> {
        self.constant(Tensor::vector(numbers.into_iter().collect()))
    }

    pub(crate) fn axes(&self, axes: &[usize]) -> Wire<'_> {
        self.literal(Tensor::vector(axes.iter().map(|&axis| axis as i64).collect()))
    }

    /// Builds a subgraph, whose `body` adds its parameters and returns its results.
    pub(crate) fn subgraph<'b>(&'b self, body: impl FnOnce() -> Vec<Wire<'b>>) -> Attribute {
        let Ok(graph) = self.try_subgraph(|| Ok::<_, Infallible>(body()));
        graph
    }

    pub(crate) fn try_subgraph<'b, E>(
        &'b self,
        body: impl FnOnce() -> Result<Vec<Wire<'b>>, E>,
    ) -> Result<Attribute, E> {
        self.add_region(|| Ok(body()?.iter().map(|result| result.id).collect()))
    }
}

impl<'b> Wire<'b> {
    pub(crate) fn element(self) -> ElementType {
        self.builder.program()[self.id].element
    }

    pub(crate) fn try_dims(self) -> Option<Dims> {
        self.builder.program()[self.id].dims.clone()
    }

    /// The sizes of a primitive's operand, or of what follows from such by a simple rule.
    pub(crate) fn dims(self) -> Dims {
        self.try_dims().expect("the operands of primitives have sizes")
    }

    /// Records its sizes, unless some are known.
    pub(crate) fn described(self, dims: &Dims) -> Self {
        let values = &mut self.builder.program.borrow_mut().values;
        values[self.id.index()].dims.get_or_insert_with(|| dims.clone());
        self
    }

    /// Records its sizes in place of any that are known.
    pub(crate) fn redescribed(self, dims: &Dims) -> Self {
        self.builder.program.borrow_mut().values[self.id.index()].dims = Some(dims.clone());
        self
    }

    /// Whether an item may be any of `facts`. Fast math rules out the unusual floats.
    pub(crate) fn may_be(self, facts: Facts) -> bool {
        let possible = self.builder.program()[self.id].facts;
        let assumed_away = if self.builder.is_fast() { Facts::UNUSUAL } else { Facts::empty() };
        (possible - assumed_away).intersects(facts)
    }

    /// The data of a small constant.
    pub(crate) fn tensor(self) -> Option<Tensor> {
        self.builder.program().constant(self.id).filter(|tensor| tensor.count() <= SMALL).cloned()
    }

    /// Whether it is a small constant whose items all pass a test.
    pub(crate) fn is_always(self, test: impl Fn(f64) -> bool) -> bool {
        self.tensor().is_some_and(|tensor| tensor.all(&test))
    }

    /// The value of a numeric constant of rank 0, as the nearest `f64`.
    pub(crate) fn scalar(self) -> Option<f64> {
        self.builder.program().constant(self.id)?.float()
    }

    /// Whether broadcasting it against `others` never makes their common shape larger.
    pub(crate) fn is_within(self, others: &[Self]) -> bool {
        common_dims(others).zip(self.try_dims()).is_some_and(|(common, own)| common.covers(&own))
    }

    /// The operator that computes it, or nothing for a constant or an input.
    pub(crate) fn operator(self) -> &'static str {
        self.builder.program().producer(self.id).map_or("", |node| node.operator)
    }

    /// The inputs of the node that computes it.
    pub(crate) fn inputs(self) -> Wires<'b> {
        let program = self.builder.program();
        let inputs = program.producer(self.id).map_or(&[][..], |node| &node.inputs);
        inputs.iter().map(|&id| self.builder.wire(id)).collect()
    }

    /// The first `N` inputs of the node that computes it, if that is an `operator`.
    pub(crate) fn made_by<const N: usize>(self, operator: &str) -> Option<[Self; N]> {
        (self.operator() == operator).then(|| self.inputs().first_chunk().copied())?
    }

    /// An attribute of the node that computes it.
    pub(crate) fn attribute(self, name: &str) -> Option<Attribute> {
        self.builder.program().producer(self.id)?.attribute(name).cloned()
    }

    /// An integer attribute of the node that computes it, which must have one of this name.
    pub(crate) fn int(self, name: &str) -> i64 {
        let Some(Attribute::Int(number)) = self.attribute(name) else { panic!("{name} is unset") };
        number
    }

    pub(crate) fn has_hint(self, hint: Hint) -> bool {
        self.builder.program().producer(self.id).is_some_and(|node| node.hint == Some(hint))
    }

    /// A scalar of this wire's element type.
    pub(crate) fn like(self, number: f64) -> Self {
        number.beside(self)
    }

    /// Starts a node that has this wire as its first input.
    pub(crate) fn node(self, operator: &'static str) -> PendingNode<'b> {
        PendingNode::new(operator, self.builder).with([self]).typed(self.element())
    }

    /// Starts a node like the one that computes it, on other inputs.
    pub(crate) fn again(self, inputs: impl IntoIterator<Item = Self>) -> PendingNode<'b> {
        let program = self.builder.program();
        let node = program.producer(self.id).expect("only a node is made again");
        let output = |id: ValueId| (program[id].element, program[id].dims.clone());
        let mut copy = PendingNode::new(node.operator, self.builder);
        copy.outputs = node.outputs().map(output).collect();
        (copy.attributes, copy.hint) = (node.attributes.to_vec(), node.hint);
        drop(program);
        copy.with(inputs)
    }

    /// Starts a node whose inputs broadcast against each other.
    pub(crate) fn elementwise<const N: usize>(
        self,
        operator: &'static str,
        others: [Self; N],
    ) -> PendingNode<'b> {
        let all: Wires<'b> = [self].into_iter().chain(others).collect();
        self.node(operator).with(others).shaped(common_dims(&all))
    }

    pub(crate) fn map(self, operator: &'static str) -> Self {
        self.elementwise(operator, []).emit()
    }

    pub(crate) fn zip(self, operator: &'static str, other: impl Operand<'b>) -> Self {
        self.elementwise(operator, [other.beside(self)]).emit()
    }

    pub(crate) fn test(self, operator: &'static str) -> Self {
        self.elementwise(operator, []).typed(Bool).emit()
    }
}

fn common_dims(wires: &[Wire<'_>]) -> Option<Dims> {
    let (first, rest) = wires.split_first()?;
    let wider = |dims: Dims, wire: &Wire<'_>| dims.broadcast(&wire.try_dims()?).ok();
    Some(rest.iter().try_fold(first.try_dims()?, wider)?.resolved(|_| Size::fresh()))
}

/// A node that is being described. Unless told otherwise, its one output has the element type of
/// its first input and no known sizes.
#[must_use]
pub(crate) struct PendingNode<'b> {
    builder: &'b Builder,
    operator: &'static str,
    inputs: SmallVec<[ValueId; 4]>,
    attributes: Vec<(&'static str, Attribute)>,
    hint: Option<Hint>,
    outputs: SmallVec<[ValueType; 2]>,
}

impl<'b> PendingNode<'b> {
    /// A node with no input yet, whose outputs have to be stated.
    pub(crate) fn new(operator: &'static str, builder: &'b Builder) -> Self {
        let (inputs, attributes, outputs) = (SmallVec::new(), Vec::new(), smallvec![(Bool, None)]);
        Self { builder, operator, inputs, attributes, hint: None, outputs }
    }

    pub(crate) fn with(mut self, inputs: impl IntoIterator<Item = Wire<'b>>) -> Self {
        self.inputs.extend(inputs.into_iter().map(|input| input.id));
        self
    }

    pub(crate) fn attribute(mut self, name: &'static str, attribute: Attribute) -> Self {
        self.attributes.push((name, attribute));
        self
    }

    pub(crate) fn int(self, name: &'static str, number: impl Into<i64>) -> Self {
        self.attribute(name, Attribute::Int(number.into()))
    }

    pub(crate) fn axis(self, axis: usize) -> Self {
        self.int("axis", axis as i64)
    }

    pub(crate) fn hint(self, hint: Hint) -> Self {
        Self { hint: Some(hint), ..self }
    }

    /// Sets the element type of the first output.
    pub(crate) fn typed(mut self, element: ElementType) -> Self {
        self.outputs[0].0 = element;
        self
    }

    /// Sets the sizes of every output.
    pub(crate) fn shaped(mut self, dims: Option<Dims>) -> Self {
        self.outputs.iter_mut().for_each(|output| output.1.clone_from(&dims));
        self
    }

    pub(crate) fn outputs(self, outputs: impl IntoIterator<Item = ValueType>) -> Self {
        Self { outputs: outputs.into_iter().collect(), ..self }
    }

    /// Adds the node to the current region, and returns its first output.
    pub(crate) fn emit(self) -> Wire<'b> {
        let Self { builder, operator, inputs, attributes, hint, outputs } = self;
        let (region, site) = (builder.region.get(), builder.site.borrow().clone());
        let attributes = attributes.into();
        let node = Node { operator, inputs, attributes, hint, outputs: 0..0, region, site };
        builder.wire(builder.add_node(node, &outputs))
    }

    pub(crate) fn emit_all(self) -> Wires<'b> {
        let (count, first) = (self.outputs.len() as u32, self.emit());
        (first.id.0..first.id.0 + count).map(|id| first.builder.wire(ValueId(id))).collect()
    }
}
