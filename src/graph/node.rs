//! The trace: reference-counted nodes. Nothing here recurses, so it may be of any depth.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::contents::MOST_ITEMS;
use super::rules::{hash_of, with_symbols};
use super::scope::Scope;
use super::{Contents, Op, Site, Type, fold, rules};
use crate::element::ElementType;
use crate::error::{ErrorKind, Result};
use crate::shape::{Dims, Shape, Size, unique};
use crate::tensor::Tensor;

struct Node {
    op: Op,
    inputs: SmallVec<[Var; 2]>,
    ty: Type,
    /// Whether it depends on an argument or a held constant, and so has no value.
    lazy: bool,
    /// The closure that it was made in.
    scope: Option<Scope>,
    site: Site,
    /// Zero until it is asked for.
    fingerprint: AtomicU64,
}

/// One tensor of a trace.
#[derive(Clone)]
pub(crate) struct Var(Arc<Node>);

impl Var {
    fn new(op: Op, inputs: &[&Self], ty: Type, site: Site) -> Self {
        let is_input = matches!(op, Op::Argument { .. } | Op::Parameter);
        let is_held = match &op {
            Op::Raw(raw) => raw.fragment.is_lazy(),
            _ => matches!(op, Op::Held(_) | Op::Deferred),
        };
        Self(Arc::new(Node {
            lazy: is_input || is_held || inputs.iter().any(|input| input.is_lazy()),
            scope: if matches!(op, Op::Argument { .. }) { None } else { Scope::around(inputs) },
            fingerprint: AtomicU64::new(if is_input { hash_of(unique()) } else { 0 }),
            inputs: inputs.iter().copied().cloned().collect(),
            op,
            ty,
            site,
        }))
    }

    pub(crate) fn argument(element: ElementType, dims: Dims, origin: &str) -> Self {
        let op = Op::Argument { origin: origin.into() };
        Self::new(op, &[], Type::new(element, dims), Site::default())
    }

    pub(super) fn parameter(element: ElementType, dims: Dims) -> Self {
        Self::new(Op::Parameter, &[], Type::new(element, dims), Site::default())
    }

    /// A parameter that stands for this tensor. The sizes that it holds stay known, and no data.
    pub(super) fn as_parameter(&self) -> Self {
        let mut ty = self.ty().clone();
        if !matches!(ty.contents, Contents::Sizes(_)) {
            ty.contents = Contents::Unknown;
        }
        Self::new(Op::Parameter, &[], ty, Site::default())
    }

    pub(crate) fn constant(tensor: Tensor) -> Self {
        let dims = Dims::of_extents(tensor.shape());
        Self::constant_at(tensor, dims, Site::current())
    }

    fn constant_at(tensor: Tensor, dims: Dims, site: Site) -> Self {
        Self(Arc::new(Node {
            ty: Type { element: tensor.element(), dims, contents: Contents::Data(tensor.clone()) },
            op: Op::Constant(tensor),
            inputs: SmallVec::new(),
            lazy: false,
            scope: Scope::current(),
            site,
            fingerprint: AtomicU64::new(0),
        }))
    }

    /// A constant as one whose consumers stay in the graph; anything else as it is.
    pub(crate) fn held(&self) -> Self {
        let Some(tensor) = self.tensor() else { return self.clone() };
        let ty = Type { contents: Contents::Held(tensor.clone()), ..self.ty().clone() };
        Self::new(Op::Held(tensor.clone()), &[], ty, Site::current())
    }

    /// Within a body, this tensor as one that is unknown until the body runs.
    pub(crate) fn deferred(&self) -> Option<Self> {
        Scope::current()?;
        let ty = Type::new(self.element(), self.dims().clone());
        Some(Self::new(Op::Deferred, &[self], ty, Site::current()))
    }

    /// These indices, unless they are known to be out of range. Within a body, which may never run,
    /// that is an error only when it does.
    pub(crate) fn checked_indices(&self, dims: &Dims, axis: usize) -> Result<Self> {
        match self.ty().check_indices(dims, axis) {
            Ok(()) => Ok(self.clone()),
            Err(error) => self.deferred().ok_or(error),
        }
    }

    /// Applies a primitive: checks its operands, and computes it now if that is native.
    ///
    /// The result depends on the operands' structure and never on their addresses, so a part that
    /// is traced twice exports as one that is shared.
    pub(crate) fn record(op: Op, inputs: &[&Self]) -> Result<Self> {
        Self::record_at(op, inputs, Site::current())
    }

    pub(super) fn record_at(op: Op, inputs: &[&Self], site: Site) -> Result<Self> {
        // Reading sizes cannot fail. Those of a leaked tensor are refused where they are used.
        let mut types = SmallVec::<[_; 3]>::new();
        for input in inputs {
            if !op.measures() {
                input.check_in_scope()?;
            }
            types.push(input.ty());
        }
        let identity = |decider: Option<usize>| match decider {
            Some(position) => inputs[position].fingerprint(),
            None => fingerprint_of(&op, inputs.iter().copied()),
        };
        let ty = match rules::infer(&op, &types, identity) {
            Ok(Some(ty)) => ty,
            Ok(None) => return Ok(inputs[0].clone()),
            Err(error) if error.kind() == ErrorKind::Index => {
                let indices = inputs[1].deferred().ok_or(error)?;
                return Self::record_at(op, &[&[inputs[0], &indices], &inputs[2..]].concat(), site);
            }
            Err(error) => return Err(error),
        };
        // A branch that is not taken computes only what may serve as sizes or indices.
        let is_wasted = ty.dims.count().is_some_and(|count| count > MOST_ITEMS)
            && Scope::current().is_some_and(|scope| scope.is_skipped());
        if !is_wasted && let Some(tensor) = fold::fold(&op, &types, &ty.dims)? {
            return Ok(Self::constant_at(tensor, ty.dims, site));
        }
        Ok(Self::new(op, inputs, ty, site))
    }

