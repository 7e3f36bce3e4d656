//! Branches, loops and calls: nodes that hold functions.

mod body;
mod branch;
mod call;
mod kernel;
mod repetition;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub(crate) use body::{Body, OpenBody};
pub(crate) use branch::branch;
pub(crate) use call::call;
pub(crate) use kernel::{Kernel, Setting};
pub(crate) use repetition::Repetition;

use super::{Contents, Function, Op, Shared, Site, Type, Var};
use crate::error::Result;
use crate::shape::Size;

/// The inputs of its node are the operands of its course, and then each body's captures.
pub(crate) struct Control {
    pub(crate) course: Course,
    /// The last parameters of each are its captures.
    pub(crate) bodies: Vec<Function>,
    /// A size that only the run decides is unknown here.
    pub(crate) outputs: Vec<Type>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Course {
    /// `(predicate)`, with the true branch first.
    Branch,
    /// `(operands…)`, which the body of this name takes.
    Call(Arc<str>),
    /// `(operands…)`, which the body takes. An operator may compute the same.
    Composite(Arc<Kernel>),
    /// `(state…, condition)`. The body maps `state…` to `(state…, condition)`.
    While,
    /// `(state…, xs…)`. The body maps `(state…, x…)` to `(state…, y…)`.
    Scan { states: usize, sequences: usize, is_resized: bool },
}

impl Control {
    fn record(self, inputs: &[Var], site: &Site) -> Result<Vec<Var>> {
        Var::record_outputs_at(Op::Control(Shared::new(self)), inputs, site)
    }

    /// The inputs of its node as the operands of its course, and the captures of each body.
    pub(crate) fn split<'a, T>(&self, inputs: &'a [T]) -> (&'a [T], [&'a [T]; 2]) {
        let (operands, first_captures) = match self.course {
            Course::Branch => (1, self.bodies[0].parameters().len()),
            Course::Call(_) | Course::Composite(_) => (inputs.len(), usize::MAX),
            Course::While => (self.outputs.len() + 1, usize::MAX),
            Course::Scan { states, sequences, .. } => (states + sequences, usize::MAX),
        };
        let (operands, captures) = inputs.split_at(operands);
        (operands, captures.split_at(first_captures.min(captures.len())).into())
    }

    /// Records it on other inputs, with its bodies replayed for those.
    pub(super) fn replay(&self, inputs: &[Var], site: &Site) -> Result<Vec<Var>> {
        match self.course {
            Course::Branch => branch::replay(self, inputs, site),
            Course::Call(_) | Course::Composite(_) => {
                let body = Body::trace(inputs, |own| self.bodies[0].replay(own))?;
                call::record(self.course.clone(), inputs, body, site)
            }
            Course::While => repetition::replay(self, self.outputs.len(), inputs, site),
            Course::Scan { states, .. } => repetition::replay(self, states, inputs, site),
        }
    }
}

/// The types of a body's results outside of it, where a symbol that it brings in means nothing.
fn exported(results: impl Iterator<Item = Type>, inputs: &[Var]) -> Vec<Type> {
    let outer: Vec<_> = inputs.iter().flat_map(sizes_in).flat_map(Size::symbols).collect();
    let size = |size: &Size| {
        let is_outer = size.symbols().iter().all(|own| outer.contains(own));
        if is_outer { size.clone() } else { Size::Unknown }
    };
    results.map(|ty| Type::new(ty.element, ty.dims.iter().map(size).collect())).collect()
}

/// The sizes that a tensor has, and those that it holds.
fn sizes_in(var: &Var) -> impl Iterator<Item = &Size> {
    let held = if let Contents::Sizes(sizes) = &var.ty().contents { &sizes[..] } else { &[] };
    var.dims().iter().chain(held)
}

impl PartialEq for Control {
    fn eq(&self, other: &Self) -> bool {
        (&self.course, &self.bodies) == (&other.course, &other.bodies)
    }
}

impl Eq for Control {}

impl Hash for Control {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.course, &self.bodies).hash(state);
    }
}
