//! A handle on a value under construction, with which recipes are written.

use super::builder::{Builder, Draft};
use super::facts::Facts;
use super::{ValueId, kernels};
use crate::element::ElementType::{self, Bool};
use crate::shape::Shape;
use crate::tensor::Tensor;

#[derive(Clone, Copy)]
pub(super) struct Wire<'b> {
    pub(super) builder: &'b Builder,
    pub(super) id: ValueId,
}

impl PartialEq for Wire<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

/// A wire, or a number that takes the element type of the wire beside it.
pub(super) trait Operand<'b>: Copy {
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

impl<'b> Wire<'b> {
    /// The most items of a constant that are worth looking at, or storing in a second form.
    pub(super) const SMALL: usize = 256;

    pub(super) fn element(self) -> ElementType {
        self.builder.program()[self.id].element
    }

    pub(super) fn shape(self) -> Option<Shape> {
        self.builder.program()[self.id].shape.clone()
    }

    /// The shape of a primitive's operand, or of an elementwise function of such.
    pub(super) fn dims(self) -> Shape {
        self.shape().expect("the operands of primitives have shapes")
    }

    pub(super) fn described(self, shape: &Shape) -> Self {
        self.builder.describe(self.id, shape);
        self
    }

    /// Whether an item may be any of `facts`. Fast math rules out the unusual floats.
    pub(super) fn may_be(self, facts: Facts) -> bool {
        let possible = self.builder.program()[self.id].facts;
        let assumed_away = if self.builder.is_fast() { Facts::UNUSUAL } else { Facts::empty() };
        (possible - assumed_away).intersects(facts)
    }

    /// The data of a small constant.
    pub(super) fn tensor(self) -> Option<Tensor> {
        self.builder
            .program()
            .constant(self.id)
            .filter(|tensor| tensor.count() <= Self::SMALL)
            .cloned()
    }

    /// Whether it is a small constant whose items all pass a test.
    pub(super) fn is_always(self, test: impl Fn(f64) -> bool) -> bool {
        self.tensor().is_some_and(|tensor| tensor.all(&test))
    }

    /// The value of a numeric constant of rank 0, as the nearest `f64`.
    pub(super) fn scalar(self) -> Option<f64> {
        let tensor = self
            .tensor()
            .filter(|tensor| tensor.shape().is_empty() && tensor.element() != ElementType::Utf8)?;
        Some(tensor.cast(ElementType::F64).ok()?.items()[0])
    }

    /// Whether the optimizer may see a constant of one item here, which most rewrites look for.
    pub(super) fn may_be_lone_constant(self) -> bool {
        let value = &self.builder.program()[self.id];
        value.foldable && value.shape.as_ref().and_then(Shape::count).is_none_or(|count| count == 1)
    }

    /// The first `N` inputs of the node that computes it, if that is an `operator`.
    pub(super) fn made_by<const N: usize>(self, operator: &str) -> Option<[Self; N]> {
        let program = self.builder.program();
        let node = program.producer(self.id).filter(|node| node.operator == operator)?;
        Some(node.inputs.first_chunk()?.map(|id| self.builder.wire(id)))
    }

    pub(super) fn is(self, operator: &str) -> bool {
        self.made_by::<0>(operator).is_some()
    }

    /// Whether a node of the region being built computes it.
    pub(super) fn is_local(self) -> bool {
        self.builder
            .program()
            .producer(self.id)
            .is_some_and(|node| node.region == self.builder.region.get())
    }

    /// A scalar of this wire's element type.
    pub(super) fn like(self, number: f64) -> Self {
        number.beside(self)
    }

    /// Starts a node that has this wire as its first input.
    pub(super) fn node(self, operator: &'static str) -> Draft<'b> {
        Draft::new(operator, self)
    }

    /// Starts a node whose inputs broadcast against each other.
    pub(super) fn elementwise<const N: usize>(
        self,
        operator: &'static str,
        others: [Self; N],
    ) -> Draft<'b> {
        let shape =
            others.iter().fold(self.shape(), |shape, other| shape?.broadcast(&other.shape()?).ok());
        self.node(operator).with(others).shaped(shape)
    }

    /// This wire in the narrowest type that holds its values and that `operator` has a kernel for.
    pub(super) fn widened_for(self, operator: &str) -> Self {
        self.cast(kernels::carrier(operator, self.element()))
    }

    pub(super) fn map(self, operator: &'static str) -> Self {
        self.elementwise(operator, []).emit()
    }

    pub(super) fn zip(self, operator: &'static str, other: impl Operand<'b>) -> Self {
        let other = other.beside(self).widened_for(operator);
        self.widened_for(operator).elementwise(operator, [other]).emit().cast(self.element())
    }

    pub(super) fn test(self, operator: &'static str) -> Self {
        self.elementwise(operator, []).typed(Bool).emit()
    }

    pub(super) fn compare(self, operator: &'static str, other: impl Operand<'b>) -> Self {
        if self.element() == ElementType::Utf8 && operator != "Equal" {
            let [own, other] = self.ranks_with(other.beside(self));
            return own.compare(operator, other);
        }
        let other = other.beside(self).widened_for(operator);
        self.widened_for(operator).elementwise(operator, [other]).typed(Bool).emit()
    }

    pub(super) fn equal(self, other: impl Operand<'b>) -> Self {
        self.compare("Equal", other)
    }

    pub(super) fn less(self, other: impl Operand<'b>) -> Self {
        self.compare("Less", other)
    }

    pub(super) fn greater(self, other: impl Operand<'b>) -> Self {
        self.compare("Greater", other)
    }

    /// The same items, behind a node that the runtime's rewrites do not look through.
    pub(super) fn barrier(self) -> Self {
        match self.element() {
            element if element.is_float() => self.map("Max"),
            element if element.is_integer() => self.zip("BitwiseOr", self),
            Bool => self.zip("Or", self),
            _ => self,
        }
    }
}
