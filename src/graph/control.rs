//! Branches and loops: nodes that hold functions.

use std::hash::{Hash, Hasher};

use indexmap::IndexMap;

use super::node::walk_until;
use super::scope::{Entered, LEAKED};
use super::{Contents, Function, Op, Shared, Site, Type, Var};
use crate::element::ElementType;
use crate::error::{Result, ensure};
use crate::shape::{Dims, Size};

/// The inputs of its node are the operands of its course, and then each body's captures.
pub(crate) struct Control {
    pub(crate) course: Course,
    /// The last parameters of each are its captures.
    pub(crate) bodies: Vec<Function>,
    /// A size that only the run decides is unknown here.
    pub(crate) outputs: Vec<Type>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Course {
    /// `(predicate)`, with the true branch first.
    Branch,
    /// `(state…, condition)`. The body maps `state…` to `(state…, condition)`.
    While,
    /// `(state…, xs…)`. The body maps `(state…, x…)` to `(state…, y…)`.
    Scan { states: usize, sequences: usize },
}

/// A closure that is running. Nodes made while this lives belong to its body.
pub(crate) struct OpenBody {
    entered: Entered,
    parameters: Vec<Var>,
}

/// What a closure computed, and the older tensors that it used.
pub(crate) struct Body {
    function: Function,
    captures: Vec<Var>,
}

impl OpenBody {
    pub(crate) fn new() -> Self {
        Self { entered: Entered::new(false), parameters: Vec::new() }
    }

    /// Opens a branch that is traced for the types of its results alone.
    pub(crate) fn skipped() -> Self {
        Self { entered: Entered::new(true), parameters: Vec::new() }
    }

    fn parameter(&mut self, element: ElementType, dims: Dims) {
        self.parameters.push(Var::parameter(element, dims));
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
    fn result(&self, position: usize) -> &Type {
        &self.function[self.function.results()[position]].ty
    }

    /// The sizes of the parameters that are its own.
    fn parameter_dims(&self) -> impl Iterator<Item = &Dims> {
        self.function.parameters().map(|parameter| &self.function[parameter].ty.dims)
    }
}

/// Adds a node that computes one of two bodies, and returns its outputs.
pub(crate) fn branch(predicate: &Var, bodies: [Body; 2]) -> Result<Vec<Var>> {
    branch_at(predicate, bodies, &Site::current())
}

fn branch_at(predicate: &Var, [yes, no]: [Body; 2], site: &Site) -> Result<Vec<Var>> {
    let inputs = [std::slice::from_ref(predicate), &yes.captures, &no.captures].concat();
    let output = |position| {
        let (own, other) = (yes.result(position), no.result(position));
        let size = |(a, b)| if a == b { seen_outside(a, &inputs) } else { Size::Unknown };
        Type::new(own.element, own.dims.iter().zip(other.dims.iter()).map(size).collect())
    };
    let outputs = (0..yes.function.results().len()).map(output).collect();
    let bodies = vec![yes.function, no.function];
    Control { course: Course::Branch, bodies, outputs }.record(&inputs, site)
}

/// A size from within a body, if it has a meaning outside: if it is known, or an input has it.
fn seen_outside(size: &Size, inputs: &[Var]) -> Size {
    let has = |input: &Var| match &input.ty().contents {
        Contents::Sizes(items) if size.is_symbol() && items.contains(size) => true,
        _ => input.dims().contains(size),
    };
    if size.known().is_some() || inputs.iter().any(has) { size.clone() } else { Size::Unknown }
}

/// A loop whose body is still to be traced.
pub(crate) struct Repetition<'a> {
    /// The first state.
    pub(crate) starts: &'a [Var],
    /// The first condition, or the sequences of a scan.
    pub(crate) operands: &'a [Var],
    pub(crate) is_scan: bool,
}

impl Repetition<'_> {
    /// Traces a body for states of sizes `dims`. `step` is given the state and the items.
    pub(crate) fn trace(
        &self,
        dims: &[Dims],
        step: impl FnOnce(&[Var]) -> Result<Vec<Var>>,
    ) -> Result<(OpenBody, Vec<Var>)> {
        let mut open = OpenBody::new();
        for (start, dims) in self.starts.iter().zip(dims) {
            open.parameter(start.element(), dims.clone());
        }
        for sequence in self.operands.iter().filter(|_| self.is_scan) {
            open.parameter(sequence.element(), sequence.dims()[1..].iter().collect());
        }
        let results = step(&open.parameters)?;
        Ok((open, results))
    }

