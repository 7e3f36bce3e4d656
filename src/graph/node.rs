//! Reference-counted nodes. Nothing here recurses, so a trace may be of any depth.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::scope::Scope;
use super::sizes::MOST_ITEMS;
use super::{Op, VarType, chains, fold, label, rules};
use crate::element::ElementType;
use crate::error::{ErrorKind, Result};
use crate::shape::Shape;
use crate::tensor::Tensor;

pub(crate) struct Node {
    pub(crate) op: Op,
    pub(crate) inputs: SmallVec<[Var; 2]>,
    element: ElementType,
    shape: Shape,
    /// Whether it depends on an argument or a held constant, and so has no value.
    lazy: bool,
    /// The closure that it was made in.
    scope: Option<Scope>,
    pub(crate) label: Option<Arc<str>>,
}

/// One tensor of a trace.
#[derive(Clone)]
pub(crate) struct Var(Arc<Node>);

impl Var {
    pub(super) fn leaf(op: Op, element: ElementType, shape: Shape) -> Self {
        let lazy = !matches!(op, Op::Constant(_));
        let scope = if matches!(op, Op::Argument { .. }) { None } else { Scope::current() };
        let (inputs, label) = (SmallVec::new(), label::current());
        Self(Arc::new(Node { op, inputs, element, shape, lazy, scope, label }))
    }

    fn inner(op: Op, inputs: &[&Self], (element, shape): VarType) -> Self {
        let is_held = match &op {
            Op::Raw(raw) => raw.fragment.is_lazy(),
            _ => matches!(op, Op::Deferred),
        };
        let lazy = is_held || inputs.iter().any(|input| input.is_lazy());
        let (scope, inputs) = (Scope::around(inputs), inputs.iter().copied().cloned().collect());
        Self(Arc::new(Node { op, inputs, element, shape, lazy, scope, label: label::current() }))
    }

    /// Within a body, this tensor as one that is unknown until the body runs.
    pub(crate) fn deferred(&self) -> Option<Self> {
        Scope::current()?;
        Some(Self::inner(Op::Deferred, &[self], (self.element(), self.shape().clone())))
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
        // Reading sizes cannot fail. Those of a leaked tensor are refused where they are used.
        if !matches!(op, Op::Shape { .. } | Op::Size) {
            inputs.iter().try_for_each(|input| input.check_in_scope())?;
        }
        let (element, shape) = match rules::infer(&op, inputs) {
            Err(error) if error.kind() == ErrorKind::Index => {
                let indices = inputs[1].deferred().ok_or(error)?;
                return Self::record(op, &[&[inputs[0], &indices], &inputs[2..]].concat());
            }
            inferred => inferred?,
        };
        shape.check_size(element.width())?;
        if rules::is_identity(&op, inputs, &shape) {
            return Ok(inputs[0].clone());
        }
        if let Some((op, source)) = chains::shortcut(&op, inputs[0]) {
            return Self::record(op, &[source]);
        }
        // A branch that is not taken computes only what may serve as sizes or indices.
        let is_wasted = shape.count().is_some_and(|count| count > MOST_ITEMS)
            && Scope::current().is_some_and(|scope| scope.is_skipped());
        if !is_wasted && let Some(tensor) = fold::fold(&op, inputs, &shape)? {
            return Ok(Self::leaf(Op::Constant(tensor), element, shape));
        }
        Ok(Self::inner(op, inputs, (element, shape)))
    }

    /// Adds a node with any number of outputs, whose types no rule gives.
    pub(super) fn record_outputs(
        op: Op,
        inputs: &[Self],
        outputs: Vec<VarType>,
    ) -> Result<Vec<Self>> {
        inputs.iter().try_for_each(Self::check_in_scope)?;
        outputs.iter().try_for_each(|(element, shape)| shape.check_size(element.width()))?;
        let mut outputs = outputs.into_iter();
        let Some(first) = outputs.next() else { return Ok(Vec::new()) };
        let first = Self::inner(op, &inputs.iter().collect::<Vec<_>>(), first);
        let later =
            (1..).zip(outputs).map(|(slot, own)| Self::inner(Op::Output(slot), &[&first], own));
        Ok([first.clone()].into_iter().chain(later).collect())
    }

    pub(super) fn scope(&self) -> Option<&Scope> {
        self.0.scope.as_ref()
    }

    /// The closure outside of which it has no meaning. A constant has one everywhere.
    pub(super) fn binding(&self) -> Option<&Scope> {
        self.scope().filter(|_| !matches!(self.op(), Op::Constant(_) | Op::Held(_)))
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
        // A body goes first, while its captures are still held as inputs and so end its chains.
        if matches!(self.op, Op::Control(_)) {
            self.op = Op::Parameter;
        }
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
    walk_until(roots, |_| false)
}

/// Like [`walk`], but goes no further than the nodes that pass `is_last`.
pub(crate) fn walk_until<'a>(roots: &[&'a Var], is_last: impl Fn(&Var) -> bool) -> Vec<&'a Var> {
    let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
    let mut stack: Vec<_> = roots.iter().rev().map(|&root| (root, false)).collect();
    while let Some((var, operands_done)) = stack.pop() {
        if operands_done {
            order.push(var);
        } else if seen.insert(var.id()) {
            stack.push((var, true));
            if !is_last(var) {
                stack.extend(var.0.inputs.iter().rev().map(|input| (input, false)));
            }
        }
    }
    order
}
