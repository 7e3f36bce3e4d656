//! Branches and loops: nodes that hold traced closures.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use super::node::walk_until;
use super::scope::{Entered, LEAKED};
use super::{Op, Var};
use crate::element::ElementType;
use crate::error::{Result, ensure};
use crate::shape::Shape;

/// The element type and shape of a tensor.
pub(crate) type VarType = (ElementType, Shape);

/// The nodes that a closure made, from its parameters and captures to its results.
pub(crate) struct Body {
    pub(crate) parameters: Vec<Var>,
    /// The older tensors that it uses, in the order of a walk from the results.
    pub(crate) captures: Vec<Var>,
    pub(crate) results: Vec<Var>,
}

/// A closure that is running. Nodes made while this lives belong to its body.
pub(crate) struct OpenBody {
    entered: Entered,
    parameters: Vec<Var>,
}

impl OpenBody {
    pub(crate) fn new() -> Self {
        Self { entered: Entered::new(false), parameters: Vec::new() }
    }

    /// Opens a branch that is traced for the types of its results alone.
    pub(crate) fn skipped() -> Self {
        Self { entered: Entered::new(true), parameters: Vec::new() }
    }

    pub(crate) fn parameter(&mut self, (element, shape): VarType) -> Var {
        let parameter = Var::leaf(Op::Parameter, element, shape);
        self.parameters.push(parameter.clone());
        parameter
    }

    pub(crate) fn close(self, results: Vec<Var>) -> Result<Body> {
        let own = &self.entered.scope;
        let is_older = |var: &Var| !var.scope().is_some_and(|scope| scope.is(own));
        let reached = walk_until(&results.iter().collect::<Vec<_>>(), is_older);
        let captures: Vec<_> = reached.into_iter().filter(|var| is_older(var)).cloned().collect();
        ensure!(
            captures.iter().filter_map(Var::binding).all(|scope| scope.encloses(own)),
            Scope,
            "{LEAKED}"
        );
        Ok(Body { parameters: self.parameters, captures, results })
    }
}

/// The operands of each kind are followed, among its node's inputs, by its bodies' captures.
pub(crate) enum Control {
    /// `(predicate)`, with the true branch first.
    Cond([Body; 2]),
    /// `(condition, state…)`. The body maps `state…` to `(condition, state…)`.
    While(Body),
    /// `(state…, xs…)`. The body maps `(state…, x…)` to `(state…, y…)`.
    Scan { body: Body, states: usize },
}

impl Control {
    fn bodies(&self) -> &[Body] {
        match self {
            Self::Cond(branches) => branches,
            Self::While(body) | Self::Scan { body, .. } => std::slice::from_ref(body),
        }
    }

    /// Adds the node, and returns a tensor for each of `outputs`.
    pub(crate) fn record(self, operands: &[Var], outputs: Vec<VarType>) -> Result<Vec<Var>> {
        let captures = self.bodies().iter().flat_map(|body| &body.captures);
        let inputs: Vec<_> = operands.iter().chain(captures).cloned().collect();
        Var::record_outputs(Op::Control(Shared::new(self)), &inputs, outputs)
    }
}

/// A large part of a node, which is equal only to itself.
pub(crate) struct Shared<T>(Arc<T>);

impl<T> Shared<T> {
    pub(super) fn new(part: T) -> Self {
        Self(Arc::new(part))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Eq for Shared<T> {}

impl<T> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}