    /// The body that `trace` gives for the most exact sizes that hold in every step. They start as
    /// `dims`, and each that a step does not keep becomes a symbol of its own.
    pub(crate) fn settle(
        &self,
        mut dims: Vec<Dims>,
        mut trace: impl FnMut(&[Dims]) -> Result<Body>,
    ) -> Result<Body> {
        loop {
            let body = trace(&dims)?;
            let widened = |(position, own): (usize, &Dims)| {
                let (start, next) = (self.starts[position].dims(), &body.result(position).dims);
                let is_free = |axis: usize| own[axis] != start[axis] && !own[axis].is_declarable();
                let changes = |axis: usize| !is_free(axis) && own[axis] != next[axis];
                let size = |axis| if changes(axis) { Size::fresh() } else { own[axis].clone() };
                (0..own.len()).map(size).collect()
            };
            let widened: Vec<Dims> = dims.iter().enumerate().map(widened).collect();
            if widened == dims {
                return Ok(body);
            }
            dims = widened;
        }
    }

    /// Adds the loop, and returns the last state and the stacked items.
    pub(crate) fn record(&self, body: Body) -> Result<Vec<Var>> {
        // A size that was free to change may turn out not to.
        let is_exact = self.starts.iter().zip(body.parameter_dims()).all(|(a, b)| a.dims() == b);
        let narrowed = (!is_exact).then(|| self.replayed(&body.function, &body.captures).ok());
        self.record_at(narrowed.flatten().unwrap_or(body), &Site::current())
    }

    fn replayed(&self, function: &Function, captures: &[Var]) -> Result<Body> {
        self.settle(self.starts.iter().map(|start| start.dims().clone()).collect(), |dims| {
            let (open, results) =
                self.trace(dims, |own| function.replay(&[own, captures].concat()))?;
            open.close(&results)
        })
    }

    fn record_at(&self, body: Body, site: &Site) -> Result<Vec<Var>> {
        let (inputs, states) =
            ([self.starts, self.operands, &body.captures].concat(), self.starts.len());
        let last = |(start, dims): (&Var, &Dims)| {
            let size = |(a, b): (&Size, _)| if a == b { a.clone() } else { Size::Unknown };
            Type::new(start.element(), start.dims().iter().zip(dims.iter()).map(size).collect())
        };
        let mut outputs: Vec<_> = self.starts.iter().zip(body.parameter_dims()).map(last).collect();
        let mut course = Course::While;
        if self.is_scan {
            let lengths = self.operands.iter().map(|sequence| &sequence.dims()[0]);
            let length = lengths.fold(Size::Unknown, |best, own| best.unify(own).unwrap_or(best));
            outputs.extend((states..body.function.results().len()).map(|position| {
                let item = body.result(position);
                let sizes = item.dims.iter().map(|size| seen_outside(size, &inputs));
                Type::new(item.element, [length.clone()].into_iter().chain(sizes).collect())
            }));
            course = Course::Scan { states, sequences: self.operands.len() };
        }
        Control { course, bodies: vec![body.function], outputs }.record(&inputs, site)
    }
}

impl Control {
    fn record(self, inputs: &[Var], site: &Site) -> Result<Vec<Var>> {
        Var::record_outputs_at(Op::Control(Shared::new(self)), inputs, site)
    }

    /// The inputs of its node as the operands of its course, and the captures of each body.
    pub(crate) fn split<'a, T>(&self, inputs: &'a [T]) -> (&'a [T], [&'a [T]; 2]) {
        let (operands, first_captures) = match self.course {
            Course::Branch => (1, self.bodies[0].parameters().len()),
            Course::While => (self.outputs.len() + 1, usize::MAX),
            Course::Scan { states, sequences } => (states + sequences, usize::MAX),
        };
        let (operands, captures) = inputs.split_at(operands);
        (operands, captures.split_at(first_captures.min(captures.len())).into())
    }

    /// Records it on other inputs, with its bodies replayed for those.
    pub(super) fn replay(&self, inputs: &[Var], site: &Site) -> Result<Vec<Var>> {
        let (operands, captures) = self.split(inputs);
        let states = match self.course {
            Course::While => self.outputs.len(),
            Course::Scan { states, .. } => states,
            Course::Branch => {
                let body = |side: usize| {
                    let open = OpenBody::new();
                    open.close(&self.bodies[side].replay(captures[side])?)
                };
                return branch_at(&operands[0], [body(0)?, body(1)?], site);
            }
        };
        let (starts, operands) = operands.split_at(states);
        let repetition = Repetition { starts, operands, is_scan: self.course != Course::While };
        repetition.record_at(repetition.replayed(&self.bodies[0], captures[0])?, site)
    }
}

impl PartialEq for Control {
    fn eq(&self, other: &Self) -> bool {
        (self.course, &self.bodies) == (other.course, &other.bodies)
    }
}

impl Eq for Control {}

impl Hash for Control {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.course, &self.bodies).hash(state);
    }
}
