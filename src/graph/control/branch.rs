//! A node that computes one of two bodies.

use super::{Body, Control, Course, exported};
use crate::error::Result;
use crate::graph::{Site, Type, Var};

/// Adds the node, and returns its outputs.
pub(crate) fn branch(predicate: &Var, bodies: [Body; 2]) -> Result<Vec<Var>> {
    record(predicate, bodies, &Site::current())
}

pub(super) fn replay(control: &Control, inputs: &[Var], site: &Site) -> Result<Vec<Var>> {
    let (operands, captures) = control.split(inputs);
    let body = |side: usize| Body::trace(&[], |_| control.bodies[side].replay(captures[side]));
    record(&operands[0], [body(0)?, body(1)?], site)
}

fn record(predicate: &Var, [yes, no]: [Body; 2], site: &Site) -> Result<Vec<Var>> {
    let inputs = [std::slice::from_ref(predicate), &yes.captures, &no.captures].concat();
    let shared = |position| {
        let (own, other) = (yes.result(position), no.result(position));
        Type::new(own.element, own.dims.shared_with(&other.dims))
    };
    let outputs = exported((0..yes.function.results().len()).map(shared), &inputs);
    let bodies = vec![yes.function, no.function];
    Control { course: Course::Branch, bodies, outputs }.record(&inputs, site)
}
