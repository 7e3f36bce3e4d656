//! A node that computes one of two bodies.

use super::{Body, Control, Course, OpenBody};
use crate::error::Result;
use crate::graph::{Contents, Site, Type, Var};
use crate::shape::Size;

/// Adds the node, and returns its outputs.
pub(crate) fn branch(predicate: &Var, bodies: [Body; 2]) -> Result<Vec<Var>> {
    record(predicate, bodies, &Site::current())
}

pub(super) fn replay(control: &Control, inputs: &[Var], site: &Site) -> Result<Vec<Var>> {
    let (operands, captures) = control.split(inputs);
    let body = |side: usize| {
        let open = OpenBody::new();
        open.close(&control.bodies[side].replay(captures[side])?)
    };
    record(&operands[0], [body(0)?, body(1)?], site)
}

fn record(predicate: &Var, [yes, no]: [Body; 2], site: &Site) -> Result<Vec<Var>> {
    let inputs = [std::slice::from_ref(predicate), &yes.captures, &no.captures].concat();
    let outer: Vec<_> = inputs.iter().flat_map(sizes_in).flat_map(Size::symbols).collect();
    // A symbol that a branch brings in means nothing outside of it.
    let exported = |size: &Size| {
        if size.symbols().iter().all(|own| outer.contains(own)) {
            size.clone()
        } else {
            Size::Unknown
        }
    };
    let output = |position| {
        let (own, other) = (yes.result(position), no.result(position));
        Type::new(own.element, own.dims.shared_with(&other.dims).iter().map(exported).collect())
    };
    let outputs = (0..yes.function.results().len()).map(output).collect();
    let bodies = vec![yes.function, no.function];
    Control { course: Course::Branch, bodies, outputs }.record(&inputs, site)
}

/// The sizes that a tensor has, and those that it holds.
fn sizes_in(var: &Var) -> impl Iterator<Item = &Size> {
    let held = if let Contents::Sizes(sizes) = &var.ty().contents { &sizes[..] } else { &[] };
    var.dims().iter().chain(held)
}
