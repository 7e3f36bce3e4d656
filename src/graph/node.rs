//! Reference-counted nodes. Nothing here recurses, so a trace may be of any depth.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Op, fold, rules};
use crate::element::ElementType;
use crate::error::Result;
use crate::shape::Shape;
use crate::tensor::Tensor;

pub(crate) struct Node {
    pub(crate) op: Op,
    pub(crate) inputs: SmallVec<[Var; 2]>,
    element: ElementType,
    shape: Shape,
    /// Whether it depends on an argument or a held constant, and so has no value.
    lazy: bool,
}

/// One tensor of a trace.
#[derive(Clone)]
pub(crate) struct Var(Arc<Node>);

impl Var {
    fn leaf(op: Op, element: ElementType, shape: Shape) -> Self {
        let lazy = !matches!(op, Op::Constant(_));
        Self(Arc::new(Node { op, inputs: SmallVec::new(), element, shape, lazy }))
    }

    pub(crate) fn argument(element: ElementType, shape: Shape, origin: &str) -> Self {
        Self::leaf(Op::Argument { origin: origin.into() }, element, shape)
    }

    pub(crate) fn constant(tensor: Tensor) -> Self {
        let (element, shape) = (tensor.element(), Shape::of_extents(tensor.shape()));
        Self::leaf(Op::Constant(tensor), element, shape)
    }

    /// A constant as one whose consumers stay in the graph; anything else as it is.
    pub(crate) fn held(&self) -> Self {
        match self.op() {
            Op::Constant(tensor) => {
                Self::leaf(Op::Held(tensor.clone()), self.element(), self.shape().clone())
            }
            _ => self.clone(),
        }
    }

    /// A held constant as a plain one; anything else as it is.
    pub(super) fn released(&self) -> Self {
        match self.op() {
            Op::Held(tensor) => Self::constant(tensor.clone()),
            _ => self.clone(),
        }
    }

    /// Applies a primitive: checks its operands, and computes it now if that is native.
    ///
    /// The result depends on the operands' structure and never on their addresses, so a part that
    /// is traced twice exports as one that is shared.
    pub(crate) fn record(op: Op, inputs: &[&Self]) -> Result<Self> {
        let (element, shape) = rules::infer(&op, inputs)?;
        shape.check_size(element.width())?;
        if rules::is_identity(&op, inputs, &shape) {
            return Ok(inputs[0].clone());
        }
        if let Some(tensor) = fold::fold(&op, inputs, &shape)? {
            return Ok(Self::leaf(Op::Constant(tensor), element, shape));
        }
        let lazy = inputs.iter().any(|input| input.is_lazy());
        let inputs = inputs.iter().copied().cloned().collect();
        Ok(Self(Arc::new(Node { op, inputs, element, shape, lazy })))
    }

    pub(crate) fn node(&self) -> &Node {
        &self.0
    }

    pub(crate) fn op(&self) -> &Op {
        &self.0.op
    }

    pub(crate) fn element(&self) -> ElementType {
        self.0.element
    }

    pub(crate) fn shape(&self) -> &Shape {
        &self.0.shape
    }

    pub(crate) fn is_lazy(&self) -> bool {
        self.0.lazy
    }

    /// The data of a constant that is not held.
    pub(crate) fn tensor(&self) -> Option<&Tensor> {
        match self.op() {
            Op::Constant(tensor) => Some(tensor),
            _ => None,
        }
    }

    /// Tells live nodes apart. It must never decide an order or a name.
    pub(crate) fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        let mut orphans = std::mem::take(&mut self.inputs);
        while let Some(var) = orphans.pop() {
            if let Some(mut node) = Arc::into_inner(var.0) {
                orphans.append(&mut node.inputs);
            }
        }
    }
}

/// Everything that `roots` depend on, operands first and from left to right.
pub(crate) fn walk<'a>(roots: &[&'a Var]) -> Vec<&'a Var> {
    let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
    let mut stack: Vec<_> = roots.iter().rev().map(|&root| (root, false)).collect();
    while let Some((var, operands_done)) = stack.pop() {
        if operands_done {
            order.push(var);
        } else if seen.insert(var.id()) {
            stack.push((var, true));
            stack.extend(var.0.inputs.iter().rev().map(|input| (input, false)));
        }
    }
    order
}
