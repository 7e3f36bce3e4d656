//! A node that calls a body: a function of the model, or a composite.

use super::{Body, Control, Course, exported};
use crate::error::Result;
use crate::graph::{Site, Var};

/// Adds the node, for a body that was traced on parameters like `operands`.
pub(crate) fn call(course: Course, operands: &[Var], body: Body) -> Result<Vec<Var>> {
    record(course, operands, body, &Site::current())
}

pub(super) fn record(
    course: Course,
    operands: &[Var],
    body: Body,
    site: &Site,
) -> Result<Vec<Var>> {
    let inputs = [operands, &body.captures].concat();
    let results = (0..body.function.results().len()).map(|position| body.result(position).clone());
    let outputs = exported(results, &inputs);
    Control { course, bodies: vec![body.function], outputs }.record(&inputs, site)
}