    /// Adds a node that may have several outputs, and returns a tensor for each.
    pub(super) fn record_outputs(op: Op, inputs: &[Self]) -> Result<Vec<Self>> {
        Self::record_outputs_at(op, inputs, &Site::current())
    }

    pub(super) fn record_outputs_at(op: Op, inputs: &[Self], site: &Site) -> Result<Vec<Self>> {
        inputs.iter().try_for_each(Self::check_in_scope)?;
        let stated = |(element, shape): &(_, Shape)| Type::new(*element, Dims::of_shape(shape));
        let mut types: Vec<_> = match &op {
            Op::Control(control) => control.outputs.clone(),
            Op::Raw(raw) => raw.outputs.iter().map(stated).collect(),
            Op::Derived(rule) => {
                let same = |result: &Self| Type::new(result.element(), result.dims().clone());
                inputs[..rule.results].iter().map(same).collect()
            }
            _ => unreachable!("a primitive has one output"),
        };
        for (slot, ty) in types.iter_mut().enumerate() {
            ty.dims.check_size(ty.element.width())?;
            if ty.dims.contains(&Size::Unknown) {
                ty.dims = with_symbols(ty.dims.clone(), fingerprint_of(&op, inputs), slot);
            }
        }
        let mut types = types.into_iter();
        let Some(first) = types.next() else { return Ok(Vec::new()) };
        let first = Self::new(op, &inputs.iter().collect::<Vec<_>>(), first, site.clone());
        let later = |(slot, ty)| Self::new(Op::Output(slot), &[&first], ty, site.clone());
        Ok([first.clone()].into_iter().chain((1..).zip(types).map(later)).collect())
    }

    /// A hash of its expression, by which a part that is traced twice gets the same symbols. It
    /// differs from process to process, so it must never decide an order or a name.
    pub(super) fn fingerprint(&self) -> u64 {
        let stored = |var: &Self| var.0.fingerprint.load(Ordering::Relaxed);
        if stored(self) == 0 {
            for var in walk_until(&[self], |var| stored(var) != 0) {
                if stored(var) == 0 {
                    let own = fingerprint_of(var.op(), var.inputs());
                    var.0.fingerprint.store(own, Ordering::Relaxed);
                }
            }
        }
        stored(self)
    }

    pub(super) fn scope(&self) -> Option<&Scope> {
        self.0.scope.as_ref()
    }

    /// The closure outside of which it has no meaning. A constant has one everywhere.
    pub(super) fn binding(&self) -> Option<&Scope> {
        self.scope().filter(|_| !matches!(self.op(), Op::Constant(_) | Op::Held(_)))
    }

    pub(crate) fn op(&self) -> &Op {
        &self.0.op
    }

    pub(super) fn inputs(&self) -> &[Self] {
        &self.0.inputs
    }

    pub(super) fn site(&self) -> &Site {
        &self.0.site
    }

    pub(crate) fn ty(&self) -> &Type {
        &self.0.ty
    }

    pub(crate) fn element(&self) -> ElementType {
        self.ty().element
    }

    pub(crate) fn dims(&self) -> &Dims {
        &self.ty().dims
    }

    pub(crate) fn shape(&self) -> &Shape {
        self.dims().shape()
    }

    pub(crate) fn is_lazy(&self) -> bool {
        self.0.lazy
    }

    /// The data of a constant that is not held.
    pub(crate) fn tensor(&self) -> Option<&Tensor> {
        self.ty().tensor()
    }

    /// Tells live nodes apart. It must never decide an order or a name.
    pub(crate) fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

fn fingerprint_of<'a>(op: &Op, inputs: impl IntoIterator<Item = &'a Var>) -> u64 {
    let inputs: SmallVec<[_; 3]> = inputs.into_iter().map(Var::fingerprint).collect();
    hash_of((op, inputs)).max(1)
}

impl Drop for Node {
    fn drop(&mut self) {
        if self.inputs.is_empty() {
            return;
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
pub(super) fn walk_until<'a>(roots: &[&'a Var], is_last: impl Fn(&Var) -> bool) -> Vec<&'a Var> {
    let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
    let mut stack: Vec<_> = roots.iter().rev().map(|&root| (root, false)).collect();
    while let Some((var, operands_done)) = stack.pop() {
        if operands_done {
            order.push(var);
        } else if seen.insert(var.id()) {
            stack.push((var, true));
            if !is_last(var) {
                stack.extend(var.inputs().iter().rev().map(|input| (input, false)));
            }
        }
    }
    order
}
