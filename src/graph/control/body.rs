//! Makes a function of what a closure records.

use indexmap::IndexMap;

use crate::element::ElementType;
use crate::error::{Result, ensure};
use crate::graph::node::walk_until;
use crate::graph::scope::{Entered, LEAKED};
use crate::graph::{Function, Type, Var};
use crate::shape::Dims;

/// A closure that is running. Nodes made while this lives belong to its body.
pub(crate) struct OpenBody {
    entered: Entered,
    parameters: Vec<Var>,
}

/// What a closure computed, and the older tensors that it used.
pub(crate) struct Body {
    pub(crate) function: Function,
    pub(crate) captures: Vec<Var>,
}

impl OpenBody {
    pub(crate) fn new() -> Self {
        Self { entered: Entered::new(false), parameters: Vec::new() }
    }

    /// Opens a branch that is traced for the types of its results alone.
    pub(crate) fn skipped() -> Self {
        Self { entered: Entered::new(true), parameters: Vec::new() }
    }

    pub(crate) fn parameter(&mut self, element: ElementType, dims: Dims) -> Var {
        self.parameters.push_mut(Var::parameter(element, dims)).clone()
    }

    pub(crate) fn close(self, results: &[Var]) -> Result<Body> {
        let (own, results) = (&self.entered.scope, Vec::from_iter(results));
        let is_captured =
            |var: &Var| var.tensor().is_none() && !var.scope().is_some_and(|scope| scope.is(own));
        // What was traced twice is captured once.
        let (mut captures, mut aliases) = (IndexMap::new(), Vec::new());
        for var in walk_until(&results, is_captured).into_iter().filter(|var| is_captured(var)) {
            ensure!(var.binding().is_none_or(|scope| scope.encloses(own)), Scope, "{LEAKED}");
            let position = captures.insert_full(var.fingerprint(), var).0;
            aliases.push((var, self.parameters.len() + position));
        }
        let parameters: Vec<_> = self.parameters.iter().chain(captures.values().copied()).collect();
        let function = Function::close_with_aliases(&parameters, &aliases, &results);
        Ok(Body { function, captures: captures.into_values().cloned().collect() })
    }
}

impl Body {
    /// What `closure` computes from parameters that have the types of `like`.
    pub(crate) fn trace(
        like: &[Var],
        closure: impl FnOnce(&[Var]) -> Result<Vec<Var>>,
    ) -> Result<Self> {
        let mut open = OpenBody::new();
        let parameter = |var: &Var| open.parameters.push_mut(var.as_parameter()).clone();
        let results = closure(&Vec::from_iter(like.iter().map(parameter)))?;
        open.close(&results)
    }

    pub(super) fn result(&self, position: usize) -> &Type {
        &self.function[self.function.results()[position]].ty
    }

    pub(super) fn parameter_dims(&self) -> impl Iterator<Item = &Dims> {
        self.function.parameters().map(|parameter| &self.function[parameter].ty.dims)
    }
}
